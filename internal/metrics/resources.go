package metrics

import (
	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promauto"

	"github.com/radialine/radialine/internal/memory"
	"github.com/radialine/radialine/internal/serving"
	"github.com/radialine/radialine/internal/store"
)

type number interface{ int | int64 | float64 }

func registerGauge[T number](factory promauto.Factory, name, help string, read func() T) {
	factory.NewGaugeFunc(prometheus.GaugeOpts{Name: name, Help: help}, func() float64 { return float64(read()) })
}

func registerCounter[T number](factory promauto.Factory, name, help string, read func() T) {
	factory.NewCounterFunc(prometheus.CounterOpts{Name: name, Help: help}, func() float64 { return float64(read()) })
}

func registerCache(factory promauto.Factory, cache *serving.Cache) {
	registerCounter(factory, "radialine_cache_hits_total", "Model references resolved from memory.",
		func() int64 { return cache.Stats().Hits })
	registerCounter(factory, "radialine_cache_misses_total", "Model references that needed the database.",
		func() int64 { return cache.Stats().Misses })
	registerCounter(factory, "radialine_cache_loads_total", "Model versions read from the database.",
		func() int64 { return cache.Stats().Loads })
	registerCounter(factory, "radialine_cache_evictions_total", "Model versions evicted to stay within the limit.",
		func() int64 { return cache.Stats().Evictions })
	registerGauge(factory, "radialine_cache_models", "Model versions in memory.",
		func() int { return cache.Stats().Models })
	registerGauge(factory, "radialine_cache_bytes", "Estimated memory of the cached models.",
		func() int64 { return cache.Stats().Bytes })
	registerGauge(factory, "radialine_cache_limit_bytes", "Memory that the cache may fill.",
		func() int64 { return cache.Stats().Limit })
}

func registerBudget(factory promauto.Factory, budget *memory.Budget) {
	registerGauge(factory, "radialine_memory_reserved_bytes", "Memory reserved by jobs and uploads.", budget.Used)
	registerGauge(factory, "radialine_memory_budget_bytes", "Memory that jobs and uploads may reserve.", budget.Size)
}

func registerDatabase(factory promauto.Factory, db *store.Store) {
	registerGauge(factory, "radialine_database_up", "1 if the database responded to the latest probe, else 0.", func() int {
		if db.IsUp() {
			return 1
		}
		return 0
	})
	registerGauge(factory, "radialine_database_connections_in_use", "Pooled connections that are running a query.",
		func() int { return db.PoolStats().InUse })
	registerGauge(factory, "radialine_database_connections_idle", "Pooled connections that are open and free.",
		func() int { return db.PoolStats().Idle })
	registerGauge(factory, "radialine_database_connections_limit", "Connections that the pool may open.",
		func() int { return db.PoolStats().MaxOpenConnections })
	registerCounter(factory, "radialine_database_wait_seconds_total", "Time spent waiting for a pooled connection.",
		func() float64 { return db.PoolStats().WaitDuration.Seconds() })
}
