// Package golden writes each cluster's golden file, and reads earlier ones back
// as the state that a change starts from.
package golden

import (
	"slices"
	"strings"

	"github.com/precast-run/precast/internal/core/object"
)

// predictedDir holds, beside the golden files, the objects that each cluster's own controllers will create.
const predictedDir = "predicted/"

// Names returns the paths, in the golden folder, of a cluster's deployed and predicted objects.
func Names(cluster string) [2]string {
	return [2]string{cluster + ".yaml", predictedDir + cluster + ".yaml"}
}

// ClusterOf returns the cluster that a path in the golden folder would belong to, or "".
func ClusterOf(name string) string {
	cluster, isYAML := strings.CutSuffix(strings.TrimPrefix(name, predictedDir), ".yaml")
	if !isYAML || strings.Contains(cluster, "/") {
		return ""
	}
	return cluster
}

// Deployed returns the objects that are not predicted.
func Deployed(objects []*object.Object) []*object.Object {
	return slices.DeleteFunc(slices.Clone(objects), func(o *object.Object) bool { return o.Predicted })
}

// Files returns a cluster's files, by their path in the golden folder.
func Files(cluster string, objects []*object.Object) map[string][]byte {
	names := Names(cluster)
	files := map[string][]byte{names[0]: object.Stream(Deployed(objects))}
	if predicted := slices.DeleteFunc(slices.Clone(objects), func(o *object.Object) bool { return !o.Predicted }); len(predicted) > 0 {
		files[names[1]] = object.Stream(predicted)
	}
	return files
}
