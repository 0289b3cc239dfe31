package main

func defineTrainingDashboard() dashboardSpec {
	// Every replica reports the same queue, so it is not summed.
	queued, oldest := maxBy("", selectSeries("radialine_queue_depth")), maxBy("", selectSeries("radialine_queue_oldest_age_seconds"))
	running, workers := sumBy("", selectSeries("radialine_jobs_running")), sumBy("", selectSeries("radialine_workers"))
	const stallSeconds = 900
	return dashboardSpec{name: "training", title: "Training", rows: [][]panel{{
		{title: "Queued", instant: true, queries: []query{{"", queued}}},
		{title: "Longest wait", instant: true, unit: "s", threshold: stallSeconds, queries: []query{{"", oldest}}},
		{title: "Running", instant: true, queries: []query{{"", running}}},
		{title: "Workers", instant: true, description: "With none, jobs stay queued.", queries: []query{{"", workers}}},
	}, {
		{title: "Jobs", queries: []query{{"queued", queued}, {"running", running}, {"workers", workers}}},
		{title: "Age of the oldest queued job", unit: "s", threshold: stallSeconds, queries: []query{{"age", oldest}}},
		{title: "Outcomes in the last hour", description: "A job is recovered when its worker has crashed or stopped renewing its lease.", queries: []query{
			{"{{outcome}}", "round(" + hourlyIncreaseBy("outcome", selectSeries("radialine_jobs_finished_total")) + ")"},
			{"succeeded, not promoted", "round(" + hourlyIncreaseBy("", selectSeries("radialine_jobs_not_promoted_total")) + ")"},
			{"recovered", "round(" + hourlyIncreaseBy("", selectSeries("radialine_job_recoveries_total")) + ")"},
		}},
	}, {
		{title: "Loss of running jobs", description: "GET /jobs/{id}/epochs has every epoch, and the jobs that end between two scrapes.",
			queries: []query{{"{{model}}", orZeroSeries(maxBy("model", selectSeries("radialine_job_loss")))}}},
		{title: "Progress of running jobs", unit: "percentunit",
			queries: []query{{"{{model}}", orZeroSeries(maxBy("model", selectSeries("radialine_job_progress_ratio")))}}},
	}, {
		{title: "Training time in the last hour", unit: "s", queries: buildPercentileQueries(hourlyIncreaseBy("le", selectSeries("radialine_job_duration_seconds_bucket")))},
		{title: "Time queued in the last hour", unit: "s", queries: buildPercentileQueries(hourlyIncreaseBy("le", selectSeries("radialine_job_wait_seconds_bucket")))},
		{title: "Memory budget in use", unit: "percentunit", threshold: 1, description: "When it is full, jobs wait and uploads get a 429.",
			queries: []query{{"{{instance}}", selectSeries("radialine_memory_reserved_bytes") + " / " + selectSeries("radialine_memory_budget_bytes")}}},
	}}}
}
