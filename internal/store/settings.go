package store

import (
	"context"
	"encoding/json"

	"github.com/radialine/radialine/internal/fault"
)

// versionsPerPrune bounds the time for which PruneVersions holds the global lock.
const versionsPerPrune = 64

// Settings is a model's settings document, with the id of its log.
type Settings struct {
	Log      int64
	Document json.RawMessage
}

// SettingsUpdate is a new settings document.
type SettingsUpdate struct {
	Document json.RawMessage
	// Shadow and Canary are the versions that the document names, or 0. They cannot be deleted.
	Shadow, Canary int
}

// UpdateSettings replaces a model's settings by the result of update, which receives the current document.
// update runs under the global lock, and may be called more than once.
func (s *Store) UpdateSettings(ctx context.Context, name string, update func(current json.RawMessage) (SettingsUpdate, error)) error {
	return s.writeSerialized(ctx, func(tx *transaction) error {
		current, err := tx.ensureSettings(name)
		if err != nil {
			return err
		}
		next, err := update(current.Document)
		if err != nil {
			return err
		}
		for _, version := range []int{next.Shadow, next.Canary} {
			if version == 0 {
				continue
			}
			if _, err := tx.resolveRef(Ref{Name: name, Version: version}); err != nil {
				return err
			}
		}
		err = tx.exec(`UPDATE settings SET document = $2, shadow_version = $3, canary_version = $4 WHERE model = $1`,
			name, string(next.Document), next.Shadow, next.Canary)
		if err != nil {
			return err
		}
		return tx.bumpRevision(name)
	})
}

// GetSettings returns a model's settings. If it has never had any, the document is empty and Log is 0.
func (s *Store) GetSettings(ctx context.Context, name string) (settings Settings, err error) {
	err = s.read(ctx, func(db session) error {
		settings, err = db.getSettings(name)
		return err
	})
	return settings, err
}

func (db session) getSettings(name string) (Settings, error) {
	var settings Settings
	err := db.queryRowOr(newModelNotFoundError(name), `SELECT coalesce(log_id, 0), coalesce(document, '{}')
		FROM (SELECT model FROM versions WHERE model = $1 LIMIT 1) existing LEFT JOIN settings USING (model)`,
		[]any{name}, &settings.Log, jsonScanner{&settings.Document})
	return settings, err
}

func (tx *transaction) ensureSettings(name string) (Settings, error) {
	settings, err := tx.getSettings(name)
	if err != nil || settings.Log != 0 {
		return settings, err
	}
	if err := tx.queryRow(`INSERT INTO logs DEFAULT VALUES RETURNING id`, nil, &settings.Log); err != nil {
		return settings, err
	}
	return settings, tx.exec(`INSERT INTO settings (model, log_id) VALUES ($1, $2)`, name, settings.Log)
}

// deleteUnusedSettings deletes the settings of a model that has no version left. That detaches its log, which
// DeleteDetachedLogs then deletes in batches.
func (tx *transaction) deleteUnusedSettings(name string) error {
	return tx.exec(`DELETE FROM settings WHERE model = $1 AND NOT EXISTS (SELECT 1 FROM versions WHERE model = $1)`, name)
}

// ListModelsWithSettings returns the name of every model that has a log.
func (s *Store) ListModelsWithSettings(ctx context.Context) (names []string, err error) {
	err = s.read(ctx, func(db session) error {
		names, err = queryColumn[string](db, `SELECT model FROM settings`)
		return err
	})
	return names, err
}

// checkNotInSettings returns a Conflict fault if a version is its model's shadow or canary.
func (db session) checkNotInSettings(version Version) error {
	var isNamed bool
	err := db.queryRow(`SELECT EXISTS (SELECT 1 FROM settings WHERE model = $1 AND $2 IN (shadow_version, canary_version))`,
		[]any{version.Name, version.Number}, &isNamed)
	if err == nil && isNamed {
		return fault.New(fault.Conflict, "version %d of %q is the shadow or the canary; remove that setting first", version.Number, version.Name)
	}
	return err
}

// PruneVersions deletes the versions of a log's model, other than the newest keepCount, that no alias or setting names.
func (s *Store) PruneVersions(ctx context.Context, log int64, name string, keepCount int) error {
	const prunable = `SELECT blob_id FROM versions v JOIN settings USING (model)
		WHERE model = $1 AND log_id = $2 AND version NOT IN (shadow_version, canary_version)
		AND version NOT IN (SELECT version FROM aliases WHERE model = $1)
		AND version < (SELECT version FROM versions WHERE model = $1 ORDER BY version DESC LIMIT 1 OFFSET $3) LIMIT $4`
	for {
		var blobs []string
		err := s.read(ctx, func(db session) (err error) {
			blobs, err = queryColumn[string](db, prunable, name, log, keepCount-1, 1)
			return err
		})
		if err != nil || len(blobs) == 0 {
			return err
		}
		err = s.writeSerialized(ctx, func(tx *transaction) error {
			if err := tx.exec(`DELETE FROM versions WHERE blob_id IN (`+prunable+`)`, name, log, keepCount-1, versionsPerPrune); err != nil {
				return err
			}
			tx.publishOnCommit(garbageTopic)
			return tx.bumpRevision(name)
		})
		if err != nil {
			return err
		}
	}
}
