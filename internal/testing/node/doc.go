// Package node runs tests on a real Kubernetes node: an API server, the
// controllers, the scheduler, a kubelet, containerd and kube-proxy. They and the
// tests run in namespaces of their own, with no route out and a registry on
// loopback. It needs Linux, root, and what `make test-node` prepares.
//
// A package of tests starts one node for all of them:
//
//	func TestMain(m *testing.M) { os.Exit(node.Run(m)) }
//
// Each test then has a Project, with a Kubernetes namespace to itself:
//
//	p := node.NewProject(t)
//	chat := p.AddServer("chat", `spec: {server: {storage: {}}}`)
//	p.Deploy()
//	chat.WaitReady()
//	status, body := chat.Get("/v1/models")
package node
