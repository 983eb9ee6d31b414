package ocm

import (
	_ "embed"
	"fmt"
	"sync"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/yaml"
)

//go:generate go run ../../tools/genfleet crds

var (
	//go:embed crds/clustermanagers.yaml
	clusterManagerYAML []byte
	//go:embed crds/klusterlets.yaml
	klusterletYAML []byte
	//go:embed crds/multiclusters.yaml
	multiClusterYAML []byte

	clusterManagerCRD = parsed(clusterManagerYAML)
	klusterletCRD     = parsed(klusterletYAML)
	multiClusterCRD   = parsed(multiClusterYAML)
)

// MultiClusterCRD returns the definition of the resource that the agent reconciles.
func MultiClusterCRD() Object {
	return multiClusterCRD()
}

// parsed returns a function that parses a manifest once and hands out copies.
func parsed(manifest []byte) func() Object {
	parse := sync.OnceValue(func() *unstructured.Unstructured {
		var u unstructured.Unstructured
		if err := yaml.Unmarshal(manifest, &u); err != nil {
			panic(fmt.Sprintf("an embedded CRD is broken: %v", err))
		}
		return &u
	})
	return func() Object { return parse().DeepCopy() }
}
