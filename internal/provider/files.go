package provider

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/precast-run/precast/internal/pyresolve"
)

const ruleFileConflict = "provider/file-conflict"

// checkFiles finds what pip installs without complaint, and then does not work.
func (c *checker) checkFiles(chosen []pyresolve.Offer, failures []pyresolve.Failure, request pyresolve.Request) {
	for i, wheel := range chosen {
		c.checkServerModules(wheel, request.Protected)
		for _, earlier := range chosen[:i] {
			c.checkOverlap(earlier, wheel)
		}
		for _, twin := range request.Offers {
			if twin.File == wheel.File && !maps.Equal(twin.Modules, wheel.Modules) {
				c.report(Problem{
					Rule: ruleFileConflict, Of: owners(twin, wheel), Headline: "two different wheels are both called " + wheel.File,
					Cause:      fmt.Sprintf("both say that they are %s %s, their code differs, and only one can be installed", wheel.Name, wheel.Version),
					Resolution: "Ship the same wheel in both images, or give the changed one a version of its own.",
				})
			}
		}
		for _, file := range wheel.PathFiles {
			c.report(Problem{
				Rule: "provider/path-file", Warning: true, Of: []int{wheel.Owner}, Headline: "a .pth file will have no effect",
				Cause:      fmt.Sprintf("%s holds %s, and Python reads no .pth file from a folder on PYTHONPATH", wheel.File, file),
				Resolution: "Make sure that the package works without it, or install the package in the distribution.",
			})
		}
	}
	for _, offer := range request.Offers {
		failed := slices.ContainsFunc(failures, func(f pyresolve.Failure) bool { return f.Package == offer.Name })
		if slices.Contains(request.Protected, offer.Name) && !failed {
			c.report(Problem{
				Rule: ruleShadow, Warning: true, Of: []int{offer.Owner}, Headline: "the provider ships a copy of the server's own package " + offer.Name,
				Cause:      offer.File + " would shadow the distribution's copy, so it is not installed",
				Resolution: "Leave the wheel out of the provider's image.",
			})
		}
	}
}

func (c *checker) checkServerModules(wheel pyresolve.Offer, protected []string) {
	for _, name := range protected {
		for module := range wheel.Modules {
			if within(module, ModuleOf(name)) {
				c.report(Problem{
					Rule: ruleShadow, Of: []int{wheel.Owner}, Headline: "the provider would shadow the server's own package " + name,
					Cause:      fmt.Sprintf("%s has files in %s, and comes before the server on PYTHONPATH", wheel.File, ModuleOf(name)),
					Resolution: "Move that code to a package of the provider's own, and rebuild the image.",
				})
			}
		}
	}
}

func (c *checker) checkOverlap(a, b pyresolve.Offer) {
	for _, pair := range [][2]pyresolve.Offer{{a, b}, {b, a}} {
		for _, module := range slices.Sorted(maps.Keys(pair[0].Modules)) {
			for outer := module; outer != ""; outer = outer[:max(strings.LastIndexByte(outer, '.'), 0)] {
				if hash, claimed := pair[1].Modules[outer]; claimed && hash != pair[0].Modules[module] {
					c.report(Problem{
						Rule: ruleFileConflict, Of: owners(b, a), Headline: "two wheels install the module " + outer,
						Cause:      fmt.Sprintf("%s and %s hold different files for it, and one would silently overwrite the other", a.File, b.File),
						Resolution: "Bundle a dependency inside the provider's own package, or ship it as a separate wheel.",
					})
					return
				}
			}
		}
	}
}

func within(module, outer string) bool {
	return module == outer || strings.HasPrefix(module, outer+".")
}

func owners(a, b pyresolve.Offer) []int {
	return slices.Compact([]int{a.Owner, b.Owner})
}
