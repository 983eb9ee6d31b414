package kyverno

import (
	"encoding/json"
	"path"
	"regexp"
	"slices"
	"strings"

	v1 "k8s.io/api/admissionregistration/v1"
	"k8s.io/apiserver/pkg/authentication/user"

	"github.com/precast-run/precast/internal/check/admission"
	"github.com/precast-run/precast/internal/core/object"
)

// DefaultFilters are the requests that Kyverno passes over when its chart is installed as it comes.
const DefaultFilters = "[*/*,kube-system,*] [*/*,kube-public,*] [*/*,kube-node-lease,*] [*/*,kyverno,*] " +
	"[Event,*,*] [Node,*,*] [APIService,*,*] [Binding,*,*] [ReplicaSet,*,*]"

// installation is which requests Kyverno passes over.
type installation struct {
	// objects holds its ConfigMap, unless the filters are assumed.
	objects   []*object.Object
	isAssumed bool
	filters   []filter
	// webhook is nil if it picks every request.
	webhook *admission.Match
	// users and groups hold patterns. One that starts with "!" is never left alone.
	users, groups []string
}

// filter holds patterns.
type filter struct {
	kind, subresource, namespace, name string
}

func installationOf(objects []*object.Object, assumedFilters string) installation {
	for _, o := range slices.Backward(objects) {
		data := object.Map(o.Content, "data")
		if o.Group != "" || o.Kind != "ConfigMap" || data["resourceFilters"] == nil ||
			!strings.Contains(o.Name, "kyverno") {
			continue
		}
		in := installation{objects: []*object.Object{o}, filters: parseFilters(object.Text(data, "resourceFilters"))}
		in.users = strings.Split(object.Text(data, "excludeUsernames"), ",")
		in.groups = strings.Split(object.Text(data, "excludeGroups"), ",")
		// The selectors of the webhooks have the names that they have in a policy.
		var selectors v1.MatchResources
		if json.Unmarshal([]byte(object.Text(data, "webhooks")), &selectors) == nil {
			if match, err := admission.NewMatch(selectors); err == nil {
				in.webhook = match
			}
		}
		return in
	}
	return installation{isAssumed: true, filters: parseFilters(assumedFilters)}
}

var (
	bracketed = regexp.MustCompile(`\[([^][]*)\]`)
	// kindSelector matches the end of group/version/Kind/subresource, in which only the kind is needed.
	kindSelector = regexp.MustCompile(`(?:^|/)([A-Z][^/.]*)(?:[/.]([^/]*))?$`)
)

func parseFilters(text string) (filters []filter) {
	for _, entry := range bracketed.FindAllStringSubmatch(text, -1) {
		parts := append(strings.Split(entry[1], ","), "", "")
		f := filter{namespace: parts[1], name: parts[2]}
		if selector := kindSelector.FindStringSubmatch(parts[0]); selector != nil {
			f.kind, f.subresource = selector[1], selector[2]
		} else {
			f.kind, f.subresource, _ = strings.Cut(parts[0], "/")
		}
		filters = append(filters, f)
	}
	return filters
}

func (in *installation) spares(review *admission.Review) bool {
	if in.excludes(review.GetUserInfo()) {
		return true
	}
	kind := review.GetKind().Kind
	return in.webhook != nil && !review.Matches(in.webhook) || slices.ContainsFunc(in.filters, func(f filter) bool {
		return fits(f.kind, kind) && fits(f.subresource, review.GetSubresource()) &&
			fits(f.namespace, review.GetNamespace()) && (kind == "Namespace" || fits(f.name, review.GetName()))
	})
}

func (in *installation) excludes(who user.Info) bool {
	isExcluded, isIncluded := false, false
	note := func(patterns []string, names ...string) {
		for _, entry := range patterns {
			pattern, isInclusion := strings.CutPrefix(strings.TrimSpace(entry), "!")
			isMatch := slices.ContainsFunc(names, func(name string) bool { return name != "" && fits(pattern, name) })
			isExcluded = isExcluded || isMatch && !isInclusion
			isIncluded = isIncluded || isMatch && isInclusion
		}
	}
	note(in.users, who.GetName())
	note(in.groups, who.GetGroups()...)
	return isExcluded && !isIncluded
}

func fits(pattern, text string) bool {
	isMatch, _ := path.Match(pattern, text)
	return isMatch
}
