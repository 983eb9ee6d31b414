// Package inspect reads from an image what the lock records about it.
package inspect

import (
	"cmp"
	"context"
	"fmt"
	"path"
	"reflect"
	"slices"
	"strings"

	v1 "github.com/google/go-containerregistry/pkg/v1"
	"golang.org/x/sync/errgroup"

	"github.com/precast-run/precast/internal/image/imagefs"
	"github.com/precast-run/precast/internal/image/imagesource"
	"github.com/precast-run/precast/internal/systems/provider"
	"github.com/precast-run/precast/internal/systems/wheel"
)

const (
	// maxTextSize is what a ConfigMap can hold.
	maxTextSize     = 1 << 20
	maxMetadataSize = 4 << 20
	maxLibcSize     = 32 << 20
	defaultPath     = "/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin"
)

// NewReader returns a reader that keeps, in scratch, the files that this package opens.
func NewReader(scratch string) *imagefs.Reader {
	return imagefs.NewReader(scratch, interest)
}

// bulkExtensions make up most of the names in a distribution, and say nothing that is recorded.
var bulkExtensions = []string{".py", ".pyc", ".pyi", ".h", ".hpp", ".cuh", ".json", ".js", ".gz", ".mo", ".html", ".pm"}

// interest only guesses what will be opened: a file that it fails to keep costs a second pass.
func interest(file string, size int64) imagefs.Interest {
	name, extension := path.Base(file), path.Ext(file)
	var limit int64
	switch {
	case extension == ".whl":
		limit = wheel.MaxSize
	case name == "libc.so.6":
		limit = maxLibcSize
	case extension == ".yaml", extension == ".yml", extension == ".egg-info",
		slices.Contains([]string{"METADATA", "PKG-INFO", "pyvenv.cfg", "patchlevel.h"}, name):
		limit = maxMetadataSize
	case slices.Contains(bulkExtensions, extension) && !strings.HasPrefix(file, provider.Root+"/"):
		return imagefs.Ignore
	}
	if size <= limit && limit > 0 {
		return imagefs.Keep
	}
	return imagefs.List
}

// view is one platform of an image.
type view struct {
	*imagefs.FS
	platform string
	config   v1.Config
}

func open(ctx context.Context, reader *imagefs.Reader, variants []imagesource.Variant) ([]view, error) {
	views := make([]view, len(variants))
	var group errgroup.Group
	for i, variant := range variants {
		group.Go(func() error {
			file, err := variant.ConfigFile()
			if err == nil {
				views[i] = view{platform: variant.Platform, config: file.Config}
				views[i].FS, err = reader.Read(ctx, variant)
			}
			if err != nil {
				return fmt.Errorf("%s: %w", variant.Platform, err)
			}
			return nil
		})
	}
	return views, group.Wait()
}

func (v view) getenv(name string) string {
	return provider.Getenv(v.config.Env, name)
}

func (v view) searchPath() []string {
	return strings.Split(cmp.Or(v.getenv("PATH"), defaultPath), ":")
}

// lookPath returns the program that a container would run by a name, or "".
func (v view) lookPath(name string) string {
	for _, dir := range v.searchPath() {
		if program := path.Join(dir, name); v.IsFile(program) && v.Stat(program).Mode&0o111 != 0 {
			return program
		}
	}
	return ""
}

// addPlatform adds the content of one platform to a list, in which platforms with equal content share an item.
func addPlatform[T any](list []T, content T, platform string, platforms func(*T) *[]string) []T {
	for i := range list {
		*platforms(&content) = *platforms(&list[i])
		if reflect.DeepEqual(content, list[i]) {
			*platforms(&list[i]) = append(*platforms(&list[i]), platform)
			return list
		}
	}
	*platforms(&content) = []string{platform}
	return append(list, content)
}
