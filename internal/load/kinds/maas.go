package kinds

import (
	"github.com/precast-run/precast/generators"
	"github.com/precast-run/precast/generators/maas"
)

func wireMaaS(ctx *generators.Context, in generators.Input) []generators.Wiring {
	var endpoint maas.Endpoint
	if in.Decode(&endpoint) != nil {
		return nil // Generate reports it
	}
	return maas.Wire(ctx, &endpoint)
}
