// Package release holds today's programs to the promises of the last release.
//
// testdata/0.1.0 was written by that release, and is not edited by hand:
//
//	projects/NAME      a project's inputs and lock
//	projects/NAME.zip  the files that the release generated in that project
//	images/            the images in the lock, and the source of the provider's
//	stored/            a MultiCluster as the API server held it, with the agent's status
//	recorded/          the commands, flags, exit codes and JSON keys
//	api/               the exported Go API, which hack/apidiff.sh compares
package release
