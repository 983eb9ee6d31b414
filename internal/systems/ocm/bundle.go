package ocm

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/util/version"

	"github.com/precast-run/precast/generators/multicluster/v1alpha1"
)

// Latest is the bundle, and the tag, of the newest development build.
const Latest = "latest"

// Bundles lists the releases that the operators' CRDs and RBAC suit, oldest first.
func Bundles() []string {
	return []string{"v1.1.0", "v1.1.1", "v1.1.3", "v1.2.0", "v1.2.1", "v1.3.0", "v1.3.1"}
}

// Tag returns the image tag of a bundle version.
func Tag(bundle string) (string, error) {
	known := Bundles()
	switch tag := "v" + strings.TrimPrefix(bundle, "v"); {
	case bundle == "default":
		return known[len(known)-1], nil
	case bundle == Latest:
		return Latest, nil
	case slices.Contains(known, tag):
		return tag, nil
	}
	return "", fmt.Errorf("the bundle version %q is not one that precast knows", bundle)
}

// Images returns the images of a source.
func Images(source *v1alpha1.Source) (v1alpha1.Images, error) {
	tag, err := Tag(source.BundleVersion)
	if err != nil {
		return v1alpha1.Images{}, err
	}
	overrides := cmp.Or(source.Overrides, &v1alpha1.Images{})
	image := func(override, name string) string {
		return cmp.Or(override, source.Registry+"/"+name+":"+tag)
	}
	return v1alpha1.Images{
		Operator:     image(overrides.Operator, "registration-operator"),
		Registration: image(overrides.Registration, "registration"),
		Work:         image(overrides.Work, "work"),
		Placement:    image(overrides.Placement, "placement"),
		AddOnManager: image(overrides.AddOnManager, "addon-manager"),
	}, nil
}

// TagOf returns the tag in an image reference, or "" when it has none.
func TagOf(image string) string {
	image, _, _ = strings.Cut(image, "@")
	_, tag, _ := strings.Cut(image[strings.LastIndex(image, "/")+1:], ":")
	return tag
}

// Newer reports whether both tags are versions, and the first is the later one.
func Newer(tag, than string) bool {
	a, errA := version.ParseGeneric(tag)
	b, errB := version.ParseGeneric(than)
	return errA == nil && errB == nil && a.GreaterThan(b)
}
