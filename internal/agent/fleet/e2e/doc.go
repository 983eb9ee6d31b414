// Package e2e tests a fleet from its inputs to its removal: it renders a
// project, applies the overlays to three real API servers, and runs the agent
// as a process with the rendered ServiceAccount's token.
//
// Stand-ins play Open Cluster Management's controllers. With OCM_BIN naming a
// folder that holds its registration and registration-operator binaries, the
// join and unjoin scenario runs those instead.
package e2e
