package store

import (
	"context"
)

// bumpRevision records a change to a model. The caller holds the global lock, so revisions commit in order.
func (tx *transaction) bumpRevision(name string) error {
	tx.publishOnCommit(modelsTopic)
	return tx.exec(`UPDATE models SET revision = (SELECT max(revision) + 1 FROM models) WHERE name = $1`, name)
}

// RevisionCursor is a position in the sequence of model changes. From the zero value, every model counts as
// changed.
type RevisionCursor struct {
	initialized          bool
	revision, reconnects int64
}

// Changes lists the models that have changed since a RevisionCursor.
type Changes struct {
	Names []string
	// All reports that any model may have changed, as after a failover or a restore.
	All    bool
	Cursor RevisionCursor
}

// ListChangesSince returns the changes since cursor, with the cursor for the next call.
func (s *Store) ListChangesSince(ctx context.Context, cursor RevisionCursor) (changes Changes, err error) {
	changes.Cursor = RevisionCursor{initialized: true, reconnects: s.health.reconnects.Load()}
	err = s.read(ctx, func(db session) error {
		err = db.queryRow(`SELECT coalesce(max(revision), 0) FROM models`, nil, &changes.Cursor.revision)
		if err != nil || changes.Cursor == cursor {
			return err
		}
		changes.All = !cursor.initialized || changes.Cursor.reconnects != cursor.reconnects || changes.Cursor.revision < cursor.revision
		if !changes.All {
			changes.Names, err = queryColumn[string](db, `SELECT name FROM models WHERE revision > $1`, cursor.revision)
		}
		return err
	})
	return changes, err
}
