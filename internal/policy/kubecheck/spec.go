// Package kubecheck finds what Kubernetes itself would refuse in an object of a
// built-in kind. The server's own validation cannot be imported, so this covers
// the mistakes that edits and patches usually make, and is tested against a server.
package kubecheck

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/precast-run/precast/internal/core/fieldpath"
	"github.com/precast-run/precast/internal/core/object"
	"github.com/precast-run/precast/internal/core/problem"
)

const ruleInvalidSpec = "kubernetes/invalid-spec"

// Spec returns the rules across fields that an object breaks. It passes over
// values of the wrong type, which decoding reports.
func Spec(o *object.Object) problem.List {
	var c checker
	spec := object.Map(o.Content, "spec")
	if keys := object.PodSpecKeys(o.ID); keys != nil {
		c.pod(object.Map(o.Content, keys...), strings.Join(keys, "."), object.List(spec, "volumeClaimTemplates"))
		c.controller(o, keys)
	}
	switch o.Group + "/" + o.Kind {
	case "/Service":
		c.service(spec)
	case "autoscaling/HorizontalPodAutoscaler":
		least, _ := spec["minReplicas"].(int64)
		if most, _ := spec["maxReplicas"].(int64); most < max(least, 1) {
			c.refuse("spec.maxReplicas", "must be at least 1, and at least minReplicas", "Raise it, or lower minReplicas.")
		}
	case "policy/PodDisruptionBudget":
		c.atMostOne(spec, "spec", "minAvailable", "maxUnavailable")
	}
	return c.problems
}

type checker struct {
	problems problem.List
}

func (c *checker) refuse(path, why, resolution string) {
	c.problems = append(c.problems, problem.Problem{Rule: ruleInvalidSpec, Path: path, Message: path + " " + why, Resolution: resolution})
}

func (c *checker) controller(o *object.Object, podKeys []string) {
	spec := object.Map(o.Content, "spec")
	if replicas, _ := spec["replicas"].(int64); replicas < 0 {
		c.refuse("spec.replicas", "is negative", "Use 0 or more.")
	}
	restart, restartPath := object.Text(object.Get(o.Content, podKeys...), "restartPolicy"), strings.Join(podKeys, ".")+".restartPolicy"
	switch o.Group {
	case "batch":
		if restart != "OnFailure" && restart != "Never" {
			c.refuse(restartPath, "must be OnFailure or Never in a job", "Set it to one of them.")
		}
	case "apps":
		if restart != "" && restart != "Always" {
			c.refuse(restartPath, "must be Always in a "+o.Kind, "Remove it, or use a Job.")
		}
		if object.Text(spec, "strategy", "type") == "Recreate" && object.Get(spec, "strategy", "rollingUpdate") != nil {
			c.refuse("spec.strategy.rollingUpdate", "may not be set when the strategy is Recreate", "Remove it; in a patch, set it to null.")
		}
		c.selector(object.Map(spec, "selector"), labelsOf(object.Map(spec, "template")))
	}
}

func (c *checker) selector(content map[string]any, podLabels labels.Set) {
	var typed metav1.LabelSelector
	if runtime.DefaultUnstructuredConverter.FromUnstructured(content, &typed) != nil {
		return
	}
	switch selector, err := metav1.LabelSelectorAsSelector(&typed); {
	case err != nil:
		c.refuse("spec.selector", "is not valid: "+err.Error(), "Correct the selector.")
	case selector.Empty():
		c.refuse("spec.selector", "is missing or empty", "Select the labels of the pod template.")
	case !selector.Matches(podLabels):
		c.refuse("spec.template.metadata.labels", fmt.Sprintf("do not match the selector %q", selector), "Give the pod template the labels that the selector asks for.")
	}
}

func (c *checker) service(spec map[string]any) {
	ports := object.List(spec, "ports")
	if len(ports) == 0 && spec["type"] != "ExternalName" && spec["clusterIP"] != "None" && spec["clusterIPs"] == nil {
		c.refuse("spec.ports", "is missing or empty", "List at least one port.")
	}
	c.unique(ports, "spec.ports", "name", map[string]bool{})
	for i, port := range ports {
		path := fieldpath.Index("spec.ports", i)
		c.port(port, path, "port")
		if len(ports) > 1 && object.Text(port, "name") == "" {
			c.refuse(path, "needs a name, as the Service has several ports", "Name every port.")
		}
	}
}

func (c *checker) port(holder any, path, field string) {
	value := object.Get(holder, field)
	if number, isNumber := value.(int64); value == nil || isNumber && validation.IsValidPortNum(int(number)) != nil {
		c.refuse(fieldpath.Child(path, field), "must be from 1 to 65535", "Correct the port.")
	}
}

// unique refuses the items whose text under key is among seen, and adds the others to it.
func (c *checker) unique(items []any, path, key string, seen map[string]bool) {
	for i, item := range items {
		text := object.Text(item, key)
		if text != "" && seen[text] {
			c.refuse(fieldpath.Child(fieldpath.Index(path, i), key), fmt.Sprintf("repeats %q", text), "Remove or change one of the two.")
		}
		seen[text] = true
	}
}

func (c *checker) atMostOne(holder any, path string, fields ...string) {
	fields = slices.DeleteFunc(fields, func(field string) bool {
		value := object.Get(holder, field)
		return value == nil || value == ""
	})
	if len(fields) > 1 {
		c.refuse(path, "may set only one of "+strings.Join(fields, " and "), "Remove one; in a patch, set it to null.")
	}
}

func labelsOf(holder map[string]any) labels.Set {
	set := labels.Set{}
	for key, value := range object.Map(holder, "metadata", "labels") {
		set[key] = fmt.Sprint(value)
	}
	return set
}

func sortedKeys(m map[string]any) []string {
	return slices.Sorted(maps.Keys(m))
}
