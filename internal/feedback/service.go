// Package feedback implements what follows deployment: per-model settings, the prediction log, labels, live
// performance, shadow and canary versions, and learning from labels.
package feedback

import (
	"context"
	"encoding/json"
	"errors"
	"log/slog"
	"sync"
	"sync/atomic"
	"time"

	"github.com/radialine/radialine/internal/fault"
	"github.com/radialine/radialine/internal/jobs"
	"github.com/radialine/radialine/internal/memory"
	"github.com/radialine/radialine/internal/serving"
	"github.com/radialine/radialine/internal/store"
)

// settingsPollInterval bounds the staleness of settings if notifications are lost, as behind a connection pooler.
const settingsPollInterval = 400 * time.Millisecond

// Service is one replica's part of the feedback loop. It is safe for concurrent use, and its exported fields must
// not change once it is in use.
type Service struct {
	Store     *store.Store
	Cache     *serving.Cache
	Predictor *serving.Predictor
	Queue     *jobs.Queue
	Budget    *memory.Budget
	Log       *slog.Logger
	// BufferBytes bounds the logged rows that have not been stored yet.
	BufferBytes int64
	// CanTrain is set on a replica that has workers. Only such a replica runs the setting learn.
	CanTrain bool

	// deployments maps the name of each model that has a log to its *deployment.
	deployments sync.Map
	// refreshMu keeps a stale query result from overwriting a newer one. It also guards cursor.
	refreshMu sync.Mutex
	cursor    store.RevisionCursor

	buffer logBuffer
	scores scoreCache
}

// deployment is a model's settings at one revision of the model.
type deployment struct {
	Settings
	name string
	log  int64
	// shadow and canary are nil if they are off or cannot be loaded.
	shadow, canary *serving.Entry

	liveRoute atomic.Pointer[Route]
	// Only the maintenance loop uses these.
	isPruned  bool
	expiredAt time.Time
}

func (s *Service) findDeployment(name string) *deployment {
	value, _ := s.deployments.Load(name)
	d, _ := value.(*deployment)
	return d
}

// Run follows the settings, writes the log, expires it and learns from labels, until ctx ends.
func (s *Service) Run(ctx context.Context) {
	modelsChanged, stopModels := s.Store.WatchModels()
	defer stopModels()
	deleted, stopGarbage := s.Store.WatchGarbage()
	defer stopGarbage()
	var loops sync.WaitGroup
	startLoop := func(operation string, interval time.Duration, signal <-chan struct{}, run func(context.Context) error) {
		loops.Go(func() {
			ticker := time.NewTicker(interval)
			defer ticker.Stop()
			for ctx.Err() == nil {
				s.logError(ctx, operation, run(ctx))
				select {
				case <-ctx.Done():
				case <-signal:
				case <-ticker.C:
				}
			}
		})
	}
	startLoop("reading settings", settingsPollInterval, modelsChanged, s.Refresh)
	startLoop("writing the prediction log", flushInterval, nil, s.Flush)
	startLoop("deleting expired rows and versions", minExpiryInterval, nil, s.deleteExpired)
	startLoop("deleting the logs of deleted models", maxExpiryInterval, deleted, s.Store.DeleteDetachedLogs)
	if s.CanTrain {
		startLoop("learning from feedback", learnPollInterval, nil, s.runDueRounds)
	}
	loops.Wait()
}

// logError logs err unless it is an outage, which the store logs once.
func (s *Service) logError(ctx context.Context, operation string, err error) {
	if err != nil && ctx.Err() == nil && fault.KindOf(err) != fault.Unavailable {
		s.Log.Error(operation, "error", err)
	}
}

// Refresh loads the settings of the models that have changed. During a database outage they stay as they are.
func (s *Service) Refresh(ctx context.Context) error {
	s.refreshMu.Lock()
	defer s.refreshMu.Unlock()
	changes, err := s.Store.ListChangesSince(ctx, s.cursor)
	if err != nil {
		return err
	}
	if changes.All {
		changes.Names, err = s.Store.ListModelsWithSettings(ctx)
		for name := range s.deployments.Range {
			changes.Names = append(changes.Names, name.(string))
		}
	}
	for i := 0; i < len(changes.Names) && err == nil; i++ {
		err = s.loadDeployment(ctx, changes.Names[i])
	}
	if err == nil {
		s.cursor = changes.Cursor
	}
	return err
}

func (s *Service) loadDeployment(ctx context.Context, name string) error {
	d, err := s.readDeployment(ctx, name)
	if fault.KindOf(err) == fault.NotFound || err == nil && d.log == 0 {
		s.deployments.Delete(name)
		return nil
	}
	if err == nil {
		s.deployments.Store(name, d)
	}
	return err
}

// readDeployment returns a model's current settings from the database, and loads the versions that they name.
func (s *Service) readDeployment(ctx context.Context, name string) (*deployment, error) {
	stored, err := s.Store.GetSettings(ctx, name)
	if err != nil {
		return nil, err
	}
	d := &deployment{name: name, log: stored.Log}
	if err := json.Unmarshal(stored.Document, &d.Settings); err != nil {
		return nil, err
	}
	shadow, canary := d.getVersions()
	var shadowErr, canaryErr error
	d.shadow, shadowErr = s.loadVersion(ctx, name, shadow)
	d.canary, canaryErr = s.loadVersion(ctx, name, canary)
	err = errors.Join(shadowErr, canaryErr)
	if fault.KindOf(err) == fault.Unavailable || ctx.Err() != nil {
		return nil, errors.Join(err, ctx.Err())
	}
	s.logError(ctx, "loading a shadow or canary version", err)
	return d, nil
}

// loadVersion returns nil for version 0.
func (s *Service) loadVersion(ctx context.Context, name string, version int) (*serving.Entry, error) {
	if version == 0 {
		return nil, nil
	}
	return s.Cache.Get(ctx, store.Ref{Name: name, Version: version}.String())
}

// loadCurrentVersion returns a model's live version or, if it has none, its newest. It must be a tabular model.
func (s *Service) loadCurrentVersion(ctx context.Context, name string) (entry *serving.Entry, isLive bool, err error) {
	if err := store.CheckName(name); err != nil {
		return nil, false, err
	}
	entry, err = s.Cache.Get(ctx, name)
	isLive = err == nil
	if fault.KindOf(err) == fault.NotFound {
		var newest *store.Model
		newest, err = s.Store.GetModel(ctx, name)
		if err == nil {
			entry, err = s.loadVersion(ctx, name, newest.Version)
		}
	}
	if err != nil {
		return nil, false, err
	}
	if _, err := entry.Model.Tabular(); err != nil {
		return nil, false, fault.New(fault.Unprocessable, "%q is a forecast model; the log, feedback, shadow, canary and learn are for classification and regression", name)
	}
	return entry, isLive, nil
}

// GetSettings returns a model's settings.
func (s *Service) GetSettings(ctx context.Context, name string) (settings Settings, err error) {
	if err := store.CheckName(name); err != nil {
		return settings, err
	}
	stored, err := s.Store.GetSettings(ctx, name)
	if err == nil {
		err = json.Unmarshal(stored.Document, &settings)
	}
	return settings, err
}

// PatchSettings applies a JSON merge patch to a model's settings. On return, this replica follows them.
func (s *Service) PatchSettings(ctx context.Context, name string, patch []byte) (Settings, error) {
	settings, err := s.GetSettings(ctx, name)
	if err != nil {
		return settings, err
	}
	if err := settings.applyPatch(patch); err != nil {
		return settings, err
	}
	if err := s.checkAgainstVersions(ctx, name, &settings); err != nil {
		return settings, err
	}
	// The patch is applied again under the lock, so that concurrent patches of different members both take effect.
	err = s.Store.UpdateSettings(ctx, name, func(current json.RawMessage) (update store.SettingsUpdate, err error) {
		settings = Settings{}
		if err := json.Unmarshal(current, &settings); err != nil {
			return update, err
		}
		if err := settings.applyPatch(patch); err != nil {
			return update, err
		}
		update.Shadow, update.Canary = settings.getVersions()
		update.Document, err = json.Marshal(settings)
		return update, err
	})
	if err != nil {
		return settings, err
	}
	return settings, s.Refresh(ctx)
}

// checkAgainstVersions rejects settings that the model's versions cannot serve.
func (s *Service) checkAgainstVersions(ctx context.Context, name string, settings *Settings) error {
	if *settings == (Settings{KeepVersions: settings.KeepVersions}) {
		return nil
	}
	current, _, err := s.loadCurrentVersion(ctx, name)
	if err != nil {
		return err
	}
	if findTarget(current, settings.getIDColumn()) >= 0 {
		return fault.New(fault.Unprocessable, "log.id_column cannot be %.80q, which is the model's target", settings.getIDColumn())
	}
	shadow, canary := settings.getVersions()
	for _, version := range []int{shadow, canary} {
		entry, err := s.loadVersion(ctx, name, version)
		if err != nil {
			return err
		}
		if entry != nil && !haveSameTarget(entry, current) {
			return fault.New(fault.Unprocessable, "version %d cannot be the shadow or the canary: its task or target differs from that of version %d", version, current.Version)
		}
	}
	return nil
}
