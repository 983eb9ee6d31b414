package e2e

import (
	"os"
	"testing"
)

func TestFleet(t *testing.T) {
	var shared *world
	for _, test := range []struct {
		name string
		run  func(*scenario)
	}{
		{"join and unjoin", joinAndUnjoin},
		{"upgrade", upgrade},
		{"adoption", adoption},
		{"every mode", everyMode},
		{"no kubeconfig", noKubeconfig},
		{"expired token", expiredToken},
		{"forged requests", forgedRequests},
		{"second cluster with a joined name", secondCluster},
		{"lost registration", lostRegistration},
		{"bad kubeconfigs and a hanging spoke", badKubeconfigs},
		{"blocked removals", blockedRemovals},
		{"killed after each step", killedAfterEachStep},
		{"leader election", leaderElection},
		{"hub behind a kubeconfig", hubBehindKubeconfig},
		{"things that stay", thingsThatStay},
	} {
		if binaries := os.Getenv("OCM_BIN"); binaries != "" && test.name == "join and unjoin" {
			t.Run(test.name, func(t *testing.T) { test.run(startRealWorld(t, binaries).begin(t)) })
			continue
		}
		if shared == nil {
			shared = startWorld(t)
		}
		if !t.Run(test.name, func(t *testing.T) { test.run(shared.begin(t)) }) {
			t.Fatal("The later scenarios need the servers that this one has left in disorder.")
		}
	}
}
