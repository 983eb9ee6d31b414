// Command cp is the part of cp that a provider's init container uses. It lets
// the example's image be built with no network; real images use busybox's.
package main

import (
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
)

func main() {
	err := errors.New("usage: cp -R -L -f SOURCE/. TARGET")
	if args := os.Args[1:]; len(args) == 5 && slices.Equal(args[:3], []string{"-R", "-L", "-f"}) {
		err = copyTree(args[3], args[4])
	}
	if err != nil {
		fmt.Fprintln(os.Stderr, "cp:", err)
		os.Exit(1)
	}
}

func copyTree(source, target string) error {
	in, err := os.Open(source)
	if err != nil {
		return err
	}
	defer func() { _ = in.Close() }()
	info, err := in.Stat()
	if err != nil {
		return err
	}
	if !info.IsDir() {
		out, err := os.Create(target)
		if err != nil {
			return err
		}
		_, err = io.Copy(out, in)
		return errors.Join(err, out.Close())
	}
	names, err := in.Readdirnames(0)
	err = errors.Join(err, os.MkdirAll(target, 0o755))
	for _, name := range names {
		err = errors.Join(err, copyTree(filepath.Join(source, name), filepath.Join(target, name)))
	}
	return err
}
