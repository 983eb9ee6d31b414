package python

import (
	"fmt"
	"regexp"
	"strings"

	"deps.dev/util/pypi"
)

var (
	namePattern = regexp.MustCompile(`^[A-Za-z0-9]([A-Za-z0-9._-]*[A-Za-z0-9])?$`)
	// A URL may hold a semicolon, so the one before its marker follows a space.
	urlPattern = regexp.MustCompile(`^([^@;<>=!~]+)@\s*(\S+)(\s+;.*)?$`)
)

// NormalName returns the form in which the names of packages and extras are compared.
func NormalName(name string) string {
	return pypi.CanonPackageName(name)
}

// IsName reports whether text can name a package.
func IsName(text string) bool {
	return namePattern.MatchString(text)
}

// Requirement is one package's need for another.
type Requirement struct {
	// Name and Extras are in their normal form.
	Name      string
	Extras    []string
	Specifier Specifier
	// URL is set for a requirement of the form "name @ url".
	URL    string
	marker marker
}

// ParseRequirement reads a line such as `httpx[http2]>=0.27; python_version < "3.13"`.
func ParseRequirement(text string) (Requirement, error) {
	var r Requirement
	plain := strings.TrimSpace(text)
	if parts := urlPattern.FindStringSubmatch(plain); parts != nil {
		plain, r.URL = parts[1]+parts[3], parts[2]
	}
	name := plain[:strings.IndexAny(plain+" ", " \t[(;<=!~>")]
	dependency, err := pypi.ParseDependency(plain)
	if err != nil || !IsName(name) {
		return r, fmt.Errorf("%q is not a Python requirement", text)
	}
	r.Name = dependency.Name
	for extra := range strings.SplitSeq(dependency.Extras, ",") {
		if extra = NormalName(extra); extra != "" {
			r.Extras = append(r.Extras, extra)
		}
	}
	if r.Specifier, err = ParseSpecifier(dependency.Constraint); err == nil && dependency.Environment != "" {
		r.marker, err = parseMarker(dependency.Environment)
	}
	if err != nil {
		return r, fmt.Errorf("%q is not a Python requirement: %w", text, err)
	}
	return r, nil
}

// Applies reports whether the requirement holds in an environment when its
// package is installed with an extra, or with none if extra is empty.
func (r Requirement) Applies(env Environment, extra string) bool {
	return r.marker == nil || r.marker(env, extra)
}

// String returns the requirement without its marker.
func (r Requirement) String() string {
	text := r.Name
	if len(r.Extras) > 0 {
		text += "[" + strings.Join(r.Extras, ",") + "]"
	}
	if r.URL != "" {
		return text + " @ " + r.URL
	}
	return text + r.Specifier.String()
}
