// Package schemas embeds the CUE schema of every kind of input. The same files
// work with the cue command:
//
//	cue vet -c -d '#LlamaStackDistribution' schemas/*.cue llsd.yaml
//
// Besides CUE itself, precast reads two attributes. @hint("…") on a field or
// definition says how to mend a value that fails its constraint.
// @refuse("a b", "…") in a struct says what to do instead of setting a or b.
package schemas

import "embed"

//go:generate go run ../internal/tools/genvolumes volumes.gen.cue

// Files holds the schemas, which form one CUE package.
//
//go:embed *.cue
var Files embed.FS
