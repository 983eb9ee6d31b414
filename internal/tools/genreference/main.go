// Command genreference writes the manual's reference into a folder.
package main

import (
	"bytes"
	"log"
	"os"
	"path/filepath"

	"github.com/precast-run/precast/internal/cli"
)

func main() {
	if len(os.Args) != 2 {
		log.Fatal("usage: genreference FOLDER")
	}
	if err := write(os.Args[1]); err != nil {
		log.Fatal(err)
	}
}

func write(dir string) error {
	if err := os.MkdirAll(dir, 0o755); err != nil {
		return err
	}
	// The page of a kind that is gone must go too.
	existing, _ := filepath.Glob(filepath.Join(dir, "*.md"))
	written := map[string]string{}
	for _, name := range existing {
		if content, _ := os.ReadFile(name); !bytes.HasPrefix(content, []byte(Header)) {
			written[filepath.Base(name)] = string(content)
		} else if err := os.Remove(name); err != nil {
			return err
		}
	}
	pages, err := Pages(cli.Commands(), written)
	if err != nil {
		return err
	}
	for name, content := range pages {
		if err := os.WriteFile(filepath.Join(dir, name), []byte(content), 0o644); err != nil {
			return err
		}
	}
	return nil
}
