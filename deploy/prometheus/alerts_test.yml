# For `promtool test rules`. Each case has series that must fire an alert and series that must not, and
# lists the alerts that fire.
rule_files: [alerts.yml]

tests:
  - name: a job is down without a serving replica, and otherwise its replica is
    interval: 1m
    input_series:
      - { series: 'up{job="a/radialine", instance="serve"}', values: 0x10 }
      - { series: 'up{job="a/radialine", instance="train"}', values: 1x10 }
      - { series: 'radialine_build_info{job="a/radialine", instance="train", role="train"}', values: 1x10 }
      - { series: 'up{job="radialine", instance="lost"}', values: 0x10 }
      - { series: 'up{job="radialine", instance="restarted"}', values: 0 0 1x8 }
      - { series: 'radialine_build_info{job="radialine", instance="restarted", role="all"}', values: _ _ 1x8 }
      - { series: 'up{job="unrelated", instance="x"}', values: 0x10 }
    promql_expr_test:
      - expr: count by (alertname, job, instance) (max_over_time(ALERTS{alertstate="firing"}[10m]))
        eval_time: 10m
        exp_samples:
          - { labels: '{alertname="RadialineDown", job="a/radialine"}', value: 1 }
          - { labels: '{alertname="RadialineReplicaDown", job="radialine", instance="lost"}', value: 1 }

  - name: a job without any target is down
    interval: 1m
    promql_expr_test:
      - expr: count by (alertname) (ALERTS{alertstate="firing"})
        eval_time: 5m
        exp_samples: [{ labels: '{alertname="RadialineDown"}', value: 1 }]

  - name: a sustained database outage fires, and a transient one does not
    interval: 1m
    input_series:
      - { series: 'radialine_database_up{job="lasting", instance="1"}', values: 1 0x4 }
      - { series: 'radialine_database_up{job="lasting", instance="2"}', values: 1x5 }
      - { series: 'radialine_database_up{job="blip", instance="1"}', values: 1 0 1x3 }
    promql_expr_test:
      - expr: count by (job) (max_over_time(ALERTS{alertname="RadialineDatabaseDown", alertstate="firing"}[5m]))
        eval_time: 5m
        exp_samples: [{ labels: '{job="lasting"}', value: 1 }]

  - name: errors and rejections count by route, but not client errors, a drain or one failure
    interval: 1m
    input_series:
      - { series: 'radialine_http_requests_total{route="/predict", code="200"}', values: 0+950x20 }
      - { series: 'radialine_http_requests_total{route="/predict", code="500"}', values: 0+40x20 }
      - { series: 'radialine_http_requests_total{route="/predict", code="429"}', values: 0+10x20 }
      - { series: 'radialine_http_requests_total{route="/train", code="422"}', values: 0+9x20 }
      - { series: 'radialine_http_requests_total{route="/train", code="429"}', values: 0+1x20 }
      - { series: 'radialine_http_requests_total{route="/readyz", code="503"}', values: 0+5x20 }
      - { series: 'radialine_http_requests_total{route="/models", code="500"}', values: 0 0 1x18 }
    promql_expr_test:
      - expr: count by (alertname, route) (max_over_time(ALERTS{route!="", alertstate="firing"}[20m]))
        eval_time: 20m
        exp_samples:
          - { labels: '{alertname="RadialineServerErrors", route="/predict"}', value: 1 }
          - { labels: '{alertname="RadialineOverloaded", route="/train"}', value: 1 }

  - name: the latency alert covers only the prediction routes
    interval: 1m
    input_series:
      - { series: 'radialine_http_request_duration_seconds_bucket{route="/v2/models/{name}/infer", le="1"}', values: 0+95x20 }
      - { series: 'radialine_http_request_duration_seconds_bucket{route="/v2/models/{name}/infer", le="10"}', values: 0+100x20 }
      - { series: 'radialine_http_request_duration_seconds_bucket{route="/v2/models/{name}/infer", le="+Inf"}', values: 0+100x20 }
      - { series: 'radialine_http_request_duration_seconds_bucket{route="/predict", le="1"}', values: 0+995x20 }
      - { series: 'radialine_http_request_duration_seconds_bucket{route="/predict", le="10"}', values: 0+1000x20 }
      - { series: 'radialine_http_request_duration_seconds_bucket{route="/predict", le="+Inf"}', values: 0+1000x20 }
      - { series: 'radialine_http_request_duration_seconds_bucket{route="/train", le="10"}', values: 0x20 }
      - { series: 'radialine_http_request_duration_seconds_bucket{route="/train", le="+Inf"}', values: 0+100x20 }
    promql_expr_test:
      - expr: count by (route) (ALERTS{alertname="RadialineSlowPredictions", alertstate="firing"})
        eval_time: 20m
        exp_samples: [{ labels: '{route="/v2/models/{name}/infer"}', value: 1 }]

  - name: occasional cache evictions do not fire
    interval: 1m
    input_series:
      - { series: 'radialine_cache_evictions_total{instance="small"}', values: 0+30x25 }
      - { series: 'radialine_cache_evictions_total{instance="ample"}', values: 0+1x25 }
    promql_expr_test:
      - expr: count by (instance) (ALERTS{alertname="RadialineCacheThrashing", alertstate="firing"})
        eval_time: 25m
        exp_samples: [{ labels: '{instance="small"}', value: 1 }]

  - name: a stalled queue fires once for all replicas, and a progressing one does not
    interval: 1m
    input_series:
      - { series: 'radialine_queue_oldest_age_seconds{job="stalled", instance="1"}', values: 0+60x25 }
      - { series: 'radialine_queue_oldest_age_seconds{job="stalled", instance="2"}', values: 0+60x25 }
      - { series: 'radialine_queue_oldest_age_seconds{job="moving", instance="1"}', values: 600x25 }
      - { series: 'radialine_queue_oldest_age_seconds{job="moving", instance="2"}', values: 600x25 }
    promql_expr_test:
      - expr: count by (job) (ALERTS{alertname="RadialineQueueStalled", alertstate="firing"})
        eval_time: 25m
        exp_samples: [{ labels: '{job="stalled"}', value: 1 }]

  - name: failures fire if there are several and they outnumber successes, and recoveries if they recur
    interval: 1m
    input_series:
      - { series: 'radialine_jobs_finished_total{job="most", outcome="failed"}', values: 0 1 2 3x20 }
      - { series: 'radialine_jobs_finished_total{job="most", outcome="succeeded"}', values: 0 1x22 }
      - { series: 'radialine_jobs_finished_total{job="few", outcome="failed"}', values: 0 1 2x21 }
      - { series: 'radialine_jobs_finished_total{job="few", outcome="succeeded"}', values: 0x23 }
      - { series: 'radialine_jobs_finished_total{job="busy", outcome="failed"}', values: 0+1x23 }
      - { series: 'radialine_jobs_finished_total{job="busy", outcome="succeeded"}', values: 0+5x23 }
      - { series: 'radialine_job_recoveries_total{job="twice", instance="1"}', values: 0 1x22 }
      - { series: 'radialine_job_recoveries_total{job="twice", instance="2"}', values: 0 0 1x21 }
      - { series: 'radialine_job_recoveries_total{job="once", instance="1"}', values: 0 1x22 }
    promql_expr_test:
      - expr: count by (alertname, job) (ALERTS{job!="", alertstate="firing"})
        eval_time: 20m
        exp_samples:
          - { labels: '{alertname="RadialineJobsFailing", job="most"}', value: 1 }
          - { labels: '{alertname="RadialineWorkersDying", job="twice"}', value: 1 }

  - name: sustained drift on any replica fires, despite one low sample, until the model is retrained
    interval: 1m
    input_series:
      - { series: 'radialine_model_input_drift_psi{model="moved", instance="1"}', values: 0.8x9 0 0.8x9 0x15 }
      - { series: 'radialine_model_input_drift_psi{model="moved", instance="2"}', values: 0x35 }
      - { series: 'radialine_model_input_drift_psi{model="spike", instance="1"}', values: 0x3 9 9 0x30 }
      - { series: 'radialine_model_input_drift_psi{model="skewed", instance="1"}', values: 0.2x35 }
      - { series: 'radialine_model_output_drift_psi{model="skewed", instance="1"}', values: 0.3x35 }
      - { series: 'radialine_model_output_drift_psi{model="moved", instance="1"}', values: 0.2x35 }
    alert_rule_test:
      - alertname: RadialineInputDrift
        eval_time: 20m
        exp_alerts:
          - exp_labels: { model: moved, severity: warning }
            exp_annotations:
              summary: The inputs of moved have moved from those of its training (PSI 0.80).
              runbook_url: https://github.com/radialine/radialine/blob/main/docs/monitoring.md#radialineinputdrift
    promql_expr_test:
      - expr: count by (alertname, model) (ALERTS{model!="", alertstate="firing"})
        eval_time: 35m
        exp_samples: [{ labels: '{alertname="RadialineOutputDrift", model="skewed"}', value: 1 }]

  - name: a live score fires only if it is clearly worse on enough rows
    interval: 1m
    input_series:
      - { series: 'radialine_model_validation_score{model="worse", metric="accuracy"}', values: 0.95+0x20 }
      - { series: 'radialine_model_live_score{model="worse", role="live", metric="accuracy"}', values: 0.8+0x20 }
      - { series: 'radialine_model_live_rows{model="worse", role="live"}', values: 1000x20 }
      - { series: 'radialine_model_validation_score{model="regression", metric="r2"}', values: 0.9+0x20 }
      - { series: 'radialine_model_live_score{model="regression", role="live", metric="r2"}', values: -0.5+0x20 }
      - { series: 'radialine_model_live_rows{model="regression", role="live"}', values: 200x20 }
      - { series: 'radialine_model_validation_score{model="close", metric="accuracy"}', values: 0.9+0x20 }
      - { series: 'radialine_model_live_score{model="close", role="live", metric="accuracy"}', values: 0.86+0x20 }
      - { series: 'radialine_model_live_rows{model="close", role="live"}', values: 1000x20 }
      - { series: 'radialine_model_validation_score{model="few", metric="accuracy"}', values: 0.95+0x20 }
      - { series: 'radialine_model_live_score{model="few", role="live", metric="accuracy"}', values: 0.2+0x20 }
      - { series: 'radialine_model_live_rows{model="few", role="live"}', values: 99x20 }
      - { series: 'radialine_model_live_score{model="close", role="canary", metric="accuracy"}', values: 0.1+0x20 }
      - { series: 'radialine_model_live_score{model="close", role="live", metric="log_loss"}', values: 0.3+0x20 }
    promql_expr_test:
      - expr: count by (model) (ALERTS{alertname="RadialineLiveScoreLow", alertstate="firing"})
        eval_time: 20m
        exp_samples: [{ labels: '{model="worse"}', value: 1 }, { labels: '{model="regression"}', value: 1 }]

  - name: values out of range fire only above both the rate and the count threshold
    interval: 1m
    input_series:
      - { series: 'radialine_predictions_total{model="units"}', values: 0+100x25 }
      - { series: 'radialine_irregular_values_total{model="units", kind="out_of_range"}', values: 0+5x25 }
      - { series: 'radialine_predictions_total{model="rare"}', values: 0+10000x25 }
      - { series: 'radialine_irregular_values_total{model="rare", kind="out_of_range"}', values: 0+5x25 }
      - { series: 'radialine_irregular_values_total{model="rare", kind="missing"}', values: 0+5000x25 }
      - { series: 'radialine_predictions_total{model="handful"}', values: 0 3x24 }
      - { series: 'radialine_irregular_values_total{model="handful", kind="out_of_range"}', values: 0 3x24 }
    promql_expr_test:
      - expr: count by (model) (ALERTS{alertname="RadialineValuesOutOfRange", alertstate="firing"})
        eval_time: 25m
        exp_samples: [{ labels: '{model="units"}', value: 1 }]

  - name: an old model counts only while it is used # The clock starts at 0, and a day is 86,400.
    interval: 1m
    input_series:
      - { series: 'radialine_model_last_trained_timestamp_seconds{model="old"}', values: -2700000+0x70 }
      - { series: 'radialine_predictions_total{model="old"}', values: 0+1x70 }
      - { series: 'radialine_model_last_trained_timestamp_seconds{model="retired"}', values: -2700000+0x70 }
      - { series: 'radialine_predictions_total{model="retired"}', values: 5x70 }
      - { series: 'radialine_model_last_trained_timestamp_seconds{model="recent"}', values: -2500000+0x70 }
      - { series: 'radialine_predictions_total{model="recent"}', values: 0+1x70 }
    promql_expr_test:
      - expr: count by (model) (ALERTS{alertname="RadialineModelOld", alertstate="firing"})
        eval_time: 70m
        exp_samples: [{ labels: '{model="old"}', value: 1 }]
