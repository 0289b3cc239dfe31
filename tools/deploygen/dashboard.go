package main

import (
	"github.com/grafana/grafana-foundation-sdk/go/cog"
	"github.com/grafana/grafana-foundation-sdk/go/common"
	"github.com/grafana/grafana-foundation-sdk/go/dashboard"
)

const (
	gridWidth = 24
	// tag marks the dashboards that link to each other.
	tag = "radialine"
)

// dashboardSpec describes a dashboard. The panels of a row have equal widths.
type dashboardSpec struct {
	name, title string
	// variables follow those that every dashboard has: datasource and job.
	variables []cog.Builder[dashboard.VariableModel]
	rows      [][]panel
}

func (spec dashboardSpec) build() (any, error) {
	//nolint:staticcheck // Only recent releases of Grafana read its successor's format.
	builder := dashboard.NewDashboardBuilder("Radialine: "+spec.title).
		Uid("radialine-"+spec.name).Tags([]string{tag}).Readonly().
		Time("now-1h", "now").Refresh("30s").Tooltip(dashboard.DashboardCursorSyncCrosshair).
		Link(dashboard.NewDashboardLinkBuilder("Radialine").
			Type(dashboard.DashboardLinkTypeDashboards).Tags([]string{tag}).IncludeVars(true).KeepTime(true)).
		WithVariable(dashboard.NewDatasourceVariableBuilder("datasource").Label("Data source").Type("prometheus")).
		WithVariable(newLabelVariable("job", "Job", "radialine_build_info"))
	for _, variable := range spec.variables {
		builder.WithVariable(variable)
	}
	id := uint32(0)
	for _, row := range spec.rows {
		for _, p := range row {
			id++
			builder.WithPanel(p.newBuilder(id, gridWidth/uint32(len(row))))
		}
	}
	return builder.Build()
}

func newDatasourceRef() common.DataSourceRef {
	return common.DataSourceRef{Type: new("prometheus"), Uid: new("${datasource}")}
}

// newLabelVariable returns a dashboard variable that lists the values of label in selector.
func newLabelVariable(label, title, selector string) *dashboard.QueryVariableBuilder {
	return dashboard.NewQueryVariableBuilder(label).Label(title).Datasource(newDatasourceRef()).
		Query(dashboard.StringOrMap{String: new("label_values(" + selector + ", " + label + ")")}).
		Refresh(dashboard.VariableRefreshOnTimeRangeChanged).Sort(dashboard.VariableSortAlphabeticalAsc)
}
