// Package prune keeps GitOps controllers from deleting objects that must be
// removed in order.
package prune

import (
	"maps"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// Protect makes Argo CD and Flux leave an object in place, both when it leaves
// Git and when its Application or Kustomization is deleted.
func Protect(object metav1.Object) {
	annotations := map[string]string{
		"argocd.argoproj.io/sync-options":   "Delete=false,Prune=false",
		"kustomize.toolkit.fluxcd.io/prune": "disabled",
	}
	maps.Copy(annotations, object.GetAnnotations())
	object.SetAnnotations(annotations)
}
