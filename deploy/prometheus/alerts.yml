# Each alert has a test in alerts_test.yml and a runbook in docs/monitoring.md. After a change, run
# `make generate` for Kubernetes's copy.
groups:
  - name: radialine-serving
    rules:
      - alert: RadialineDown
        expr: |
          count by (job) (up{job=~"(.+/)?radialine"}) unless count by (job) (radialine_build_info{role!="train"})
          or absent(up{job=~"(.+/)?radialine"})
        for: 2m
        labels: { severity: critical }
        annotations:
          summary: No replica that serves the API can be scraped.
          runbook_url: https://github.com/radialine/radialine/blob/main/docs/monitoring.md#radialinedown

      - alert: RadialineReplicaDown
        expr: |
          up{job=~"(.+/)?radialine"} == 0
          and on (job) radialine_build_info{role!="train"}
        for: 5m
        labels: { severity: warning }
        annotations:
          summary: '{{ $labels.instance }} cannot be scraped.'
          runbook_url: https://github.com/radialine/radialine/blob/main/docs/monitoring.md#radialinereplicadown

      - alert: RadialineDatabaseDown
        expr: min by (job) (radialine_database_up) == 0
        for: 1m
        labels: { severity: critical }
        annotations:
          summary: A replica cannot reach the database, and serves only the models that it has cached.
          runbook_url: https://github.com/radialine/radialine/blob/main/docs/monitoring.md#radialinedatabasedown

      # The "for" duration exceeds the range, so that one failure on a low-traffic route does not fire the
      # alert.
      - alert: RadialineServerErrors
        expr: |
          sum by (job, route) (rate(radialine_http_requests_total{code=~"5..", route!="/readyz"}[5m]))
          / sum by (job, route) (rate(radialine_http_requests_total[5m])) > 0.01
        for: 10m
        labels: { severity: critical }
        annotations:
          summary: '{{ $value | humanizePercentage }} of the requests to {{ $labels.route }} fail.'
          runbook_url: https://github.com/radialine/radialine/blob/main/docs/monitoring.md#radialineservererrors

      - alert: RadialineOverloaded
        expr: |
          sum by (job, route) (rate(radialine_http_requests_total{code="429"}[5m]))
          / sum by (job, route) (rate(radialine_http_requests_total[5m])) > 0.05
        for: 10m
        labels: { severity: warning }
        annotations:
          summary: '{{ $value | humanizePercentage }} of the requests to {{ $labels.route }} are rejected.'
          runbook_url: https://github.com/radialine/radialine/blob/main/docs/monitoring.md#radialineoverloaded

      - alert: RadialineSlowPredictions
        expr: |
          histogram_quantile(0.99, sum by (job, route, le) (
            rate(radialine_http_request_duration_seconds_bucket{route=~"/predict|/forecast|.+/infer"}[5m])
          )) > 1
        for: 10m
        labels: { severity: warning }
        annotations:
          summary: One in a hundred requests to {{ $labels.route }} takes over a second.
          runbook_url: https://github.com/radialine/radialine/blob/main/docs/monitoring.md#radialineslowpredictions

      - alert: RadialineCacheThrashing
        expr: rate(radialine_cache_evictions_total[5m]) > 0.1
        for: 15m
        labels: { severity: warning }
        annotations:
          summary: '{{ $labels.instance }} keeps evicting models to load others.'
          runbook_url: https://github.com/radialine/radialine/blob/main/docs/monitoring.md#radialinecachethrashing

  - name: radialine-training
    rules:
      - alert: RadialineQueueStalled
        expr: max by (job) (radialine_queue_oldest_age_seconds) > 900
        for: 5m
        labels: { severity: warning }
        annotations:
          summary: A job has waited {{ $value | humanizeDuration }} for a worker.
          runbook_url: https://github.com/radialine/radialine/blob/main/docs/monitoring.md#radialinequeuestalled

      # increase() extrapolates, so the thresholds lie between integers.
      - alert: RadialineJobsFailing
        expr: |
          sum by (job) (increase(radialine_jobs_finished_total{outcome="failed"}[1h])) > 2.5
          > sum by (job) (increase(radialine_jobs_finished_total{outcome="succeeded"}[1h]))
        for: 5m
        labels: { severity: warning }
        annotations:
          summary: Most of the last hour's jobs failed.
          runbook_url: https://github.com/radialine/radialine/blob/main/docs/monitoring.md#radialinejobsfailing

      - alert: RadialineWorkersDying
        expr: sum by (job) (increase(radialine_job_recoveries_total[1h])) > 1.5
        for: 5m
        labels: { severity: warning }
        annotations:
          summary: Jobs are repeatedly recovered from workers whose leases expired.
          runbook_url: https://github.com/radialine/radialine/blob/main/docs/monitoring.md#radialineworkersdying

  - name: radialine-models
    rules:
      # The median prevents one outlier batch from firing the alert, and one normal batch from resolving it.
      - alert: RadialineInputDrift
        expr: max by (job, model) (quantile_over_time(0.5, radialine_model_input_drift_psi[10m])) > 0.25
        for: 15m
        labels: { severity: warning }
        annotations:
          summary: The inputs of {{ $labels.model }} have moved from those of its training (PSI {{ $value | printf "%.2f" }}).
          runbook_url: https://github.com/radialine/radialine/blob/main/docs/monitoring.md#radialineinputdrift

      - alert: RadialineOutputDrift
        expr: max by (job, model) (quantile_over_time(0.5, radialine_model_output_drift_psi[10m])) > 0.25
        for: 15m
        labels: { severity: warning }
        annotations:
          summary: The predictions of {{ $labels.model }} have moved from those of its training (PSI {{ $value | printf "%.2f" }}).
          runbook_url: https://github.com/radialine/radialine/blob/main/docs/monitoring.md#radialineoutputdrift

      # The error is 1 - accuracy or 1 - r2. It may exceed the validation error by a quarter, plus 0.02, plus
      # 1/sqrt(rows), which is at least two standard errors of an accuracy.
      - alert: RadialineLiveScoreLow
        expr: |
          1 - max by (job, model, metric) (radialine_model_live_score{role="live"})
          > on (job, model, metric) (
            1.25 * (1 - max by (job, model, metric) (radialine_model_validation_score)) + 0.02
            + on (job, model) group_left () 1 / sqrt(max by (job, model) (radialine_model_live_rows{role="live"}) >= 100)
          )
        for: 15m
        labels: { severity: warning }
        annotations:
          summary: The {{ $labels.metric }} of {{ $labels.model }} on recent labels is clearly below its validation score.
          runbook_url: https://github.com/radialine/radialine/blob/main/docs/monitoring.md#radialinelivescorelow

      - alert: RadialineValuesOutOfRange
        expr: |
          sum by (job, model) (increase(radialine_irregular_values_total{kind="out_of_range"}[1h])) > 10
          > 0.01 * sum by (job, model) (increase(radialine_predictions_total[1h]))
        for: 15m
        labels: { severity: warning }
        annotations:
          summary: '{{ $labels.model }} is being sent numbers far outside its training range.'
          runbook_url: https://github.com/radialine/radialine/blob/main/docs/monitoring.md#radialinevaluesoutofrange

      - alert: RadialineModelOld
        expr: |
          time() - max by (job, model) (radialine_model_last_trained_timestamp_seconds) > 30 * 86400
          and sum by (job, model) (increase(radialine_predictions_total[1d])) > 0
        for: 1h
        labels: { severity: info }
        annotations:
          summary: '{{ $labels.model }} is in use, and has not been trained for over 30 days.'
          runbook_url: https://github.com/radialine/radialine/blob/main/docs/monitoring.md#radialinemodelold
