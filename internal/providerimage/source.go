package providerimage

import (
	"fmt"
	"os"
	"path"
	"path/filepath"

	"github.com/precast-run/precast/internal/document"
	"github.com/precast-run/precast/internal/finding"
	"github.com/precast-run/precast/internal/inspect"
	"github.com/precast-run/precast/internal/provider"
	"github.com/precast-run/precast/internal/wheel"
	"github.com/precast-run/precast/lock"
)

// wheelFolders are where a provider's folder may have its wheels: as in the
// image, where Python's build tools put them, or beside the metadata.
var wheelFolders = []string{"packages", "dist", "."}

// Source is a folder with a provider's metadata and wheels.
type Source struct {
	provider.Spec
	text   string
	wheels []lock.Wheel
	// paths holds each wheel's place on disk, by its file name.
	paths map[string]string
}

// ReadSource reads the folder at dir, which findings call name. The source is nil if there are findings.
func ReadSource(dir, name string) (*Source, finding.List, error) {
	data, err := document.ReadFile(filepath.Join(dir, provider.SpecName))
	if err != nil {
		return nil, nil, fmt.Errorf("reading the provider's metadata: %w", err)
	}
	specName := path.Join(filepath.ToSlash(name), provider.SpecName)
	text, findings := document.Decode(specName, data)
	s := &Source{text: string(text), paths: map[string]string{}}
	var wheels []*wheel.Wheel
	for _, folder := range wheelFolders {
		entries, _ := os.ReadDir(filepath.Join(dir, folder)) // any of them may be absent
		for _, entry := range entries {
			if path.Ext(entry.Name()) != ".whl" || s.paths[entry.Name()] != "" {
				continue
			}
			s.paths[entry.Name()] = filepath.Join(dir, folder, entry.Name())
			w, err := readWheel(s.paths[entry.Name()])
			if err != nil {
				findings = append(findings, finding.NewError(provider.RuleCorruptWheel, finding.StartOf(specName),
					fmt.Sprintf("the wheel %s cannot be installed: %v", path.Join(folder, entry.Name()), err), "Build or download it again."))
				continue
			}
			wheels, s.wheels = append(wheels, w), append(s.wheels, w.Wheel)
		}
	}
	if len(findings) == 0 {
		s.Spec, findings = inspect.CheckSpec(specName, s.text, wheels)
	}
	if len(findings) > 0 {
		return nil, findings, nil
	}
	return s, nil, nil
}

func readWheel(name string) (*wheel.Wheel, error) {
	file, err := os.Open(name)
	if err != nil {
		return nil, err
	}
	defer func() { _ = file.Close() }()
	info, err := file.Stat()
	if err != nil {
		return nil, err
	}
	return wheel.Read(filepath.Base(name), file, info.Size())
}
