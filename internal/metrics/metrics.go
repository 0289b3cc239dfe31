// Package metrics exports the server's activity and state as the radialine_* Prometheus metrics,
// which docs/monitoring.md lists.
//
// Cardinality is bounded: no label value comes directly from a request, and only a limited number of
// models and features get their own series.
package metrics

import (
	"context"
	"runtime"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/collectors"
	"github.com/prometheus/client_golang/prometheus/promauto"
	dto "github.com/prometheus/client_model/go"

	"github.com/radialine/radialine/internal/memory"
	"github.com/radialine/radialine/internal/serving"
	"github.com/radialine/radialine/internal/store"
)

// queryTimeout bounds a scrape's wait for the database. Collectors run concurrently.
const queryTimeout = time.Second

// Config holds the settings of the metrics.
type Config struct {
	// Version and Role label radialine_build_info.
	Version, Role string
	// MaxLabeledModels is how many models get their own series.
	MaxLabeledModels int
}

// Metrics is one replica's metrics. It is safe for concurrent use.
type Metrics struct {
	registry *prometheus.Registry
	store    *store.Store
	http     httpMetrics
	jobs     jobMetrics
	models   *modelCollector
}

// New returns a replica's metrics. RegisterQueue adds those of the queue, which is created later.
func New(db *store.Store, cache *serving.Cache, budget *memory.Budget, config Config) *Metrics {
	registry := prometheus.NewRegistry()
	factory := promauto.With(registry)
	m := &Metrics{
		registry: registry, store: db,
		http: newHTTPMetrics(factory), jobs: newJobMetrics(factory),
		models: newModelCollector(db, cache, config.MaxLabeledModels),
	}
	factory.NewGauge(prometheus.GaugeOpts{
		Name: "radialine_build_info", Help: "Always 1; the labels describe the replica.",
		ConstLabels: prometheus.Labels{"version": sanitizeLabel(config.Version), "go_version": runtime.Version(), "role": config.Role, "database": db.Kind()},
	}).Set(1)
	registerCache(factory, cache)
	registerBudget(factory, budget)
	registerDatabase(factory, db)
	registry.MustRegister(m.models, collectors.NewGoCollector(), collectors.NewProcessCollector(collectors.ProcessCollectorOpts{}))
	return m
}

// Gather implements prometheus.Gatherer.
func (m *Metrics) Gather() ([]*dto.MetricFamily, error) { return m.registry.Gather() }

// Run removes the counters of deleted models even without scrapes, until ctx ends.
func (m *Metrics) Run(ctx context.Context) {
	ticker := time.NewTicker(time.Minute)
	defer ticker.Stop()
	for {
		m.models.update(ctx)
		select {
		case <-ctx.Done():
			return
		case <-ticker.C:
		}
	}
}

func newGauge(desc *prometheus.Desc, value float64, labels ...string) prometheus.Metric {
	return prometheus.MustNewConstMetric(desc, prometheus.GaugeValue, value, labels...)
}

func newCounter(desc *prometheus.Desc, value int64, labels ...string) prometheus.Metric {
	return prometheus.MustNewConstMetric(desc, prometheus.CounterValue, float64(value), labels...)
}

// descriptions lists a collector's metric descriptors.
type descriptions []*prometheus.Desc

func (d *descriptions) add(name, help string, labels ...string) *prometheus.Desc {
	desc := prometheus.NewDesc(name, help, labels, nil)
	*d = append(*d, desc)
	return desc
}

// Describe implements prometheus.Collector.
func (d *descriptions) Describe(out chan<- *prometheus.Desc) {
	for _, desc := range *d {
		out <- desc
	}
}
