// Package app builds and runs the server from its flags. It modifies no process-wide state, so tests run it in the
// same way as main.
package app

import (
	"context"
	"errors"
	"log/slog"
	"net"
	"net/http"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/radialine/radialine/api"
	"github.com/radialine/radialine/internal/feedback"
	"github.com/radialine/radialine/internal/jobs"
	"github.com/radialine/radialine/internal/memory"
	"github.com/radialine/radialine/internal/metrics"
	"github.com/radialine/radialine/internal/serving"
	"github.com/radialine/radialine/internal/store"
)

// The percentages of --max-memory for uploads and jobs, for the model cache, and for the prediction log's buffer.
const jobsMemoryPercent, cacheMemoryPercent, logMemoryPercent = 60, 25, 5

// responseGracePeriod is the time after the drain timeout in which waiting clients get their responses.
const responseGracePeriod = 2 * time.Second

// Run serves until ctx ends, then drains. It logs "listening", with the url, once it accepts requests.
func Run(ctx context.Context, flags *Flags, version string, log *slog.Logger) error {
	keys, err := flags.Access.loadKeys()
	if err != nil {
		return err
	}
	listener, err := listen(flags.Addr, len(keys) > 0 || flags.Access.AllowAnonymous)
	if err != nil {
		return err
	}
	defer listener.Close()
	db, err := store.Open(ctx, flags.Database, log)
	if err != nil {
		return err
	}
	defer db.Close()

	server := newServer(flags, db, version, log)
	server.Keys, server.Version = keys, version
	// The settings apply from the first request. After an error, Feedback.Run retries and reports it.
	_ = server.Feedback.Refresh(ctx)
	if err := importModels(ctx, server, flags.Import); err != nil {
		return err
	}
	log.Info("listening", "url", "http://"+listener.Addr().String(), "version", version, "role", flags.Role,
		"workers", flags.Workers, "database", db.String(), "api_keys", len(keys), "memory_bytes", flags.Limits.MaxMemory)
	return serve(ctx, server, listener, flags)
}

func newServer(flags *Flags, db *store.Store, version string, log *slog.Logger) *api.Server {
	percent := flags.Limits.MaxMemory / 100
	budget := memory.NewBudget(jobsMemoryPercent*percent, "--max-memory (GOMEMLIMIT)")
	cache := serving.New(db, cacheMemoryPercent*percent, log)
	serverMetrics := metrics.New(db, cache, budget, metrics.Config{
		Version: version, Role: flags.Role, MaxLabeledModels: flags.Monitoring.MaxMetricModels,
	})
	config := flags.newQueueConfig()
	config.OnFinish, config.OnRecovery = serverMetrics.ObserveFinishedJob, serverMetrics.ObserveRecovery
	queue := jobs.New(db, cache, budget, config, log)
	serverMetrics.RegisterQueue(queue, config.Workers)
	predictor := serving.NewPredictor(flags.Monitoring.DriftWindow, serverMetrics.ObservePrediction)
	feedbackService := &feedback.Service{
		Store: db, Cache: cache, Predictor: predictor, Queue: queue, Budget: budget, Log: log,
		BufferBytes: logMemoryPercent * percent, CanTrain: config.Workers > 0,
	}
	serverMetrics.RegisterFeedback(feedbackService)
	host, _, _ := net.SplitHostPort(flags.Addr) // listen has validated it.
	return &api.Server{
		Store: db, Cache: cache, Budget: budget, Queue: queue, Metrics: serverMetrics, Log: log,
		Predictor:    predictor,
		Feedback:     feedbackService,
		Limits:       flags.Limits.Requests,
		Anonymous:    flags.Access.AllowAnonymous,
		AllowedHosts: append([]string{host}, flags.Access.AllowedHosts...),
		WorkerOnly:   flags.Role == "train",
	}
}

// serve runs the server's components until ctx ends or one of them fails, and then stops them all.
func serve(ctx context.Context, server *api.Server, listener *net.TCPListener, flags *Flags) error {
	httpServer := server.HTTPServer()
	workCtx, stopWork := context.WithCancel(context.WithoutCancel(ctx))
	defer stopWork()
	group, ctx := errgroup.WithContext(ctx)
	group.Go(func() error { return server.Queue.Run(workCtx) })
	backgroundTasks := []func(context.Context){server.Cache.Run, server.Metrics.Run, server.Feedback.Run}
	if !server.WorkerOnly {
		backgroundTasks = append(backgroundTasks, server.Cache.Preload)
	}
	for _, run := range backgroundTasks {
		group.Go(func() error { run(workCtx); return nil })
	}
	group.Go(func() error {
		if err := httpServer.Serve(server.LimitListener(listener)); !errors.Is(err, http.ErrServerClosed) {
			return err
		}
		return nil
	})

	<-ctx.Done()
	server.Log.Info("draining", "timeout", flags.DrainTimeout.String())
	server.Drain()
	time.Sleep(flags.ShutdownDelay)
	stopWork()
	deadline, cancel := context.WithTimeout(context.WithoutCancel(ctx), flags.DrainTimeout+responseGracePeriod)
	defer cancel()
	if httpServer.Shutdown(deadline) != nil {
		server.Log.Warn("closing connections that exceeded --drain-timeout")
		_ = httpServer.Close() // Its only error is the listener's, which is closed already.
	}
	server.Feedback.Close(deadline)
	err := group.Wait()
	server.Log.Info("stopped")
	return err
}
