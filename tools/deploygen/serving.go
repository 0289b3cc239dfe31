package main

func defineServingDashboard() dashboardSpec {
	const (
		requests, latency = "radialine_http_requests_total", "radialine_http_request_duration_seconds_bucket"
		predictionRoutes  = `route=~"/predict|/forecast|.+/infer"`
		nonProbeRoutes    = `route!~"/healthz|/readyz|/metrics"`
	)
	perReplica := func(legend, metric string) query { return query{"{{instance}} " + legend, selectSeries(metric)} }
	replicaRate := func(counter string) []query {
		return []query{{"{{instance}}", rateBy("instance", selectSeries(counter))}}
	}
	return dashboardSpec{name: "serving", title: "Serving", rows: [][]panel{{
		{title: "Replicas up", instant: true, queries: []query{{"", sumBy("", selectSeries("up"))}}},
		{title: "Replicas down", instant: true, threshold: 1, description: "Targets that Prometheus cannot scrape.",
			queries: []query{{"", sumBy("", "1 - "+selectSeries("up"))}}},
		{title: "Without the database", instant: true, threshold: 1, description: "Replicas that serve only the models that they have cached.",
			queries: []query{{"", sumBy("", "1 - "+selectSeries("radialine_database_up"))}}},
		{title: "Drifting models", instant: true, threshold: 1, description: "Models whose input or output PSI is over 0.25. See Model health.",
			queries: []query{{"", sumBy("", maxBy("model", selectSeries("", `__name__=~"radialine_model_(in|out)put_drift_psi"`))+" > bool 0.25")}}},
		{title: "Alerts firing", instant: true, threshold: 1, description: "Prometheus lists them at /alerts, and docs/monitoring.md has their runbooks.",
			queries: []query{{"", "count(" + selectSeries("ALERTS", `alertname=~"Radialine.+"`, `alertstate="firing"`) + ") or vector(0)"}}},
		{title: "Replicas by build", instant: true,
			queries: []query{{"{{role}} {{version}}", sumBy("role, version", selectSeries("radialine_build_info"))}}},
	}, {
		{title: "Requests", unit: "reqps", description: "Without the probes and scrapes.", queries: []query{
			{"all", rateBy("", selectSeries(requests, nonProbeRoutes))},
			{"{{method}} {{route}}", rateBy("method, route", selectSeries(requests, nonProbeRoutes)) + " > 0"},
		}},
		{title: "Errors and rejections", unit: "reqps", description: "5xx is the server's fault, 429 is load, and any other 4xx is the caller's.", queries: []query{
			{"all 5xx", rateBy("", selectSeries(requests, nonProbeRoutes, `code=~"5.."`))},
			{"{{code}} {{route}}", rateBy("code, route", selectSeries(requests, nonProbeRoutes, `code=~"[45].."`)) + " > 0"},
		}},
		{title: "Rows predicted", unit: "rowsps", queries: []query{{"{{model}}", rateBy("model", selectSeries("radialine_predictions_total"))}}},
	}, {
		{title: "Prediction latency", unit: "s", description: "It has gaps while there are no prediction requests.", queries: buildPercentileQueries(rateBy("le", selectSeries(latency, predictionRoutes)))},
		{title: "Latency by route, 99%", unit: "s", description: "The time of /train and /jobs includes the caller's wait.",
			queries: []query{{"{{method}} {{route}}", formatQuantile(0.99, rateBy("method, route, le", selectSeries(latency))) + " > 0"}}},
	}, {
		{title: "Model cache", unit: "ops", description: "Steady loads and evictions mean that the models in use do not fit.", queries: []query{
			{"hits", rateBy("", selectSeries("radialine_cache_hits_total"))},
			{"misses", rateBy("", selectSeries("radialine_cache_misses_total"))},
			{"loads", rateBy("", selectSeries("radialine_cache_loads_total"))},
			{"evictions", rateBy("", selectSeries("radialine_cache_evictions_total"))},
		}},
		{title: "Model cache memory", unit: "bytes",
			queries: []query{perReplica("used", "radialine_cache_bytes"), perReplica("limit", "radialine_cache_limit_bytes")}},
		{title: "Database connections", queries: []query{
			perReplica("in use", "radialine_database_connections_in_use"),
			perReplica("idle", "radialine_database_connections_idle"),
			perReplica("limit", "radialine_database_connections_limit"),
		}},
		{title: "Queries waiting for a connection", queries: replicaRate("radialine_database_wait_seconds_total")},
	}, {
		{title: "Cores in use", queries: replicaRate("process_cpu_seconds_total")},
		{title: "Memory", unit: "bytes",
			queries: []query{perReplica("resident", "process_resident_memory_bytes"), perReplica("heap", "go_memstats_heap_inuse_bytes")}},
		{title: "Goroutines", queries: []query{{"{{instance}}", selectSeries("go_goroutines")}}},
	}}}
}
