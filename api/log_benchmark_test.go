package api_test

import (
	"bufio"
	"bytes"
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"net"
	"net/http"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/radialine/radialine/internal/servertest"
	"github.com/radialine/radialine/internal/store/storetest"
)

// BenchmarkPredictionLog alternates between a model with the log on and one with it off, on several connections,
// and reports the ratio of their rates for one row with a random id. A turn includes its last flush.
func BenchmarkPredictionLog(b *testing.B) {
	for name, newDatabase := range map[string]func(testing.TB) string{"sqlite": storetest.SQLite, "postgres": storetest.Postgres} {
		b.Run(name, func(b *testing.B) {
			_, rows, _, table := startBenchmarkModel(b)
			s := servertest.Start(b, newDatabase(b))
			for _, model := range []string{"on", "no"} {
				s.Train("target=y&params.centers=256&params.spread=3&params.ridge=0.01&params.relevance=false&model="+model, table)
			}
			s.Do(http.MethodPatch, "/models/on/settings", object{"log": object{}}).RequireStatus(http.StatusOK)
			rates := map[string]float64{}
			for b.Loop() {
				for _, model := range []string{"on", "no"} {
					startTime := time.Now()
					count := sendRowsWithIDs(b, s.URL, model, rows[0])
					s.Get("/models/" + model + "/performance").RequireStatus(http.StatusOK)
					rates[model] += float64(count) / time.Since(startTime).Seconds()
				}
			}
			if metrics := string(s.Get("/metrics").Body); !strings.Contains(metrics, `radialine_log_dropped_total{reason="buffer_full"} 0`) {
				b.Error("rows were dropped")
			}
			b.ReportMetric(rates["no"]/float64(b.N), "off/s")
			b.ReportMetric(rates["on"]/float64(b.N), "on/s")
			b.ReportMetric(rates["on"]/rates["no"], "on/off")
		})
	}
}

// sendRowsWithIDs predicts row under random ids for a second, and returns the number of requests.
func sendRowsWithIDs(b *testing.B, url, model string, row object) int64 {
	const connectionCount, placeholder = 8, "0000000000000000"
	row["id"] = placeholder
	body, _ := json.Marshal(newPredictRequest(model, row))
	var count atomic.Int64
	var clients sync.WaitGroup
	deadline := time.Now().Add(time.Second)
	for range connectionCount {
		conn, err := net.Dial("tcp", strings.TrimPrefix(url, "http://"))
		if err != nil {
			b.Fatal(err)
		}
		clients.Go(func() {
			defer conn.Close()
			request := fmt.Appendf(nil, "POST /predict HTTP/1.1\r\nHost: localhost\r\nContent-Length: %d\r\n\r\n%s", len(body), body)
			id, responses := request[bytes.Index(request, []byte(placeholder)):][:0], bufio.NewReader(conn)
			for ; time.Now().Before(deadline); count.Add(1) {
				_ = fmt.Appendf(id, "%016x", rand.Uint64()) // It overwrites the placeholder.
				_, _ = conn.Write(request)                  // If this fails, so does the read.
				response, err := http.ReadResponse(responses, nil)
				if err != nil || response.StatusCode != http.StatusOK {
					b.Errorf("got %v, %v", response, err)
					return
				}
				response.Body.Close()
			}
		})
	}
	clients.Wait()
	return count.Load()
}
