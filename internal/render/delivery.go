package render

import "github.com/precast-run/precast/internal/emit/delivery"

// prepareForDelivery puts on a cluster's objects what the project's delivery tool needs.
func (r *Renderer) prepareForDelivery(c *Cluster) {
	if r.Project.Delivery == nil {
		return
	}
	for i, o := range c.Objects {
		c.Objects[i] = delivery.Annotate(r.Project.Delivery.Tool, o)
	}
}
