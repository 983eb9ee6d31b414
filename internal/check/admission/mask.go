package admission

import (
	"cmp"
	"context"
	"maps"
	"math"
	"slices"
	"strconv"

	"github.com/precast-run/precast/internal/core/object"
)

// runOnce is [write.run], done once for the workloads that differ only in what Kubernetes passes on unread: the text
// of a command, an argument or a variable, and a replica count above one. Across a fleet, most do.
// Such values are masked for the run, and put back for the validating policies.
func (w *write) runOnce(ctx context.Context) bool {
	if !w.canMask() {
		return w.run(ctx)
	}
	m := mask{standIns: map[any]any{}, originals: map[any]any{}}
	masked := *w.call
	masked.Object = masked.Object.With(withOpaqueValues(masked.Object.Content, m.hide))
	if masked.Old != nil {
		masked.Old = masked.Old.With(withOpaqueValues(masked.Old.Content, m.hide))
	}
	shared := w.engine.masked.Get(w.keyBeforeWebhooks(masked.Request), func() *Result {
		first := &write{Cluster: w.Cluster, call: &masked, policies: w.policies, result: &Result{}}
		first.run(ctx)
		return first.result
	})
	// A message must be about the real object.
	if len(shared.Problems) > 0 || shared.Object == nil {
		return w.run(ctx)
	}
	w.result.Object = withOpaqueValues(shared.Object, m.show)
	w.result.Old = withOpaqueValues(shared.Old, m.show)
	return true
}

// canMask is false under any mutating policy, which may read every value.
func (w *write) canMask() bool {
	call := w.call
	return call.Object != nil && call.Subresource == "" && call.resource.typed != nil &&
		object.PodSpecKeys(call.Object.ID) != nil &&
		!slices.ContainsFunc(w.Cluster.policies, func(p *boundPolicy) bool { return p.Mutating != nil })
}

// mask numbers values as it meets them. Equal values get equal numbers, so an update changes the same fields as before.
type mask struct {
	standIns, originals map[any]any
}

// hide leaves the counts 0 and 1 as they are, since Kubernetes tells them from others.
func (m mask) hide(value any) any {
	text, _ := value.(string)
	count, _ := value.(int64)
	if text == "" && (count < 2 || count > math.MaxInt32) {
		return value
	}
	if m.standIns[value] == nil {
		var standIn any = int64(2 + len(m.standIns))
		if text != "" {
			standIn = "v" + strconv.Itoa(len(m.standIns))
		}
		m.standIns[value], m.originals[standIn] = standIn, value
	}
	return m.standIns[value]
}

func (m mask) show(value any) any {
	switch value.(type) {
	case string, int64:
		return cmp.Or(m.originals[value], value)
	}
	return value
}

// withOpaqueValues returns a workload with each value that may be masked replaced.
func withOpaqueValues(content map[string]any, replace func(any) any) map[string]any {
	variable := func(item any) any { return withFields(item, replace, "value") }
	// The items of env are variables, and those of the other two lists are text.
	word := func(item any) any { return replace(variable(item)) }
	container := func(item any) any { return withFields(item, eachItem(word), "command", "args", "env") }
	if keys := object.PodSpecKeys(object.IDOf(content)); keys != nil && object.Map(content, keys...) != nil {
		content = object.Set(content,
			withFields(object.Get(content, keys...), eachItem(container), "initContainers", "containers"), keys...)
	}
	if replicas := object.Get(content, "spec", "replicas"); replicas != nil {
		content = object.Set(content, replace(replicas), "spec", "replicas")
	}
	return content
}

// withFields changes those of the keys that a map has, in a copy. It returns any other value as it is.
func withFields(value any, change func(any) any, keys ...string) any {
	fields, isMap := value.(map[string]any)
	if !isMap {
		return value
	}
	fields = maps.Clone(fields)
	for _, key := range keys {
		if fields[key] != nil {
			fields[key] = change(fields[key])
		}
	}
	return fields
}

// eachItem is withFields for the items of a list.
func eachItem(change func(any) any) func(any) any {
	return func(value any) any {
		items, isList := value.([]any)
		if !isList {
			return value
		}
		changed := make([]any, len(items))
		for i, item := range items {
			changed[i] = change(item)
		}
		return changed
	}
}
