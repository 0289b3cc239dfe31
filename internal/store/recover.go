package store

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"time"
)

const (
	// maxRecoveries stops a job that crashes its worker from crashing every replica in turn.
	maxRecoveries = 2
	// deliveryCheckLimit is the number of queued jobs, oldest first, that one recovery pass looks up
	// in River. A job whose delivery was lost stays queued, so it soon becomes one of the oldest.
	deliveryCheckLimit = 100
)

// Recovery is a running job whose lease expired.
type Recovery struct {
	Job string
	// Failed reports that the job had reached maxRecoveries, and was not requeued.
	Failed bool
}

// RecoverJobs requeues the jobs whose leases have expired. It does nothing for one LeaseDuration
// after an outage, during which no worker could renew. localAttempts are known to be alive and are
// never recovered, although their leases expire too when the machine sleeps or its disk stalls.
func (s *Store) RecoverJobs(ctx context.Context, localAttempts []JobArgs) (recovered []Recovery, err error) {
	if time.Since(time.Unix(0, s.health.upSince.Load())) < LeaseDuration {
		return nil, nil
	}
	const expired = `state IN ('queued', 'running') AND lease_until < ` + now
	var anyExpired bool
	var unclaimed []JobArgs
	startTime := time.Now()
	err = s.read(ctx, func(db session) error {
		unclaimed, err = s.listUnclaimedAttempts(db)
		if err != nil {
			return err
		}
		return db.queryRow(`SELECT EXISTS (SELECT 1 FROM jobs WHERE `+expired+`)`, nil, &anyExpired)
	})
	if err != nil || time.Since(startTime) > probeTimeout {
		// Whatever blocked this query, such as a table lock, has blocked the heartbeats too.
		s.health.upSince.Store(time.Now().UnixNano())
		return nil, err
	}
	if !anyExpired && len(unclaimed) == 0 {
		return nil, nil
	}
	err = s.writeSerialized(ctx, func(tx *transaction) error {
		if err := tx.extendLeases(localAttempts, Running); err != nil {
			return err
		}
		// A replica can crash between a delivery and its claim, so the claim gets a deadline too.
		if err := tx.extendLeases(unclaimed, Queued); err != nil {
			return err
		}
		// The update locks the rows, and skips any whose renewal commits first.
		ids, err := queryColumn[string](tx.session, `UPDATE jobs SET lease_until = NULL WHERE `+expired+` RETURNING id`)
		if err != nil {
			return err
		}
		recovered, err = s.recoverJobs(tx, ids)
		return err
	})
	if err != nil {
		s.health.upSince.Store(time.Now().UnixNano())
		return nil, err
	}
	return recovered, nil
}

// listUnclaimedAttempts returns the queued jobs that River has delivered and that have no deadline yet.
func (s *Store) listUnclaimedAttempts(db session) ([]JobArgs, error) {
	var attempt JobArgs
	var riverID int64
	attempts := map[int64]JobArgs{}
	err := db.forEachRow(`SELECT id, generation, ticket FROM jobs WHERE state = 'queued' AND lease_until IS NULL ORDER BY id LIMIT $1`,
		[]any{deliveryCheckLimit}, []any{&attempt.Job, &attempt.Generation, &riverID},
		func() error { attempts[riverID] = attempt; return nil })
	if err != nil || len(attempts) == 0 {
		return nil, err
	}
	available, err := s.listAvailableRiverJobs(db.ctx, slices.Collect(maps.Keys(attempts)))
	maps.DeleteFunc(attempts, func(id int64, _ JobArgs) bool { return available[id] })
	return slices.Collect(maps.Values(attempts)), err
}

// extendLeases starts a full lease for each of the attempts that is current and in the given state.
func (tx *transaction) extendLeases(attempts []JobArgs, state State) error {
	for _, attempt := range attempts {
		err := tx.exec(`UPDATE jobs SET lease_until = `+now+` + $3 WHERE id = $1 AND generation = $2 AND state = $4`,
			attempt.Job, attempt.Generation, LeaseDuration.Microseconds(), string(state))
		if err != nil {
			return err
		}
	}
	return nil
}

func (s *Store) recoverJobs(tx *transaction, ids []string) ([]Recovery, error) {
	var recovered []Recovery
	for _, id := range ids {
		job, err := tx.getJob(id)
		if err != nil {
			return nil, err
		}
		switch {
		case job.State == Queued:
			err = s.requeueJob(tx, id, 0, retryPriority)
		case job.Recoveries < maxRecoveries:
			err = s.requeueJob(tx, id, 1, retryPriority)
			recovered = append(recovered, Recovery{Job: id})
		default:
			err = tx.finishJob(id, Failed, fmt.Sprintf("the worker running this job died %d times, so it will not be tried again; "+
				"look in the servers' logs for a crash or a lack of memory", maxRecoveries+1))
			recovered = append(recovered, Recovery{Job: id, Failed: true})
		}
		if err != nil {
			return nil, err
		}
	}
	return recovered, nil
}
