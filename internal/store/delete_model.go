package store

import (
	"context"
	"strings"

	"github.com/radialine/radialine/internal/fault"
)

// DeleteModel removes a version that no alias or setting names or, if ref is only a name, the whole model. Jobs and their epoch
// history are retained.
func (s *Store) DeleteModel(ctx context.Context, ref Ref) error {
	return s.writeSerialized(ctx, func(tx *transaction) error {
		remove := tx.deleteVersion
		if ref.isNameOnly() {
			remove = tx.deleteModel
		}
		if err := remove(ref); err != nil {
			return err
		}
		if err := tx.deleteUnusedSettings(ref.Name); err != nil {
			return err
		}
		tx.publishOnCommit(garbageTopic)
		return tx.bumpRevision(ref.Name)
	})
}

func (tx *transaction) deleteVersion(ref Ref) error {
	version, err := tx.resolveRef(ref)
	if err != nil {
		return err
	}
	aliases, err := queryColumn[string](tx.session, `SELECT alias FROM aliases WHERE model = $1 AND version = $2 ORDER BY alias`, ref.Name, version.Number)
	if err != nil {
		return err
	}
	if len(aliases) > 0 {
		return fault.New(fault.Conflict, "version %d of %q has the alias %s; move the alias first, or delete the whole model",
			version.Number, ref.Name, strings.Join(aliases, ", "))
	}
	if err := tx.checkNotInSettings(version); err != nil {
		return err
	}
	return tx.exec(`DELETE FROM versions WHERE blob_id = $1`, version.Blob)
}

// deleteModel also cancels the model's unfinished jobs, which would otherwise recreate it.
func (tx *transaction) deleteModel(ref Ref) error {
	jobs, err := queryColumn[string](tx.session, `SELECT id FROM jobs WHERE model = $1 AND state IN ('queued', 'running')`, ref.Name)
	if err != nil {
		return err
	}
	errNoRows := newModelNotFoundError(ref.Name)
	for _, job := range jobs {
		if err := tx.finishJob(job, Cancelled, "the model was deleted"); err != nil {
			return err
		}
		errNoRows = nil
	}
	if err := tx.exec(`DELETE FROM aliases WHERE model = $1`, ref.Name); err != nil {
		return err
	}
	if err := tx.execOr(errNoRows, `DELETE FROM versions WHERE model = $1`, ref.Name); err != nil {
		return err
	}
	return tx.exec(`UPDATE models SET last_version = 0 WHERE name = $1`, ref.Name)
}
