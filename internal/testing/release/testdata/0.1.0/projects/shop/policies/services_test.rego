package main

test_node_port_is_denied if {
	count(deny_node_port) == 1 with input as {"kind": "Service", "spec": {"type": "NodePort"}}
}
