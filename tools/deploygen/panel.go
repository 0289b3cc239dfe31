package main

import (
	"fmt"
	"strings"

	"github.com/grafana/grafana-foundation-sdk/go/cog"
	"github.com/grafana/grafana-foundation-sdk/go/cog/variants"
	"github.com/grafana/grafana-foundation-sdk/go/common"
	"github.com/grafana/grafana-foundation-sdk/go/dashboard"
	"github.com/grafana/grafana-foundation-sdk/go/prometheus"
	"github.com/grafana/grafana-foundation-sdk/go/stat"
	"github.com/grafana/grafana-foundation-sdk/go/timeseries"
)

// panel is a time series graph or, if instant is set, a stat panel with the latest values.
type panel struct {
	title, description string
	// unit is one of Grafana's, such as "s", "bytes" or "percentunit".
	unit    string
	instant bool
	// threshold, if set, is the value from which a stat is red. A graph draws a line at it.
	threshold float64
	queries   []query
}

type query struct{ legend, expr string }

func (p panel) newBuilder(id, width uint32) cog.Builder[dashboard.Panel] {
	steps := []dashboard.Threshold{{Color: "green"}}
	if p.threshold > 0 {
		steps = append(steps, dashboard.Threshold{Color: "red", Value: &p.threshold})
	}
	thresholds := dashboard.NewThresholdsConfigBuilder().Mode(dashboard.ThresholdsModeAbsolute).Steps(steps)
	if p.instant {
		return stat.NewPanelBuilder().Id(id).Span(width).Height(4).Title(p.title).Description(p.description).
			Datasource(newDatasourceRef()).Targets(p.buildTargets()).Unit(p.unit).Thresholds(thresholds).
			GraphMode(common.BigValueGraphModeNone).ColorMode(common.BigValueColorModeValue).TextMode(p.textMode()).
			ReduceOptions(common.NewReduceDataOptionsBuilder().Calcs([]string{"lastNotNull"}))
	}
	graph := timeseries.NewPanelBuilder().Id(id).Span(width).Height(8).Title(p.title).Description(p.description).
		Datasource(newDatasourceRef()).Targets(p.buildTargets()).Unit(p.unit).Thresholds(thresholds).AxisSoftMin(0).
		Legend(common.NewVizLegendOptionsBuilder().ShowLegend(true).DisplayMode(common.LegendDisplayModeList).Placement(common.LegendPlacementBottom)).
		Tooltip(common.NewVizTooltipOptionsBuilder().Mode(common.TooltipDisplayModeMulti).Sort(common.SortOrderDescending))
	if p.threshold > 0 {
		graph.AxisSoftMax(p.threshold).ThresholdsStyle(common.NewGraphThresholdsStyleConfigBuilder().Mode(common.GraphThresholdsStyleModeDashed))
	}
	return graph
}

// textMode shows a stat's legend if it has one. By default Grafana hides the legend of a single value.
func (p panel) textMode() common.BigValueTextMode {
	if p.queries[0].legend == "" {
		return common.BigValueTextModeValue
	}
	return common.BigValueTextModeValueAndName
}

func (p panel) buildTargets() (buildTargets []cog.Builder[variants.Dataquery]) {
	for i, q := range p.queries {
		target := prometheus.NewDataqueryBuilder().RefId(string(rune('A' + i))).Expr(q.expr).LegendFormat(q.legend).Range()
		if p.instant {
			target.Instant()
		}
		buildTargets = append(buildTargets, target)
	}
	return buildTargets
}

// selectSeries selects a metric of the dashboard's job, with additional label matchers.
func selectSeries(metric string, matchers ...string) string {
	return metric + "{" + strings.Join(append([]string{`job=~"$job"`}, matchers...), ", ") + "}"
}

// sumBy, maxBy and rateBy aggregate over the replicas, and keep the labels in by.
func sumBy(by, expr string) string { return aggregate("sum", by, expr) }

func maxBy(by, expr string) string { return aggregate("max", by, expr) }

func rateBy(by, counter string) string { return sumBy(by, "rate("+counter+"[$__rate_interval])") }

func aggregate(operator, by, expr string) string {
	if by == "" {
		return fmt.Sprintf("%s(%s)", operator, expr)
	}
	return fmt.Sprintf("%s by (%s) (%s)", operator, by, expr)
}

// hourlyIncreaseBy is for counters of rare events, whose rate is zero in most intervals.
func hourlyIncreaseBy(by, counter string) string { return sumBy(by, "increase("+counter+"[1h])") }

// buildPercentileQueries takes histogram buckets that are summed by le.
func buildPercentileQueries(buckets string) []query {
	return []query{{"median", formatQuantile(0.5, buckets)}, {"90%", formatQuantile(0.9, buckets)}, {"99%", formatQuantile(0.99, buckets)}}
}

func formatQuantile(q float64, buckets string) string {
	return fmt.Sprintf("histogram_quantile(%g, %s)", q, buckets)
}

// orZeroSeries adds a zero series labeled (none) while expr is empty, so that the panels of an idle server
// do not show "No data".
func orZeroSeries(expr string) string {
	return expr + ` or on () label_replace(vector(0), "model", "(none)", "", "")`
}
