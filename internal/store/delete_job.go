package store

import (
	"context"
	"time"

	"github.com/radialine/radialine/internal/fault"
)

// jobsPerDelete bounds the time for which DeleteExpiredJobs holds the global lock.
const jobsPerDelete = 16

// DeleteJob removes a finished job that no version refers to, with its epochs and its idempotency
// key. Sweep then deletes its trace and its upload.
func (s *Store) DeleteJob(ctx context.Context, id string) error {
	return s.writeSerialized(ctx, func(tx *transaction) error {
		job, err := tx.getJob(id)
		if err != nil {
			return err
		}
		if !job.State.Finished() {
			return fault.New(fault.Conflict, "job %s is %s; cancel it first, or wait until it has finished", id, job.State)
		}
		hasVersion, err := tx.hasVersion(id)
		if err != nil {
			return err
		}
		if hasVersion {
			return fault.New(fault.Conflict, "job %s trained version %d of %q; delete that version first", id, *job.Version, job.Model)
		}
		tx.publishOnCommit(garbageTopic)
		return tx.deleteJob(id)
	})
}

// DeleteExpiredJobs removes the jobs that finished more than retention ago and that no version refers to.
func (s *Store) DeleteExpiredJobs(ctx context.Context, retention time.Duration) error {
	for cursor := ""; ; {
		var ids []string
		// Such a job cannot gain a version, so the scan needs no lock.
		err := s.read(ctx, func(db session) (err error) {
			ids, err = queryColumn[string](db, `SELECT id FROM jobs WHERE id > $1 AND finished_at < `+now+` - $2
				AND NOT EXISTS (SELECT 1 FROM versions WHERE job_id = jobs.id) ORDER BY id LIMIT $3`,
				cursor, retention.Microseconds(), jobsPerDelete)
			return err
		})
		if err != nil || len(ids) == 0 {
			return err
		}
		err = s.writeSerialized(ctx, func(tx *transaction) error {
			for _, id := range ids {
				if err := tx.deleteJob(id); err != nil {
					return err
				}
			}
			return nil
		})
		if err != nil {
			return err
		}
		cursor = ids[len(ids)-1]
	}
}

func (tx *transaction) deleteJob(id string) error {
	if err := tx.exec(`DELETE FROM epochs WHERE job_id = $1`, id); err != nil {
		return err
	}
	return tx.exec(`DELETE FROM jobs WHERE id = $1`, id)
}

// hasVersion reports whether a job produced a version that still exists.
func (db session) hasVersion(job string) (exists bool, err error) {
	err = db.queryRow(`SELECT EXISTS (SELECT 1 FROM versions WHERE job_id = $1)`, []any{job}, &exists)
	return exists, err
}
