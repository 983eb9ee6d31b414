package python

import (
	"bytes"
	"errors"
	"fmt"
	"strings"
)

// Metadata is what installing a package depends on, of its METADATA file.
type Metadata struct {
	// Name is in its normal form.
	Name, Version  string
	RequiresPython string
	Requires       []string
}

// ParseMetadata reads a METADATA or PKG-INFO file. It is as forgiving as
// Python's own reader, for which the first line that is no header starts the description.
func ParseMetadata(data []byte) (Metadata, error) {
	var headers []string
	for line := range bytes.Lines(data) {
		text := strings.TrimRight(string(line), "\r\n")
		if last := len(headers) - 1; last >= 0 && strings.IndexAny(text, " \t") == 0 {
			// Only short headers matter, and a licence folded over many lines would be slow to join.
			if len(headers[last]) < 4096 {
				headers[last] += text
			}
			continue
		}
		if key, _, ok := strings.Cut(text, ":"); !ok || strings.Contains(key, " ") {
			break
		}
		headers = append(headers, text)
	}
	var m Metadata
	for _, header := range headers {
		key, value, _ := strings.Cut(header, ":")
		value = strings.ToValidUTF8(strings.TrimSpace(value), "?")
		switch strings.ToLower(key) {
		case "name":
			m.Name = value
		case "version":
			m.Version = value
		case "requires-python":
			m.RequiresPython = value
		case "requires-dist":
			m.Requires = append(m.Requires, value)
		}
	}
	if m.Name == "" || m.Version == "" {
		return m, errors.New("it lacks a Name or a Version")
	}
	if !IsName(m.Name) {
		return m, fmt.Errorf("%q is not the name of a package", m.Name)
	}
	m.Name = NormalName(m.Name)
	return m, nil
}
