package feedback

import (
	"context"
	"encoding/json"
	"errors"
	"slices"
	"time"

	"github.com/radialine/radialine/internal/fault"
	"github.com/radialine/radialine/internal/features"
	"github.com/radialine/radialine/internal/jobs"
	"github.com/radialine/radialine/internal/memory"
	"github.com/radialine/radialine/internal/models"
	"github.com/radialine/radialine/internal/models/learn"
	"github.com/radialine/radialine/internal/promotion"
	"github.com/radialine/radialine/internal/serving"
	"github.com/radialine/radialine/internal/store"
	"github.com/radialine/radialine/internal/table"
)

const (
	learnPollInterval = 250 * time.Millisecond
	// roundTimeout bounds one round, and so the delay after the replica that ran it has crashed.
	roundTimeout = 2 * time.Minute
	// maxRoundRows is the number of new rows above which a round learns from a sample.
	maxRoundRows = 100_000
	// A model that was fitted to the first rows of a new concept has centers, scaling and penalties that suit few
	// rows, and from keeps those. So it is refitted whenever the rows have grown by refitGrowth, up to maxRefitRows.
	refitGrowth, maxRefitRows = 1.5, 50_000
)

// learningState is stored between rounds.
type learningState struct {
	// Cursor is screeningResult.cursor. ScreenedAt is the time of the newest label that has been screened.
	Cursor     int64 `json:"cursor"`
	ScreenedAt int64 `json:"screened_at"`
	// LiveJob trained the version that was live in the last round. Job is the last job that a round submitted.
	LiveJob string  `json:"live_job"`
	Job     string  `json:"job"`
	JobKind jobKind `json:"job_kind"`
	// Reference is that of the last version that was fitted from scratch. An update validates on too few rows to replace it.
	Reference promotion.Reference `json:"reference"`
	// Options fit a model of the live version's kind from scratch.
	Options models.Options `json:"options"`
	// ConceptStart is the cursor before the first row of the last confirmed change, or 0. Of the ConceptRows that
	// have been accepted since, the last new fit had FittedRows.
	ConceptStart int64 `json:"concept_start"`
	ConceptRows  int   `json:"concept_rows"`
	FittedRows   int   `json:"fitted_rows"`
}

// jobKind states how a job learns from its rows.
type jobKind string

const (
	updateJob     jobKind = "update"      // continues the live version
	newConceptJob jobKind = "new_concept" // fits the rows that confirmed a change
	refitJob      jobKind = "refit"       // fits all rows since that change
)

// round is one interval's learning for one model.
type round struct {
	*Service
	deployment *deployment
	state      learningState
	live       *serving.Entry
	memory     *memory.Reservation
}

func (s *Service) runDueRounds(ctx context.Context) (err error) {
	for _, value := range s.deployments.Range {
		if d := value.(*deployment); d.Learn != nil {
			err = errors.Join(err, s.runRound(ctx, d))
		}
	}
	return err
}

// runRound does nothing unless the model's next round is due. After an error, the next round reads the same rows.
func (s *Service) runRound(ctx context.Context, d *deployment) error {
	stored, err := s.Store.ClaimLearning(ctx, d.log, d.Learn.Interval.parse(), roundTimeout)
	if err != nil || stored == nil {
		return err
	}
	roundCtx, cancel := context.WithTimeout(ctx, roundTimeout)
	defer cancel()
	r := &round{Service: s, deployment: d, memory: s.Budget.Open()}
	defer r.memory.Release()
	err = json.Unmarshal(stored, &r.state)
	if err == nil {
		err = r.learnFromLabels(roundCtx)
	}
	if err == nil {
		stored, _ = json.Marshal(r.state) // Its values come from JSON, or are finite.
	}
	if fault.KindOf(err) == fault.Busy {
		err = nil
	}
	return errors.Join(err, s.Store.ReleaseLearning(context.WithoutCancel(ctx), d.log, stored))
}

func (r *round) learnFromLabels(ctx context.Context) error {
	hasLive, err := r.loadLive(ctx)
	if !hasLive {
		return err
	}
	s, err := r.readScreening(ctx, r.state.Cursor, r.state.ScreenedAt)
	if s == nil {
		return err
	}
	result, err := s.screenBatches(ctx, r.state.Reference, r.deployment.Learn.Interval.parse())
	if err != nil {
		return err
	}
	state := &r.state
	for _, record := range s.records {
		state.ScreenedAt = max(state.ScreenedAt, record.LabeledAt)
	}
	state.Cursor, state.ConceptRows = max(state.Cursor, result.cursor), state.ConceptRows+len(result.accepted)
	switch {
	case len(result.accepted) == 0:
		return nil
	case result.isNewConcept:
		state.ConceptStart, state.ConceptRows, state.FittedRows = result.cursor, len(result.accepted), len(result.accepted)
		for _, row := range result.accepted {
			state.ConceptStart = min(state.ConceptStart, s.records[row].LabeledAt-1)
		}
		return r.submitJob(ctx, newConceptJob, s.table.TakeRows(result.accepted))
	case state.ConceptStart > 0 && state.FittedRows < maxRefitRows && float64(state.ConceptRows) >= refitGrowth*float64(state.FittedRows):
		return r.refit(ctx)
	}
	return r.submitJob(ctx, updateJob, s.table.TakeRows(result.accepted))
}

// loadLive loads the live version, and updates the state if that has changed.
func (r *round) loadLive(ctx context.Context) (hasLive bool, err error) {
	name, state := r.deployment.name, &r.state
	stored, err := r.Store.GetModel(ctx, store.Ref{Name: name, Alias: store.Live}.String())
	if fault.KindOf(err) == fault.NotFound {
		return false, nil
	}
	if err == nil {
		r.live, err = r.loadVersion(ctx, name, stored.Version)
	}
	if err != nil {
		return false, err
	}
	isOwn, isUnchanged := stored.Job == state.Job, stored.Job == state.LiveJob
	if !isOwn && (!isUnchanged || state.JobKind == newConceptJob) {
		state.ConceptStart = 0
	}
	if !isUnchanged && (!isOwn || state.JobKind != updateJob) {
		state.Reference, err = promotion.NewReference(r.live.Model)
	}
	if err == nil && !isUnchanged && !isOwn {
		state.ScreenedAt = 0
		state.Options, err = r.getFitOptions(ctx, stored.Job)
	}
	state.LiveJob = stored.Job
	return err == nil, err
}

// getFitOptions returns those options of the live version's job that also apply to a table of its features and targets.
func (r *round) getFitOptions(ctx context.Context, job string) (models.Options, error) {
	submitted, err := r.Queue.GetOptions(ctx, job)
	if err != nil {
		return models.Options{}, err
	}
	options := submitted.ForModelColumns(r.live.Model)
	if submitted.From != "" {
		options.Params = nil
	}
	return options, nil
}

// readScreening reads and predicts the rows that were labeled after cursor. It returns nil if none was labeled after screenedAt.
func (r *round) readScreening(ctx context.Context, cursor, screenedAt int64) (*screening, error) {
	labeled, err := r.readLabeled(ctx, r.deployment.log, store.LabelFilter{After: cursor, SampleSize: r.getRoundRows(), HasInputs: true}, r.memory.Grow)
	if err != nil || !slices.ContainsFunc(labeled.records, func(record store.LabeledRecord) bool { return record.LabeledAt > screenedAt }) {
		return nil, err
	}
	current := newSchema(r.live)
	t, records, err := labeled.buildTable(current)
	if err != nil || t.Rows == 0 {
		return nil, err
	}
	// A version cannot gain a class without review.
	if current.Target.Labels != nil {
		var known []int
		for row, class := range current.Target.ReadOutcomes(t.Columns[len(current.Fields):], features.Rows{Count: t.Rows}).Classes {
			if class >= 0 {
				known = append(known, row)
			}
		}
		if len(known) == 0 {
			return nil, nil
		}
		t, records = t.TakeRows(known), table.Gather(records, known)
		t.Columns[len(current.Fields)].Field = current.Target.Fields[0]
	}
	if err := r.memory.Grow(3 * r.live.Model.PredictionBytes(t.Rows)); err != nil {
		return nil, err
	}
	set, _, err := getTabular(r.live).PredictLabeled(ctx, t)
	if err != nil {
		return nil, err
	}
	return &screening{table: t, records: records, live: set, fitProbe: r.fitProbe}, nil
}

// getRoundRows returns the sample size at which a round takes about a quarter of the memory budget.
func (r *round) getRoundRows() int {
	const bytesPerCell = 48
	rowBytes := bytesPerRecord + bytesPerCell*int64(len(r.live.Model.Fields())) + 3*r.live.Model.PredictionBytes(1)
	return int(min(maxRoundRows, r.Budget.Size()/4/rowBytes+1))
}

func (r *round) fitProbe(ctx context.Context, t *table.Table) (*models.Model, error) {
	var probe *models.Model
	plan, err := r.Queue.Plan(ctx, jobs.Request{Model: r.deployment.name, Options: r.state.Options, Table: t})
	if err == nil {
		reservation := r.Budget.Open()
		defer reservation.Release()
		err = reservation.Grow(plan.Memory)
	}
	if err == nil {
		probe, _, err = plan.Train(ctx, learn.Observer{})
	}
	if fault.KindOf(err) == fault.Unprocessable { // such as a constant target
		return nil, nil
	}
	return probe, err
}

// refit submits the rows since the last change of concept. It screens them again, which leaves out the same
// corrupted batches as before.
func (r *round) refit(ctx context.Context) error {
	r.memory.Release()
	s, err := r.readScreening(ctx, r.state.ConceptStart, 0)
	if s == nil {
		return err
	}
	batches, _ := splitBatches(s.records, r.deployment.Learn.Interval.parse())
	batches = slices.DeleteFunc(batches, func(b batch) bool { return r.state.Reference.IsContradictedBy(s.live.Take(b)) })
	rows := slices.DeleteFunc(slices.Concat(batches...), func(row int) bool { return s.records[row].LabeledAt > r.state.Cursor })
	slices.Sort(rows)
	r.state.FittedRows = r.state.ConceptRows
	return r.submitJob(ctx, refitJob, s.table.TakeRows(rows))
}

// submitJob skips rows that no job can be planned for, since every later round would fail on them too.
func (r *round) submitJob(ctx context.Context, kind jobKind, t *table.Table) error {
	request := jobs.Request{
		Model: r.deployment.name, Options: r.state.Options, Table: t, Memory: r.memory.Split(t.Bytes()), IsConfirmedChange: kind == newConceptJob,
	}
	if kind == updateJob {
		request.From = store.Ref{Name: r.live.Name, Version: r.live.Version}.String()
		request.Options = models.Options{Target: r.state.Options.Target, Task: r.state.Options.Task}
		if forgetting := r.deployment.Learn.Forgetting; forgetting != nil && hasForgetting(r.state.Options.Algorithm) {
			request.Options.Params = map[string]any{"forgetting": *forgetting}
		}
	}
	job, err := r.Queue.Submit(ctx, request)
	if kind := fault.KindOf(err); err != nil && (kind == fault.Unprocessable || kind == fault.Invalid || kind == fault.TooLarge) {
		// The error's text may quote the rows.
		r.Log.Warn("skipping labeled rows that cannot be trained on; POST /train with the feedback dataset shows the cause", "model", r.live.Name, "rows", t.Rows)
		return nil
	}
	if err != nil {
		return err
	}
	r.Log.Info("learning from feedback", "model", r.live.Name, "job", job.ID, "kind", string(kind), "rows", t.Rows)
	r.state.Job, r.state.JobKind = job.ID, kind
	return nil
}

func hasForgetting(algorithm string) bool {
	return slices.ContainsFunc(models.Algorithms(), func(a learn.Description) bool {
		return a.Name == algorithm && slices.ContainsFunc(a.Params, func(p learn.ParamSpec) bool { return p.Name == "forgetting" })
	})
}
