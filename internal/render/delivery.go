package render

// prepareForDelivery puts on a cluster's objects what the project's delivery tool needs.
func (r *Renderer) prepareForDelivery(*Cluster) {}
