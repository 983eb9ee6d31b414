package render

import (
	"bytes"
	"maps"
	"slices"
	"sync"

	"github.com/precast-run/precast/generators"
	"github.com/precast-run/precast/internal/build/helm"
	"github.com/precast-run/precast/internal/build/kinds"
	"github.com/precast-run/precast/internal/build/kustomize"
	"github.com/precast-run/precast/internal/build/schema"
	"github.com/precast-run/precast/internal/build/spec"
	"github.com/precast-run/precast/internal/core/catalog"
	"github.com/precast-run/precast/internal/core/document"
	"github.com/precast-run/precast/internal/core/finding"
	"github.com/precast-run/precast/internal/core/manifest"
	"github.com/precast-run/precast/internal/core/memo"
	"github.com/precast-run/precast/internal/core/tree"
)

// app is an app whose files have been read.
type app struct {
	*spec.App
	// reserved holds the real paths that a search of its folders leaves out, since they are not for every cluster.
	// The overrides' own searches leave out fewer.
	reserved, reservedForOverrides map[string]bool
	reachesOtherClusters           bool
	// placements are in the order of their first clusters.
	placements []*placement
}

// New reads a fleet's inputs and components. The findings hold for every cluster.
func New(fleet *spec.Fleet) (*Renderer, finding.List) {
	l := newLoader(&Renderer{Fleet: fleet})
	l.prepare()
	return l.Renderer, l.findings
}

type loader struct {
	*Renderer
	finder   tree.Finder
	findings finding.List
	// These keep what many overrides or clusters name from being read as many times.
	components, kustomizations map[string]*kustomize.Kustomization
	layers                     map[layerKey]*layer
	parsed                     map[string]*layer
	inputs                     []*Input
}

func newLoader(r *Renderer) *loader {
	r.charts = helm.NewEngine(helm.Config{Tree: r.Fleet.Tree, Lock: r.Fleet.Lock, Tool: r.Fleet.Delivery.Tool})
	r.builder = kustomize.NewBuilder(r.Fleet.Tree, r.charts)
	r.placed = make(map[string][]*placement, len(r.Fleet.Clusters))
	return &loader{
		Renderer: r, finder: r.Fleet.Finder, layers: map[layerKey]*layer{},
		parsed:     map[string]*layer{},
		components: map[string]*kustomize.Kustomization{}, kustomizations: map[string]*kustomize.Kustomization{},
	}
}

// prepare reads the project's apps, and then does what had to wait until every file was read.
func (l *loader) prepare() {
	fleet := l.Fleet
	for _, a := range fleet.Apps {
		l.readApp(a)
	}
	l.Declared = kinds.Catalog().With(externalKinds(fleet)...)
	l.existing = append(externalKinds(fleet), definedKinds(l.policyDocuments())...)
	var documents []*document.Node
	for _, in := range l.inputs {
		documents = append(documents, in.Node)
	}
	for _, folder := range slices.Sorted(maps.Keys(l.kustomizations)) {
		if k := l.kustomizations[folder]; k != nil {
			documents = append(documents, k.Resources()...)
		}
	}
	l.Catalog = l.Declared.With(slices.Concat(l.existing, definedKinds(documents))...)
	l.validator = schema.NewValidator()
	l.converter = newConverter()
	l.built = memo.NewPairs[buildKey, []*Input, finding.List](256)
	for _, in := range l.inputs {
		*in = *l.knowing(in, l.Catalog)
	}
	l.sharedContext = l.newSharedContext()
	for _, a := range l.apps {
		for _, p := range a.placements {
			p.hasSources = slices.ContainsFunc(p.layers, (*layer).hasSources)
			a.reachesOtherClusters = a.reachesOtherClusters ||
				slices.ContainsFunc(p.layers, (*layer).reachesOtherClusters)
		}
		l.noteReferences(a)
	}
	l.crossCluster = sync.OnceValue(l.generateCrossCluster)
}

func (l *loader) newSharedContext() generators.Context {
	fleet := l.Fleet
	shared := generators.Context{
		Fleet: make(map[string]generators.Cluster, len(fleet.Clusters)), Distributions: fleet.Distributions,
		AgentImage: fleet.AgentImage, Lock: fleet.Lock, Cache: memo.New[any, any](1024),
		Delivery: fleet.Delivery.Tool, DeliveryNamespace: fleet.Delivery.Namespace,
		DeliveryAccount: fleet.Delivery.Account,
	}
	for name, cluster := range fleet.Clusters {
		shared.Fleet[name] = cluster.Cluster
	}
	for _, o := range fleet.External.Objects {
		shared.External = append(shared.External, generators.Ref{Kind: o.Kind, Namespace: o.Namespace, Name: o.Name})
	}
	for _, kind := range l.existing {
		shared.Kinds = append(shared.Kinds, generators.Ref{Group: kind.Group, Kind: kind.Kind})
	}
	return shared
}

// definedKinds returns the kinds of the CRDs among documents.
func definedKinds(documents []*document.Node) []catalog.Kind {
	var defined []catalog.Kind
	for _, doc := range documents {
		if doc.Text("kind") != "CustomResourceDefinition" {
			continue
		}
		if kind, ok := catalog.FromCRD(doc.Content()); ok {
			defined = append(defined, kind)
		}
	}
	return defined
}

// policyDocuments leaves the files' mistakes for the policy stage to report.
func (l *loader) policyDocuments() []*document.Node {
	var documents []*document.Node
	for _, name := range l.Fleet.Policies.All() {
		if data, err := l.Fleet.Tree.ReadText(name); err == nil &&
			bytes.Contains(data, []byte("CustomResourceDefinition")) {
			found, _ := document.Parse(name, data)
			found, _ = manifest.Flatten(found...)
			documents = append(documents, found...)
		}
	}
	return documents
}

func externalKinds(fleet *spec.Fleet) []catalog.Kind {
	var external []catalog.Kind
	for _, k := range fleet.External.Kinds {
		external = append(external, catalog.Kind{
			Group: k.Group, Kind: k.Kind, Plural: k.Plural, Namespaced: k.Scope == "Namespaced", Versions: k.Versions,
		})
	}
	return external
}
