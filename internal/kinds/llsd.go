package kinds

import "github.com/precast-run/precast/generators/llsd"

func init() {
	register(Kind{
		APIVersion: llsd.APIVersion, Name: llsd.Kind, Schema: "#LlamaStackDistribution",
		ChecksPartialInput: true, Generate: typed(llsd.Generate),
	})
}
