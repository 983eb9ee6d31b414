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
		{"what is not its own", notItsOwn},
		{"another tool's hub", anotherToolsHub},
		{"killed after each step", killedAfterEachStep},
		{"leaving Git while MaaS stays", leavingGit},
		{"leader election", leaderElection},
		{"hub behind a kubeconfig", hubBehindKubeconfig},
		{"singleton control plane", singletonControlPlane},
		{"things that stay", thingsThatStay},
	} {
		passed := t.Run(test.name, func(sub *testing.T) {
			if binaries := os.Getenv("OCM_BIN"); binaries != "" && test.name == "join and unjoin" {
				test.run(startRealWorld(sub, binaries).begin(sub))
				return
			}
			if shared == nil {
				shared = startWorld(outliving{TB: sub, parent: t})
			}
			test.run(shared.begin(sub))
		})
		if !passed {
			t.Fatal("The later scenarios need the servers that this one has left in disorder.")
		}
	}
}

// outliving lets a subtest start what its parent stops.
type outliving struct {
	testing.TB
	parent testing.TB
}

func (o outliving) Cleanup(f func()) {
	o.parent.Cleanup(f)
}
