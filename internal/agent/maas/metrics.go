package maas

import (
	"cmp"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promauto"
	"sigs.k8s.io/controller-runtime/pkg/metrics"

	"github.com/precast-run/precast/internal/systems/ingressdomain"
	"github.com/precast-run/precast/internal/systems/maasconfig"
)

var (
	available = promauto.With(metrics.Registry).NewGaugeVec(prometheus.GaugeOpts{
		Name: "precast_maas_available",
		Help: "Whether a MaaS endpoint has a URL or a mock.",
	}, []string{"namespace", "name", "source", "url"})
	lookups = promauto.With(metrics.Registry).NewCounterVec(prometheus.CounterOpts{
		Name: "precast_maas_lookups_total",
		Help: "Lookups of the ingress domain, by result: Found, or the reason for the failure.",
	}, []string{"result"})
)

// setAvailable keeps one series for each endpoint.
func setAvailable(namespace, name string, old, status maasconfig.Status) {
	value := 0.0
	if status.Available {
		value = 1
	}
	available.WithLabelValues(namespace, name, string(status.Source), status.URL).Set(value)
	if old.Source != status.Source || old.URL != status.URL {
		available.DeleteLabelValues(namespace, name, string(old.Source), old.URL)
	}
}

func countLookup(reason ingressdomain.Reason) {
	lookups.WithLabelValues(cmp.Or(string(reason), "Found")).Inc()
}
