package e2e

import "testing"

// world is three API servers, which scenarios use one after another.
type world struct {
	hub, east, west *cluster
	// The stand-ins are absent when the real controllers run.
	manager     *hubStandIn
	klusterlets []*klusterletStandIn
}

func startServers(t testing.TB, flags map[string]string) *world {
	w := &world{hub: startCluster(t, flags), east: startCluster(t, flags), west: startCluster(t, flags)}
	newAuthority(t).signFor(t, w.hub)
	return w
}

func startWorld(t testing.TB) *world {
	w := startServers(t, map[string]string{"enable-bootstrap-token-auth": "true"})
	w.manager = startHubStandIn(t, w.hub)
	for _, c := range []*cluster{w.hub, w.east, w.west} {
		w.klusterlets = append(w.klusterlets, startKlusterletStandIn(t, c))
	}
	return w
}

func (w *world) pauseKlusterlets(paused bool) {
	for _, k := range w.klusterlets {
		k.paused.Store(paused)
	}
}
