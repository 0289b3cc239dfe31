//go:build soak && unix

package soak_test

import (
	"flag"
	"fmt"
	"math"
	"math/rand/v2"
	"net/http"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"github.com/radialine/radialine/internal/servertest"
	"github.com/radialine/radialine/internal/store/storetest"
)

var (
	chaosDuration = flag.Duration("chaos", 2*time.Minute, "duration of the fault injection")
	chaosSeed     = flag.Uint64("seed", 1, "seed of the fault injection")
)

const chaosJobs, chaosModels, chaosRows, chaosEpochs = 200, 10, 2000, 8000

// chaosCluster is three replicas on one Postgres, with the responses that clients have received.
type chaosCluster struct {
	t        *testing.T
	cluster  *storetest.Cluster
	replicas [3]atomic.Pointer[servertest.Process]

	// jobs[i] is the id of the job whose table has offset i.
	jobs [chaosJobs]string
	// served holds the models that have returned a prediction, and so must never return 404 again.
	served sync.Map

	mu               sync.Mutex
	predictionsByRef map[string]float64 // keyed by "name@version"
	predictionCount  int
}

func TestReplicasSurviveKillsAndRestarts(t *testing.T) {
	t.Parallel()
	f := &chaosCluster{t: t, cluster: storetest.NewCluster(t), predictionsByRef: map[string]float64{}}
	for i := range f.replicas {
		f.spawn(i)
	}
	stopPredicting := runRepeatedly(t, f.predict)
	var clients sync.WaitGroup
	for i := range chaosJobs {
		clients.Go(func() {
			time.Sleep(*chaosDuration * time.Duration(i) / chaosJobs)
			f.submit(i)
		})
	}
	random := rand.New(rand.NewPCG(*chaosSeed, 0))
	for end := time.Now().Add(*chaosDuration); time.Now().Before(end); {
		time.Sleep(time.Duration(random.Int64N(int64(4 * time.Second))))
		f.injectFault(random)
	}
	clients.Wait()
	for _, id := range f.jobs {
		f.pickReplica().Get("/jobs/" + id + "?wait=3m")
	}
	stopPredicting()
	f.verifyResults()
}

func (c *chaosCluster) spawn(i int) { c.replicas[i].Store(servertest.Spawn(c.t, c.cluster.URL, nil)) }

func (c *chaosCluster) pickReplica() *servertest.Server {
	return c.replicas[rand.IntN(len(c.replicas))].Load().Server
}

func (c *chaosCluster) injectFault(random *rand.Rand) {
	if random.IntN(4) == 0 {
		c.cluster.Crash()
		time.Sleep(time.Duration(random.Int64N(int64(2 * time.Second))))
		c.cluster.Restart()
		return
	}
	i := random.IntN(len(c.replicas))
	c.waitForRunningJob(i)
	replica := c.replicas[i].Load()
	replica.Signal([]syscall.Signal{syscall.SIGKILL, syscall.SIGKILL, syscall.SIGTERM}[random.IntN(3)])
	if code := replica.Wait(); code > 0 {
		c.t.Errorf("a replica exited with %d", code)
	}
	c.spawn(i)
}

// waitForRunningJob waits up to 3 s for a replica to start a job, so that most kills interrupt one.
func (c *chaosCluster) waitForRunningJob(i int) {
	for end := time.Now().Add(3 * time.Second); time.Now().Before(end); time.Sleep(20 * time.Millisecond) {
		if readGauge(c.t, c.replicas[i].Load().Server, "radialine_jobs_running") > 0 {
			return
		}
	}
}

func getChaosModelName(job int) string { return fmt.Sprint("m", job%chaosModels) }

// submit retries a request with an Idempotency-Key until a replica accepts it.
func (c *chaosCluster) submit(i int) {
	for ; c.t.Context().Err() == nil; time.Sleep(200 * time.Millisecond) {
		response, err := c.pickReplica().With("Idempotency-Key", fmt.Sprint("job-", i)).
			Try(http.MethodPost, "/train?wait=200ms&"+formatFixedEpochQuery(getChaosModelName(i), chaosEpochs), generateLinearCSV(chaosRows, float64(i)))
		if err != nil || response.Status == http.StatusServiceUnavailable {
			continue
		}
		c.jobs[i] = strings.TrimPrefix(response.Header.Get("Location"), "/jobs/")
		if c.jobs[i] == "" {
			c.t.Errorf("job %d: %s", i, response.Body)
		}
		return
	}
}

func (c *chaosCluster) predict() {
	model := getChaosModelName(rand.IntN(chaosModels))
	_, exists := c.served.Load(model)
	response, err := c.pickReplica().Try(http.MethodPost, "/predict?model="+model, originRow)
	if err != nil || response.Status == http.StatusServiceUnavailable || response.Status == http.StatusNotFound && !exists {
		return
	}
	if response.Status != http.StatusOK {
		c.t.Errorf("a prediction returned %s", response.Body)
		return
	}
	c.served.Store(model, true)
	c.record(fmt.Sprintf("%s@%g", model, response.Number("version")), response.Number("predictions.0"))
}

func (c *chaosCluster) record(reference string, prediction float64) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if earlier, seen := c.predictionsByRef[reference]; seen && earlier != prediction {
		c.t.Errorf("%s predicted %g and then %g", reference, earlier, prediction)
	}
	c.predictionsByRef[reference] = prediction
	c.predictionCount++
}

// verifyResults requires that each job produced exactly one version and one history, and that every prediction
// came from the version in its response.
func (c *chaosCluster) verifyResults() {
	s, versions, recoveries := c.pickReplica(), map[string]bool{}, 0.0
	for i, id := range c.jobs {
		job := s.Get("/jobs/" + id).RequireStatus(http.StatusOK)
		recoveries += job.Number("recoveries")
		if job.Text("state") == "failed" && strings.Contains(job.Text("error"), "died 3 times") {
			c.t.Logf("job %d failed after three worker kills", i)
			continue
		}
		if job.Text("state") != "succeeded" {
			c.t.Fatalf("job %d: %s", i, job.Body)
		}
		reference := fmt.Sprintf("%s@%g", getChaosModelName(i), job.Number("version"))
		versions[reference] = true
		prediction := s.Post("/predict?model="+reference, originRow).RequireStatus(http.StatusOK).Number("predictions.0")
		c.record(reference, prediction)
		if math.Round(prediction) != float64(i) {
			c.t.Errorf("%s, from job %d, predicts %g", reference, i, prediction)
		}
		if last := s.Get(fmt.Sprintf("/jobs/%s/epochs?after=%d", id, chaosEpochs-1)).List("epochs"); len(last) != 1 {
			c.t.Errorf("job %d has %d epochs from number %d on", i, len(last), chaosEpochs)
		}
	}
	stored := 0
	for model := range chaosModels {
		stored += len(s.Get("/models/" + getChaosModelName(model)).List("versions"))
	}
	if jobs := len(s.Get("/jobs?limit=1000").List("jobs")); jobs != chaosJobs || stored != len(versions) || len(c.predictionsByRef) != len(versions) {
		c.t.Errorf("%d jobs claim %d versions; %d are stored and %d have served predictions", jobs, len(versions), stored, len(c.predictionsByRef))
	}
	if len(versions) < chaosJobs*95/100 || c.predictionCount < 2*chaosJobs {
		c.t.Error("too few jobs succeeded, or too few predictions succeeded")
	}
	if recoveries == 0 {
		c.t.Error("no kill interrupted a job")
	}
	c.t.Logf("%d versions, %g recoveries, %d predictions", len(versions), recoveries, c.predictionCount)
}
