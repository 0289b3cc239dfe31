package metrics

import (
	"context"
	"math"
	"slices"
	"strings"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promauto"

	"github.com/radialine/radialine/internal/jobs"
	"github.com/radialine/radialine/internal/store"
)

type jobMetrics struct {
	finished                *prometheus.CounterVec
	notPromoted, recoveries prometheus.Counter
	duration, wait          prometheus.Histogram
}

func newJobMetrics(factory promauto.Factory) jobMetrics {
	buckets := []float64{0.01, 0.03, 0.1, 0.3, 1, 3, 10, 30, 120, 600, 1800, 7200, 21600}
	j := jobMetrics{
		finished: factory.NewCounterVec(prometheus.CounterOpts{
			Name: "radialine_jobs_finished_total", Help: "Jobs that ended on this replica's workers, by outcome.",
		}, []string{"outcome"}),
		notPromoted: factory.NewCounter(prometheus.CounterOpts{
			Name: "radialine_jobs_not_promoted_total", Help: "Jobs that succeeded and whose version did not go live.",
		}),
		recoveries: factory.NewCounter(prometheus.CounterOpts{
			Name: "radialine_job_recoveries_total", Help: "Jobs that this replica requeued after their lease expired.",
		}),
		duration: factory.NewHistogram(prometheus.HistogramOpts{
			Name: "radialine_job_duration_seconds", Help: "Time from a job's start to its end, for any outcome.", Buckets: buckets,
		}),
		wait: factory.NewHistogram(prometheus.HistogramOpts{
			Name: "radialine_job_wait_seconds", Help: "Time that a finished job had spent in the queue.", Buckets: buckets,
		}),
	}
	for _, outcome := range []store.State{store.Succeeded, store.Failed, store.Cancelled} {
		j.finished.WithLabelValues(string(outcome))
	}
	return j
}

// ObserveFinishedJob implements jobs.Config.OnFinish.
func (m *Metrics) ObserveFinishedJob(job *store.Job) {
	if !job.State.Finished() {
		return
	}
	if job.State == store.Succeeded && !job.Promoted {
		m.jobs.notPromoted.Inc()
	}
	if !job.StartedAt.IsZero() {
		m.jobs.wait.Observe(job.StartedAt.Sub(job.CreatedAt.Time).Seconds())
		m.jobs.duration.Observe(job.FinishedAt.Sub(job.StartedAt.Time).Seconds())
	}
	m.jobs.finished.WithLabelValues(string(job.State)).Inc()
}

// ObserveRecovery implements jobs.Config.OnRecovery.
func (m *Metrics) ObserveRecovery() { m.jobs.recoveries.Inc() }

// RegisterQueue adds the state of the shared queue, and of this replica's workers. It may be called once.
func (m *Metrics) RegisterQueue(queue *jobs.Queue, workers int) {
	registerGauge(promauto.With(m.registry), "radialine_workers", "Jobs that this replica can run at once.", func() int { return workers })
	c := &queueCollector{store: m.store, queue: queue}
	c.depth = c.add("radialine_queue_depth", "Jobs waiting for a worker, on all replicas together.")
	c.oldest = c.add("radialine_queue_oldest_age_seconds", "Age of the oldest waiting job, or 0.")
	c.running = c.add("radialine_jobs_running", "Jobs that this replica's workers are running.")
	c.loss = c.add("radialine_job_loss", "Loss of a running job's latest epoch.", "model")
	c.progress = c.add("radialine_job_progress_ratio", "Fraction of a running job that is done.", "model")
	m.registry.MustRegister(c)
}

type queueCollector struct {
	descriptions
	store *store.Store
	queue *jobs.Queue

	depth, oldest, running, loss, progress *prometheus.Desc
}

// Collect omits the backlog during a database outage. It reports only the oldest running job of each model.
func (c *queueCollector) Collect(out chan<- prometheus.Metric) {
	ctx, cancel := context.WithTimeout(context.Background(), queryTimeout)
	defer cancel()
	if backlog, err := c.store.GetBacklog(ctx); err == nil {
		out <- newGauge(c.depth, float64(backlog.Queued))
		out <- newGauge(c.oldest, backlog.OldestQueued.Seconds())
	}
	running := c.queue.Running()
	out <- newGauge(c.running, float64(len(running)))
	slices.SortFunc(running, func(a, b jobs.Status) int { return strings.Compare(a.Job, b.Job) })
	seen := map[string]bool{}
	for _, job := range running {
		if seen[job.Model] {
			continue
		}
		seen[job.Model] = true
		out <- newGauge(c.progress, job.Progress.Fraction, job.Model)
		if !math.IsNaN(job.Loss) {
			out <- newGauge(c.loss, job.Loss, job.Model)
		}
	}
}
