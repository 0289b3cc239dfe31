package store

import (
	"context"
	"encoding/json"
	"errors"
	"slices"
)

// Model describes one version, and the model that it belongs to.
type Model struct {
	Name      string
	Version   int
	Versions  []int
	Aliases   map[string]int
	Job       string
	CreatedAt Time
	// Report is Result.Report.
	Report json.RawMessage
}

// GetModel describes the version that reference resolves to. If the model has no live version, its name alone
// resolves to the latest.
func (s *Store) GetModel(ctx context.Context, reference string) (*Model, error) {
	ref, err := ParseRef(reference)
	if err != nil {
		return nil, err
	}
	m := &Model{Name: ref.Name}
	if err := s.read(ctx, func(db session) error { return db.loadModel(m, ref) }); err != nil {
		return nil, err
	}
	return m, nil
}

func (db session) loadModel(m *Model, ref Ref) error {
	versions, err := queryColumn[int](db, `SELECT version FROM versions WHERE model = $1 ORDER BY version`, ref.Name)
	aliases, aliasErr := db.listAliases(ref.Name, ref.Name)
	if err := errors.Join(err, aliasErr); err != nil {
		return err
	}
	m.Versions, m.Aliases = versions, aliases.getOrCreate(ref.Name)
	if ref.isNameOnly() && m.Aliases[Live] == 0 && len(versions) > 0 {
		ref.Version = slices.Max(versions)
	}
	version, err := db.resolveRef(ref)
	if err != nil {
		return err
	}
	return db.queryRowOr(newModelNotFoundError(ref.Name), `SELECT version, job_id, created_at, report FROM versions WHERE blob_id = $1`,
		[]any{version.Blob}, &m.Version, &m.Job, &m.CreatedAt, jsonScanner{&m.Report})
}

// ModelSummary describes a model by its live version or, if it has none, its newest.
type ModelSummary struct {
	Name      string
	Version   int
	Aliases   map[string]int
	Algorithm string
	Task      string
	Metrics   json.RawMessage
	CreatedAt Time
}

// ListModels lists the models by name.
func (s *Store) ListModels(ctx context.Context, page Page) (models []*ModelSummary, next string, err error) {
	if err := page.validateCursor(func(name string) bool { return CheckName(name) == nil }); err != nil {
		return nil, "", err
	}
	err = s.read(ctx, func(db session) error {
		models, err = db.listModelSummaries(page)
		if err != nil || len(models) == 0 {
			return err
		}
		aliases, err := db.listAliases(models[0].Name, models[len(models)-1].Name)
		for _, m := range models {
			m.Aliases = aliases.getOrCreate(m.Name)
		}
		return err
	})
	models, next = splitPage(page, models, func(m *ModelSummary) string { return m.Name })
	return models, next, err
}

func (db session) listModelSummaries(page Page) ([]*ModelSummary, error) {
	var m ModelSummary
	var job Summary
	models := []*ModelSummary{}
	err := db.forEachRow(`SELECT v.model, v.version, v.created_at, (SELECT summary FROM jobs WHERE id = v.job_id)
		FROM (SELECT model, max(version) AS newest FROM versions WHERE model > $1 GROUP BY model ORDER BY model LIMIT $2) page
		LEFT JOIN aliases a ON a.model = page.model AND a.alias = $3
		JOIN versions v ON v.model = page.model AND v.version = coalesce(a.version, page.newest)
		ORDER BY v.model`,
		[]any{page.Cursor, page.getLimit() + 1, Live}, []any{&m.Name, &m.Version, &m.CreatedAt, jsonScanner{&job}},
		func() error {
			m.Algorithm, m.Task, m.Metrics = job.Algorithm, job.Task, job.Metrics
			models = append(models, new(m))
			job = Summary{}
			return page.reserveItem(len(m.Metrics))
		})
	return models, err
}

// aliasesByModel maps a model name and an alias to a version number.
type aliasesByModel map[string]map[string]int

func (a aliasesByModel) getOrCreate(name string) map[string]int {
	if a[name] == nil {
		a[name] = map[string]int{}
	}
	return a[name]
}

// listAliases returns the aliases of the models whose names are in [first, last].
func (db session) listAliases(first, last string) (aliasesByModel, error) {
	var name, alias string
	var version int
	set := aliasesByModel{}
	return set, db.forEachRow(`SELECT model, alias, version FROM aliases WHERE model BETWEEN $1 AND $2`,
		[]any{first, last}, []any{&name, &alias, &version},
		func() error { set.getOrCreate(name)[alias] = version; return nil })
}

// ModelStatus holds the fields of a model that monitoring exports.
type ModelStatus struct {
	Name string
	// Live is the live version, or 0. LiveJob is the id of the job that trained it.
	Live    int
	LiveJob string
	// Trained is the creation time of the latest version.
	Trained Time
}

// ListModelStatuses returns the latest most recently trained models and those in extraNames, with the total model
// count.
func (s *Store) ListModelStatuses(ctx context.Context, latest int, extraNames map[string]bool) (statuses []ModelStatus, count int, err error) {
	var m ModelStatus
	err = s.read(ctx, func(db session) error {
		statuses, count = nil, 0
		return db.forEachRow(`SELECT newest.model, newest.trained, coalesce(v.version, 0), coalesce(v.job_id, '')
			FROM (SELECT model, max(created_at) AS trained FROM versions GROUP BY model) newest
			LEFT JOIN aliases a ON a.model = newest.model AND a.alias = $1
			LEFT JOIN versions v ON v.model = a.model AND v.version = a.version
			ORDER BY newest.trained DESC, newest.model`,
			[]any{Live}, []any{&m.Name, &m.Trained, &m.Live, &m.LiveJob},
			func() error {
				count++
				if count <= latest || extraNames[m.Name] {
					statuses = append(statuses, m)
				}
				return nil
			})
	})
	return statuses, count, err
}
