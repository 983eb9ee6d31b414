package provider

import (
	"strings"

	"github.com/precast-run/precast/internal/systems/python"
	"github.com/precast-run/precast/lock"
)

// API is a part of the server that providers implement.
type API struct {
	// Name is the server's word for it, and Section the key under externalProviders.
	Name, Section string
	// Since is the first server version that has it, and Until the first that no longer does.
	Since, Until string
}

// APIs lists every API that a provider may implement.
var APIs = []API{
	{Name: "inference", Section: "inference"},
	{Name: "safety", Section: "safety", Until: "1.0"},
	{Name: "agents", Section: "agents", Until: "0.7"},
	{Name: "vector_io", Section: "vectorIo"},
	{Name: "datasetio", Section: "datasetIo", Until: "0.8"},
	{Name: "scoring", Section: "scoring", Until: "0.8"},
	{Name: "eval", Section: "eval", Until: "0.8"},
	{Name: "tool_runtime", Section: "toolRuntime"},
	{Name: "post_training", Section: "postTraining", Until: "0.7"},
	{Name: "files", Section: "files"},
	{Name: "batches", Section: "batches"},
	{Name: "file_processors", Section: "fileProcessors"},
	{Name: "responses", Section: "responses", Since: "0.7"},
	{Name: "messages", Section: "messages"},
	{Name: "interactions", Section: "interactions"},
	{Name: "telemetry", Section: "telemetry", Until: "0.4"},
	{Name: "skills", Section: "skills", Since: "1.1"},
	{Name: "container_runtime", Section: "containerRuntime", Since: "1.2"},
}

// IsIn reports whether a version of the server has the API.
func (a API) IsIn(version string) bool {
	return (a.Since == "" || AtLeast(version, a.Since)) && (a.Until == "" || !AtLeast(version, a.Until))
}

// APINames returns the server's names of the APIs.
func APINames() []string {
	names := make([]string, len(APIs))
	for i, api := range APIs {
		names[i] = api.Name
	}
	return names
}

func findAPI(name string) (API, bool) {
	for _, api := range APIs {
		if api.Name == name {
			return api, true
		}
	}
	return API{}, false
}

// ServerPackages are the packages that make up the server, before and after
// its renaming to OGX. The first two are the server itself.
var ServerPackages = []string{"ogx", "llama-stack", "ogx-api", "llama-stack-api"}

// Server returns the name and version of a distribution's server package, or "" if it has none.
func Server(distribution *lock.Distribution) (name, version string) {
	for _, name := range ServerPackages[:2] {
		if version, installed := distribution.Packages[name]; installed {
			return name, version
		}
	}
	return "", ""
}

// ModuleOf returns the name by which a server package is imported.
func ModuleOf(name string) string {
	return strings.ReplaceAll(name, "-", "_")
}

// AtLeast reports whether a version is a release, one of its pre-releases, or later.
func AtLeast(version, release string) bool {
	return python.Compare(version, release+".dev0") >= 0
}
