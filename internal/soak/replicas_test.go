//go:build soak && unix

package soak_test

import (
	"context"
	"net/http"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/radialine/radialine/internal/servertest"
	"github.com/radialine/radialine/internal/store/storetest"
)

func trainLinearModel(s *servertest.Server, model string, offset float64) {
	s.Train("promote=true&"+formatFixedEpochQuery(model, 200), generateLinearCSV(60, offset))
}

// runRepeatedly calls action every 5 ms until stop is called.
func runRepeatedly(t *testing.T, action func()) (stop func()) {
	ctx, cancel := context.WithCancel(t.Context())
	var running sync.WaitGroup
	running.Go(func() {
		for ; ctx.Err() == nil; time.Sleep(5 * time.Millisecond) {
			action()
		}
	})
	stop = func() { cancel(); running.Wait() }
	t.Cleanup(stop)
	return stop
}

func startPredicting(t *testing.T, s *servertest.Server, reference string) (stop func()) {
	return runRepeatedly(t, func() {
		if response, err := s.Try(http.MethodPost, "/predict?model="+reference, originRow); err != nil {
			t.Error(err)
		} else if response.Status != http.StatusOK {
			t.Errorf("a prediction failed: %s", response.Body)
		}
	})
}

func TestChangesReachEveryReplicaWithinASecond(t *testing.T) {
	database := storetest.Postgres(t)
	writer := servertest.Spawn(t, database, nil).Server
	readers := []*servertest.Server{servertest.Spawn(t, database, nil).Server, servertest.Spawn(t, database, nil, "--role=serve").Server}
	assertServed := func(change string, offset float64, references ...string) {
		requireDoneWithin(t, time.Second, change, func() {
			for _, reference := range references {
				if actual := predictOffset(writer, reference); actual != offset {
					t.Errorf("after %s, the replica that made it serves %g for %s", change, actual, reference)
				}
				for _, reader := range readers {
					storetest.WaitUntil(t, change+" arrives", func() bool { return predictOffset(reader, reference) == offset })
				}
			}
		})
	}
	trainLinearModel(writer, "m", 10)
	assertServed("the first version", 10, "m", "m@1")
	stopFirst, stopSecond := startPredicting(t, readers[0], "m"), startPredicting(t, readers[1], "m")
	trainLinearModel(writer, "m", 20)
	assertServed("a promotion", 20, "m")
	writer.Do(http.MethodPut, "/models/m/aliases/live", servertest.Object{"version": 1}).RequireStatus(http.StatusOK)
	assertServed("a rollback", 10, "m")
	trainUnpromotableVersions(t, writer)
	assertServed("unpromotable versions", 10, "m")
	stopFirst()
	stopSecond()

	writer.Delete("/models/m").RequireStatus(http.StatusNoContent)
	trainLinearModel(writer, "m", 30)
	assertServed("training a deleted name again", 30, "m", "m@1")
	writer.Delete("/models/m").RequireStatus(http.StatusNoContent)
	assertServed("a deletion", -1, "m", "m@1")
}

func trainUnpromotableVersions(t *testing.T, s *servertest.Server) {
	s.Post("/train?wait=1m&model=m&target=y&algorithm=adaline&params.learning_rate=1000", generateLinearCSV(60, 40)).RequireStatus(http.StatusUnprocessableEntity)
	noiseOnly := strings.Replace(generateRandomCSV(300, 3), "x0,x1,x2,y", "a,b,y,other", 1)
	for _, table := range []string{strings.Replace(generateLinearCSV(60, 40), "a,b", "a,new", 1), noiseOnly} {
		if job := s.Train("model=m&target=y&algorithm=adaline&features="+table[:strings.Index(table, ",y")], table); job.Value("promoted") != false {
			t.Errorf("an incompatible or unskilled version went live: %s", job.Body)
		}
	}
}
