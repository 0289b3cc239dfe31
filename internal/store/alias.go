package store

import (
	"context"
	"errors"
	"math"

	"github.com/radialine/radialine/internal/fault"
)

// supersedeJobs stops the unfinished jobs of the model $1 from moving the alias live, for the reason $2.
const supersedeJobs = `UPDATE jobs SET superseded_reason = $2 WHERE model = $1 AND state IN ('queued', 'running')`

// SetAlias points an alias at a version. No job submitted before this call will move that alias.
func (s *Store) SetAlias(ctx context.Context, name, alias string, version int) error {
	if err := errors.Join(CheckName(name), checkAlias(alias)); err != nil {
		return err
	}
	if version < 1 || version > math.MaxInt32 {
		return fault.New(fault.Invalid, `version must be the number of one of the model's versions, as in {"version": 2}`)
	}
	return s.writeSerialized(ctx, func(tx *transaction) error {
		if _, err := tx.resolveRef(Ref{Name: name, Version: version}); err != nil {
			return err
		}
		if err := tx.setAlias(name, alias, version); err != nil {
			return err
		}
		return tx.recordManualChange(name, alias)
	})
}

func (tx *transaction) setAlias(name, alias string, version int) error {
	return tx.exec(`INSERT INTO aliases (model, alias, version) VALUES ($1, $2, $3)
		ON CONFLICT (model, alias) DO UPDATE SET version = excluded.version`, name, alias, version)
}

// DeleteAlias removes an alias, but not the version that it points at.
func (s *Store) DeleteAlias(ctx context.Context, name, alias string) error {
	if err := errors.Join(CheckName(name), checkAlias(alias)); err != nil {
		return err
	}
	return s.writeSerialized(ctx, func(tx *transaction) error {
		if _, err := tx.resolveRef(Ref{Name: name, Alias: alias}); err != nil {
			return err
		}
		if err := tx.exec(`DELETE FROM aliases WHERE model = $1 AND alias = $2`, name, alias); err != nil {
			return err
		}
		return tx.recordManualChange(name, alias)
	})
}

func (tx *transaction) recordManualChange(name, alias string) error {
	if alias == Live {
		if err := tx.exec(supersedeJobs, name, "the alias live was changed manually after this job was submitted"); err != nil {
			return err
		}
	}
	return tx.bumpRevision(name)
}
