// Package e2e holds the tests that take whole projects through the pipeline,
// and their output through real kustomize and a real API server.
package e2e
