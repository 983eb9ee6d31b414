package imagefs

import (
	"archive/tar"
	"context"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"os"
	"path"
	"slices"
	"strings"
)

const (
	whiteout = ".wh."
	// opaque hides all that lower layers have in its folder.
	opaque      = ".wh..wh..opq"
	maxSymlinks = 40
)

// File is an entry of a layer.
type File struct {
	Mode fs.FileMode
	Size int64

	path, link string
	hardLink   bool
	layer      *layer
	position   int
	// saved is the copy of the content on disk, if there is one.
	saved string
}

type node struct {
	*File
	// children is nil for anything but a folder.
	children map[string]*node
}

func newFolder() *node {
	return &node{File: &File{Mode: fs.ModeDir | 0o755}, children: map[string]*node{}}
}

// FS is the files of one image. Its methods take absolute paths, and follow
// symbolic links as they would be followed in the container.
type FS struct {
	reader *Reader
	root   *node
}

// apply puts a layer on top. Its whiteouts come first, as they hide only what is below it.
func (t *FS) apply(files []*File) {
	for _, file := range files {
		if name := path.Base(file.path); strings.HasPrefix(name, whiteout) {
			if parent, _ := t.walk(path.Dir(file.path)); parent != nil && name == opaque {
				clear(parent.children)
			} else if parent != nil {
				delete(parent.children, strings.TrimPrefix(name, whiteout))
			}
		}
	}
	for _, file := range files {
		name := path.Base(file.path)
		if file.path == "/" || strings.HasPrefix(name, whiteout) {
			continue
		}
		parent := t.folder(path.Dir(file.path))
		entry := &node{File: file}
		if old := parent.children[name]; file.Mode.IsDir() && old != nil && old.children != nil {
			entry.children = old.children
		} else if file.Mode.IsDir() {
			entry.children = map[string]*node{}
		}
		if file.hardLink {
			if entry.File = t.Stat(file.link); entry.File == nil {
				delete(parent.children, name)
				continue
			}
		}
		parent.children[name] = entry
	}
}

// folder returns a folder, and makes it if the layer has no entry for it.
func (t *FS) folder(name string) *node {
	if found, _ := t.walk(name); found != nil && found.children != nil {
		return found
	}
	folder := newFolder()
	t.folder(path.Dir(name)).children[path.Base(name)] = folder
	return folder
}

// walk returns the node at a path and its path without links, or nil.
func (t *FS) walk(name string) (*node, string) {
	nodes, names := []*node{t.root}, []string{""}
	for rest, links := name, 0; rest != ""; {
		var part string
		part, rest, _ = strings.Cut(rest, "/")
		switch child := nodes[len(nodes)-1].children[part]; {
		case part == "" || part == ".":
		case part == "..":
			depth := max(len(nodes)-1, 1)
			nodes, names = nodes[:depth], names[:depth]
		case child == nil || links > maxSymlinks:
			return nil, ""
		case child.Mode&fs.ModeSymlink != 0:
			rest, links = child.link+"/"+rest, links+1
			if path.IsAbs(child.link) {
				nodes, names = nodes[:1], names[:1]
			}
		default:
			nodes = append(nodes, child)
			names = append(names, part)
		}
	}
	return nodes[len(nodes)-1], "/" + path.Join(names...)
}

// Stat returns the file or folder at a path, or nil.
func (t *FS) Stat(name string) *File {
	if found, _ := t.walk(name); found != nil {
		return found.File
	}
	return nil
}

// IsFile reports whether there is a regular file at a path.
func (t *FS) IsFile(name string) bool {
	file := t.Stat(name)
	return file != nil && file.Mode.IsRegular()
}

// RealPath returns a path without its links, or "" if nothing is there.
func (t *FS) RealPath(name string) string {
	_, resolved := t.walk(name)
	return resolved
}

// Names returns the names in a folder, in order.
func (t *FS) Names(dir string) []string {
	if found, _ := t.walk(dir); found != nil {
		return slices.Sorted(maps.Keys(found.children))
	}
	return nil
}

// TooLargeError says that a file is above the limit that it was opened with.
type TooLargeError struct {
	Path        string
	Size, Limit int64
}

func (e *TooLargeError) Error() string {
	return fmt.Sprintf("%s is too large: it has %d bytes, and the limit is %d", e.Path, e.Size, e.Limit)
}

// Open returns the content of a regular file of at most limit bytes. It is not safe for concurrent use.
func (t *FS) Open(ctx context.Context, name string, limit int64) (*os.File, error) {
	if !t.IsFile(name) {
		return nil, &fs.PathError{Op: "open", Path: name, Err: fs.ErrNotExist}
	}
	file := t.Stat(name)
	if file.Size > limit {
		return nil, &TooLargeError{name, file.Size, limit}
	}
	saved := file.saved
	if saved == "" {
		err := t.reader.stream(ctx, file.layer, func(position int, _ *tar.Header, content io.Reader) (err error) {
			if position == file.position {
				saved, err = t.reader.save(content)
			}
			return err
		})
		if err != nil {
			return nil, fmt.Errorf("reading %s: %w", name, err)
		}
	}
	return os.Open(saved)
}

// ReadFile is Open for a file that fits in memory.
func (t *FS) ReadFile(ctx context.Context, name string, limit int64) ([]byte, error) {
	file, err := t.Open(ctx, name, limit)
	if err != nil {
		return nil, err
	}
	defer func() { _ = file.Close() }()
	return io.ReadAll(file)
}
