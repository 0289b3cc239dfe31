package feedback

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"time"

	"github.com/radialine/radialine/internal/features"
	"github.com/radialine/radialine/internal/models/eval"
	"github.com/radialine/radialine/internal/serving"
	"github.com/radialine/radialine/internal/store"
	"github.com/radialine/radialine/internal/store/logformat"
)

const (
	// DefaultWindow is the window of a request that gives none.
	DefaultWindow = 7 * 24 * time.Hour
	// maxSampleSize trades the time of a report against sampling error, which is about 0.001 in an accuracy.
	maxSampleSize = 200_000
	// maxReportedVersions bounds the versions without a role in a report. The setting learn can add one a minute.
	maxReportedVersions = 100
	// inactiveRole is the role of a version that is not live, the canary or the shadow.
	inactiveRole = "inactive"
)

// Performance is a model's metrics on its labeled predictions.
type Performance struct {
	Model  string `json:"model"`
	Window string `json:"window"`
	// Versions is ordered from the newest. Days is ordered from the oldest.
	Versions []VersionPerformance `json:"versions"`
	Days     []DayPerformance     `json:"days"`
}

// VersionPerformance is one version's metrics. Role is the version's role now.
type VersionPerformance struct {
	Version int           `json:"version"`
	Role    string        `json:"role"`
	Metrics *eval.Metrics `json:"metrics"`
	// Validation and Comparison are nil within a day.
	Validation *eval.Metrics `json:"validation,omitempty"`
	Comparison *Comparison   `json:"comparison,omitempty"`
}

// Comparison scores a shadow or a canary, and the live version, on the rows that both have predicted.
type Comparison struct {
	Metrics     *eval.Metrics `json:"metrics"`
	LiveVersion int           `json:"live_version"`
	LiveMetrics *eval.Metrics `json:"live_metrics"`
}

// DayPerformance covers the rows that were predicted on one day, in UTC.
type DayPerformance struct {
	Day      string               `json:"day"`
	Versions []VersionPerformance `json:"versions"`
}

// evaluator computes metrics from labeled records.
type evaluator struct {
	labeledRecords
	// live is the live version, or 0. roles holds the role of each version that has one.
	live  int64
	roles map[int64]string
	// err is the first decoding error.
	err error
}

// recordsByVersion holds pointers into labeledRecords.records.
type recordsByVersion map[int64][]*store.LabeledRecord

// GetPerformance reports on the rows that were labeled within window.
func (s *Service) GetPerformance(ctx context.Context, name string, window time.Duration, reserve func(bytes int64) error) (*Performance, error) {
	s.logError(ctx, "writing the prediction log", s.Flush(ctx))
	e, err := s.newEvaluator(ctx, name, window, reserve)
	if err != nil {
		return nil, err
	}
	byVersion := e.groupByVersion()
	performance := &Performance{Model: name, Window: window.String(), Versions: e.evaluateVersions(byVersion), Days: []DayPerformance{}}
	for i := range performance.Versions {
		p := &performance.Versions[i]
		version := int64(p.Version)
		p.Validation = e.schemas[version].Validation
		if e.roles[version] != "" && version != e.live {
			p.Comparison = e.compareWithLive(version, byVersion[version])
		}
	}
	const microsPerDay = int64(24 * time.Hour / time.Microsecond)
	byDay := map[int64]recordsByVersion{}
	for version, records := range byVersion {
		for _, r := range records {
			day := r.Time / microsPerDay
			if byDay[day] == nil {
				byDay[day] = recordsByVersion{}
			}
			byDay[day][version] = append(byDay[day][version], r)
		}
	}
	for _, day := range slices.Sorted(maps.Keys(byDay)) {
		date := time.UnixMicro(day * microsPerDay).UTC().Format(time.DateOnly)
		performance.Days = append(performance.Days, DayPerformance{Day: date, Versions: e.evaluateVersions(byDay[day])})
	}
	return performance, e.err
}

func (s *Service) newEvaluator(ctx context.Context, name string, window time.Duration, reserve func(bytes int64) error) (*evaluator, error) {
	entry, isLive, err := s.loadCurrentVersion(ctx, name)
	if err != nil {
		return nil, err
	}
	d, err := s.readDeployment(ctx, name)
	if err != nil {
		return nil, err
	}
	// A version that has several roles is reported under the last of them here.
	shadow, canary := d.getVersions()
	e := &evaluator{roles: map[int64]string{}}
	e.roles[int64(shadow)], e.roles[int64(canary)] = serving.Shadow.String(), serving.Canary.String()
	if isLive {
		e.live, e.roles[int64(entry.Version)] = int64(entry.Version), serving.Live.String()
	}
	// The sample takes at most about a quarter of the memory budget.
	sampleSize := min(maxSampleSize, s.Budget.Size()/4/(bytesPerRecord+2*entry.Model.PredictionBytes(1))+1)
	e.labeledRecords, err = s.readLabeled(ctx, d.log, store.LabelFilter{Window: window, SampleSize: int(sampleSize)}, reserve)
	// A fixed order makes the sums, and so the metrics, equal on every replica.
	slices.SortFunc(e.records, func(a, b store.LabeledRecord) int {
		return cmp.Or(cmp.Compare(a.Key, b.Key), cmp.Compare(a.Kind, b.Kind))
	})
	return e, err
}

// groupByVersion returns the primary records of the versions to report.
func (e *evaluator) groupByVersion() recordsByVersion {
	byVersion := recordsByVersion{}
	for i := range e.records {
		if r := &e.records[i]; r.Kind == logformat.Primary {
			byVersion[r.Version] = append(byVersion[r.Version], r)
		}
	}
	versions := slices.Sorted(maps.Keys(byVersion))
	for _, version := range versions[:max(0, len(versions)-maxReportedVersions)] {
		if e.roles[version] == "" {
			delete(byVersion, version)
		}
	}
	return byVersion
}

func (e *evaluator) evaluateVersions(byVersion recordsByVersion) []VersionPerformance {
	results := []VersionPerformance{}
	for _, version := range slices.Backward(slices.Sorted(maps.Keys(byVersion))) {
		result := VersionPerformance{Version: int(version), Role: cmp.Or(e.roles[version], inactiveRole), Metrics: e.evaluate(version, byVersion[version])}
		if result.Metrics != nil {
			results = append(results, result)
		}
	}
	return results
}

// evaluate returns nil if no record has a label for the version's target.
func (e *evaluator) evaluate(version int64, records []*store.LabeledRecord) *eval.Metrics {
	if len(records) == 0 {
		return nil
	}
	schema := e.schemas[version]
	set, labels := eval.Set{Baseline: schema.Baseline}, newTableBuilder(schema.Target.Fields)
	for _, r := range records {
		if labels.addLabel(r.Label) {
			e.err = cmp.Or(e.err, schema.addOutputs(&set.Predicted, r.Outputs))
		}
	}
	targets := labels.build()
	if targets.Rows == 0 || e.err != nil {
		return nil
	}
	set.Actual = schema.Target.ReadOutcomes(targets.Columns, features.Rows{Count: targets.Rows})
	metrics := set.ComputeMetrics(schema.Target)
	metrics.Sampled = e.isSampled
	return metrics
}

// compareWithLive returns nil if the live version has predicted none of the records' rows.
func (e *evaluator) compareWithLive(version int64, records []*store.LabeledRecord) *Comparison {
	liveByKey := map[int64]*store.LabeledRecord{}
	for i := range e.records {
		if r := &e.records[i]; r.Version == e.live {
			liveByKey[r.Key] = r
		}
	}
	var versionRecords, live []*store.LabeledRecord
	for _, r := range records {
		if paired := liveByKey[r.Key]; paired != nil {
			versionRecords = append(versionRecords, r)
			live = append(live, paired)
		}
	}
	comparison := &Comparison{Metrics: e.evaluate(version, versionRecords), LiveVersion: int(e.live), LiveMetrics: e.evaluate(e.live, live)}
	if comparison.Metrics == nil || comparison.LiveMetrics == nil {
		return nil
	}
	return comparison
}
