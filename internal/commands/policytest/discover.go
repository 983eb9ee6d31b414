package policytest

import (
	"path"
	"strings"

	"github.com/precast-run/precast/internal/check/rego"
	"github.com/precast-run/precast/internal/core/document"
	"github.com/precast-run/precast/internal/core/finding"
	"github.com/precast-run/precast/internal/core/manifest"
	"github.com/precast-run/precast/internal/core/tree"
)

// sources are the tests that were found.
type sources struct {
	suites   []*document.Node
	rego     rego.Suite
	findings finding.List
}

func discover(disk *tree.Tree, paths []string) (*sources, error) {
	found, seen := &sources{rego: rego.Suite{Files: map[string][]byte{}}}, map[string]bool{}
	for _, root := range paths {
		files, err := manifest.Find(disk, root, ".rego")
		if err != nil {
			return nil, err
		}
		for _, file := range files {
			if seen[file] {
				continue
			}
			seen[file] = true
			data, err := disk.ReadArgument(file)
			if err != nil {
				return nil, err
			}
			found.add(file, data)
		}
	}
	return found, nil
}

// add passes over other files, which need not even be YAML, but not over what looks meant as a suite.
func (s *sources) add(file string, data []byte) {
	if manifest.IsRego(file) {
		s.rego.Sources = append(s.rego.Sources, rego.Source{File: file, Data: data})
		return
	}
	s.rego.Files[file] = data
	named := strings.HasSuffix(strings.TrimSuffix(file, path.Ext(file)), "_test")
	if !named && !mayHoldSuite(data) {
		return
	}
	docs, findings := document.Parse(file, data)
	docs, _ = manifest.Flatten(docs...)
	s.findings = append(s.findings, findings...)
	for _, doc := range docs {
		_, nearly := finding.Closest(doc.Text("kind"), []string{suiteKind})
		hasTests := doc.Get("spec", "tests") != nil
		if doc.Text("kind") == suiteKind ||
			(nearly || named || hasTests) && strings.HasPrefix(doc.Text("apiVersion"), "precast.run/") {
			s.suites = append(s.suites, doc)
		}
	}
}

func mayHoldSuite(data []byte) bool {
	text := strings.ToLower(string(data))
	return strings.Contains(text, strings.ToLower(suiteKind)) ||
		strings.Contains(text, "precast.run/") && strings.Contains(text, "verdict")
}
