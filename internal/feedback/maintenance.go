package feedback

import (
	"context"
	"errors"
	"time"
)

// A log is expired every tenth of its retention, within these bounds.
const minExpiryInterval, maxExpiryInterval = time.Second, time.Minute

// deleteExpired applies the settings keep_versions and log.retention.
func (s *Service) deleteExpired(ctx context.Context) (err error) {
	for _, value := range s.deployments.Range {
		d := value.(*deployment)
		err = errors.Join(err, s.pruneVersions(ctx, d), s.expireLog(ctx, d))
	}
	return err
}

// pruneVersions runs once for each revision of the model.
func (s *Service) pruneVersions(ctx context.Context, d *deployment) error {
	if d.KeepVersions == nil || d.isPruned {
		return nil
	}
	err := s.Store.PruneVersions(ctx, d.log, d.name, *d.KeepVersions)
	d.isPruned = err == nil
	return err
}

func (s *Service) expireLog(ctx context.Context, d *deployment) error {
	if d.Log == nil || d.Log.Retention == "" || time.Since(d.expiredAt) < min(d.Log.Retention.parse()/10, maxExpiryInterval) {
		return nil
	}
	d.expiredAt = time.Now()
	return s.Store.ExpireLog(ctx, d.log, d.Log.Retention.parse())
}
