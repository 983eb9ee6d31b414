package main

deny_node_port contains {"msg": "a Service may not open a port on the nodes", "path": "spec.type"} if {
	input.kind == "Service"
	input.spec.type == "NodePort"
}
