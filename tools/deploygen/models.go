package main

import (
	"github.com/grafana/grafana-foundation-sdk/go/cog"
	"github.com/grafana/grafana-foundation-sdk/go/dashboard"
)

func defineModelDashboard() dashboardSpec {
	const driftThreshold = 0.25
	selectModelSeries := func(metric string) string { return selectSeries(metric, `model=~"$model"`) }
	selectLiveScores := func(metrics string) string {
		return selectSeries("radialine_model_live_score", `model=~"$model"`, `metric=~"`+metrics+`"`)
	}
	byModel := func(expr string) []query { return []query{{"{{model}}", orZeroSeries(expr)}} }
	inputs, outputs := maxBy("model", selectModelSeries("radialine_model_input_drift_psi")), maxBy("model", selectModelSeries("radialine_model_output_drift_psi"))
	rows := rateBy("model", selectModelSeries("radialine_predictions_total"))
	model := newLabelVariable("model", "Model", selectSeries("radialine_predictions_total")).Multi(true).IncludeAll(true).AllValue(".*").
		Current(dashboard.VariableOption{
			Text: dashboard.StringOrArrayOfString{String: new("All")}, Value: dashboard.StringOrArrayOfString{String: new("$__all")},
		})
	return dashboardSpec{name: "models", title: "Model health", variables: []cog.Builder[dashboard.VariableModel]{model}, rows: [][]panel{{
		{title: "Most drifted features", instant: true, threshold: driftThreshold, description: "PSI: under 0.1 is steady, and over 0.25 has moved.",
			queries: []query{{"{{model}} {{feature}}", orZeroSeries("topk(6, " + maxBy("model, feature", selectModelSeries("radialine_feature_drift_psi")) + ")")}}},
	}, {
		{title: "Input drift", threshold: driftThreshold, description: "PSI of the most drifted feature, maximum over the replicas.", queries: byModel(inputs)},
		{title: "Output drift", threshold: driftThreshold, description: "PSI of the predictions, maximum over the replicas.", queries: byModel(outputs)},
		{title: "Rows in the drift window", description: "On the replica with the most rows. Under 50, drift is not measured and shows as 0.",
			queries: byModel(maxBy("model", selectModelSeries("radialine_model_window_rows")))},
	}, {
		{title: "Drift by feature", threshold: driftThreshold, description: "Each model's five most drifted. GET /models/{ref}/drift has them all.",
			queries: []query{{"{{model}} {{feature}}", orZeroSeries(maxBy("model, feature", selectModelSeries("radialine_feature_drift_psi")))}}},
		{title: "Irregular values per row", description: "Cells that were imputed, unseen in training, or far out of its range.", queries: []query{
			{"{{model}} {{kind}}", orZeroSeries(rateBy("model, kind", selectModelSeries("radialine_irregular_values_total")) + " / on (model) group_left () (" + rows + " > 0)")},
		}},
		{title: "Rows predicted", unit: "rowsps", queries: byModel(rows)},
	}, {
		{title: "Live score", description: "Accuracy or r2 on the rows labeled in the last 24 hours, beside the live version's validation score.", queries: []query{
			{"{{model}} {{role}} {{metric}}", orZeroSeries(maxBy("model, role, metric", selectLiveScores("accuracy|r2")))},
			{"{{model}} validation {{metric}}", maxBy("model, metric", selectModelSeries("radialine_model_validation_score")) + " and on (model, metric) " + selectLiveScores("accuracy|r2")},
		}},
		{title: "Live loss", description: "Log loss or RMSE on the same rows. Lower is better.",
			queries: []query{{"{{model}} {{role}} {{metric}}", orZeroSeries(maxBy("model, role, metric", selectLiveScores("log_loss|rmse")))}}},
		{title: "Labeled rows", description: "The rows behind the live score.",
			queries: []query{{"{{model}} {{role}}", orZeroSeries(maxBy("model, role", selectModelSeries("radialine_model_live_rows")))}}},
	}, {
		{title: "Requests by role", unit: "reqps", description: "A pinned request names a version, or an alias other than live.",
			queries: []query{{"{{model}} {{role}}", orZeroSeries(rateBy("model, role", selectModelSeries("radialine_model_requests_total")))}}},
		{title: "Prediction log", unit: "rowsps", description: "For all models.", queries: []query{
			{"written", rateBy("", selectSeries("radialine_log_rows_total"))},
			{"dropped: {{reason}}", rateBy("reason", selectSeries("radialine_log_dropped_total"))},
		}},
	}, {
		{title: "Live version", queries: byModel(maxBy("model", selectModelSeries("radialine_model_live_version")))},
		{title: "Validation score of the live version", description: "Measured in training. Higher is better for accuracy and r2, and lower for mase.",
			queries: []query{{"{{model}} {{metric}}", orZeroSeries(maxBy("model, metric", selectModelSeries("radialine_model_validation_score")))}}},
		{title: "Time since the last training", unit: "s",
			queries: byModel("time() - " + maxBy("model", selectModelSeries("radialine_model_last_trained_timestamp_seconds")))},
	}}}
}
