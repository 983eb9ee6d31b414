package kubecheck

import (
	"fmt"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/api/resource"
	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/precast-run/precast/internal/core/fieldpath"
	"github.com/precast-run/precast/internal/core/finding"
	"github.com/precast-run/precast/internal/core/object"
)

// pod checks a pod spec. A StatefulSet's claim templates count as volumes.
func (c *checker) pod(spec map[string]any, path string, claimTemplates []any) {
	var volumeNames []string
	for _, claim := range claimTemplates {
		volumeNames = append(volumeNames, object.Text(claim, "metadata", "name"))
	}
	volumes := object.List(spec, "volumes")
	c.unique(volumes, path+".volumes", "name", map[string]bool{})
	for i, volume := range volumes {
		volumePath := fieldpath.Index(path+".volumes", i)
		c.name(volume, volumePath)
		c.atMostOne(volume, volumePath, slices.DeleteFunc(sortedKeys(object.Map(volume)), func(key string) bool { return key == "name" })...)
		volumeNames = append(volumeNames, object.Text(volume, "name"))
	}
	if len(object.List(spec, "containers")) == 0 {
		c.refuse(path+".containers", "is missing or empty", "Add a container.")
	}
	containerNames := map[string]bool{}
	for _, list := range []string{"containers", "initContainers"} {
		c.unique(object.List(spec, list), path+"."+list, "name", containerNames)
		for i, container := range object.List(spec, list) {
			containerPath := fieldpath.Index(path+"."+list, i)
			c.container(container, containerPath)
			c.mounts(object.List(container, "volumeMounts"), containerPath+".volumeMounts", volumeNames)
		}
	}
}

func (c *checker) name(holder any, path string) {
	if name := object.Text(holder, "name"); validation.IsDNS1123Label(name) != nil {
		c.refuse(path+".name", fmt.Sprintf("is %q, which is not a DNS label", name), "Use at most 63 lower-case letters, digits and hyphens.")
	}
}

func (c *checker) container(container any, path string) {
	c.name(container, path)
	if image := object.Get(container, "image"); image == nil || image == "" {
		c.refuse(path+".image", "is missing", "Set the image. If a patch was meant for another container, correct the name in it.")
	}
	// Only server-side apply refuses this. Otherwise the last value silently wins.
	c.unique(object.List(container, "env"), path+".env", "name", map[string]bool{})
	for i, variable := range object.List(container, "env") {
		c.atMostOne(variable, fieldpath.Index(path+".env", i), "value", "valueFrom")
	}
	c.unique(object.List(container, "ports"), path+".ports", "name", map[string]bool{})
	for i, port := range object.List(container, "ports") {
		portPath := fieldpath.Index(path+".ports", i)
		c.port(port, portPath, "containerPort")
		if name := object.Text(port, "name"); name != "" && validation.IsValidPortName(name) != nil {
			c.refuse(portPath+".name", fmt.Sprintf("is %q, which is not a port name", name), "Use at most 15 lower-case letters, digits and hyphens.")
		}
	}
	for _, probe := range []string{"livenessProbe", "readinessProbe", "startupProbe"} {
		c.atMostOne(object.Get(container, probe), path+"."+probe, "exec", "httpGet", "tcpSocket", "grpc")
	}
	c.resources(object.Map(container, "resources"), path+".resources")
}

func (c *checker) mounts(mounts []any, path string, volumeNames []string) {
	c.unique(mounts, path, "mountPath", map[string]bool{})
	for i, mount := range mounts {
		if name := object.Text(mount, "name"); !slices.Contains(volumeNames, name) {
			c.refuse(fieldpath.Index(path, i)+".name", fmt.Sprintf("is %q, and the pod has no such volume", name),
				finding.DidYouMean(name, volumeNames)+"Add the volume, or remove the mount.")
		}
	}
}

func (c *checker) resources(resources map[string]any, path string) {
	requests := object.Map(resources, "requests")
	for _, name := range sortedKeys(requests) {
		request, valid := quantityOf(requests[name])
		limit, limited := quantityOf(object.Get(resources, "limits", name))
		// Only Kubernetes' own resources can be overcommitted, and not its huge pages.
		exact := strings.HasPrefix(name, "hugepages-") || strings.Contains(name, "/") && !strings.Contains(name, "kubernetes.io/")
		switch requestPath := fieldpath.Child(path+".requests", name); {
		case !valid:
		case exact && (!limited || request.Cmp(limit) != 0):
			c.refuse(requestPath, "needs a limit of the same amount", "Set the limit to "+request.String()+".")
		case limited && request.Cmp(limit) > 0:
			c.refuse(requestPath, fmt.Sprintf("is %s, which is above its limit of %s", &request, &limit), "Lower the request, or raise the limit.")
		}
	}
}

func quantityOf(value any) (resource.Quantity, bool) {
	quantity, err := resource.ParseQuantity(fmt.Sprint(value))
	return quantity, err == nil
}
