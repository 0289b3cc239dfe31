//go:build soak && linux

package soak_test

import (
	"fmt"
	"io"
	"net"
	"net/http"
	"strings"
	"sync"
	"testing"

	"github.com/radialine/radialine/internal/servertest"
	"github.com/radialine/radialine/internal/store/storetest"
)

// runUnderMemoryLimit runs load against a server with --max-memory=maxBytes, and checks its peak RSS.
func runUnderMemoryLimit(t *testing.T, maxBytes int64, load func(s *servertest.Server)) {
	t.Parallel()
	p := servertest.Spawn(t, storetest.Postgres(t), nil, fmt.Sprint("--max-memory=", maxBytes), "--header-timeout=1m")
	trainLinearModel(p.Server, "m", 10)
	load(p.Server)
	if offset := predictOffset(p.Server, "m"); offset != 10 {
		t.Errorf("the model predicts %g, expected 10", offset)
	}
	peak := readPeakRSS(t, p)
	t.Logf("peak RSS: %d MiB", peak>>20)
	if peak > maxBytes {
		t.Error("peak RSS exceeds --max-memory")
	}
}

// discardResponse sends a request, requires a complete 200 response, and returns its size.
func discardResponse(t *testing.T, method, url, accept, body string) (size int64) {
	request, _ := http.NewRequest(method, url, strings.NewReader(body)) // The method and URL are valid.
	request.Header.Set("Accept", accept)
	response, err := http.DefaultClient.Do(request)
	if err == nil {
		defer response.Body.Close()
		size, err = io.Copy(io.Discard, response.Body)
	}
	if err != nil || response.StatusCode != http.StatusOK {
		t.Errorf("%s %s: got %v, %v", method, url, response, err)
	}
	return size
}

const labelLength = 600

func trainLongLabelModel(s *servertest.Server) {
	table := "x,y\n"
	for i := range 40 {
		table += fmt.Sprint(i*7%20, ".5,", strings.Repeat([]string{"a", "b"}[i*7%20/10], labelLength), "\n")
	}
	s.Train("model=labels&target=y&algorithm=adaline", table)
}

func TestResponseWithLongLabelsIsStreamed(t *testing.T) {
	runUnderMemoryLimit(t, 512<<20, func(s *servertest.Server) {
		const rowCount = 1_000_000
		trainLongLabelModel(s)
		rows := "x\n" + strings.Repeat("1\n", rowCount)
		tensor := fmt.Sprintf(`"inputs":[{"name":"x","datatype":"FP64","shape":[%d],"data":[%s1]}]}`, rowCount, strings.Repeat("1,", rowCount-1))
		for _, c := range []struct{ path, accept, body string }{
			{"/predict?model=labels", "application/json", rows},
			{"/predict?model=labels", "text/csv", rows},
			{"/v2/models/labels/infer", "*/*", "{" + tensor},
			{"/v2/models/labels/infer", "*/*", `{"parameters":{"binary_data_output":true},` + tensor},
		} {
			if size := discardResponse(t, http.MethodPost, s.URL+c.path, c.accept, c.body); size < rowCount*labelLength {
				t.Errorf("%s returned only %d bytes", c.path, size)
			}
		}
	})
}

func TestUnfinishedHeadersUseBoundedMemory(t *testing.T) {
	runUnderMemoryLimit(t, 512<<20, func(s *servertest.Server) {
		header := []byte("GET /healthz HTTP/1.1\r\nPadding: " + strings.Repeat("a", 1_000_000))
		for _, length := range []int{len(header), 12_000} {
			for range 1500 {
				conn, err := net.Dial("tcp", strings.TrimPrefix(s.URL, "http://"))
				requireNoError(t, err)
				t.Cleanup(func() { _ = conn.Close() })
				_, _ = conn.Write(header[:length]) // The server closes most of these connections.
			}
		}
	})
}

func TestConcurrentTraceDownloadsAreStreamed(t *testing.T) {
	runUnderMemoryLimit(t, 512<<20, func(s *servertest.Server) {
		job := s.Train("model=traced&target=y&algorithm=adaline&params.trace=true&params.tolerance=0&params.max_epochs=200", generateRandomCSV(1000, 10))
		var downloads sync.WaitGroup
		for i := range 32 {
			downloads.Go(func() {
				if size := discardResponse(t, http.MethodGet, s.URL+"/jobs/"+job.Text("id")+"/trace", []string{"application/json", "text/csv"}[i%2], ""); size < 10<<20 {
					t.Errorf("the trace has only %d bytes", size)
				}
			})
		}
		downloads.Wait()
	})
}

func TestForecastHistoryOfManySeriesUsesBoundedMemory(t *testing.T) {
	runUnderMemoryLimit(t, 512<<20, func(s *servertest.Server) {
		const stepCount = 8
		generateHistory := func(seriesCount, stepCount int) []byte {
			text := []byte("t,id,y\n")
			for i := range seriesCount * stepCount {
				text = fmt.Appendf(text, "%d,%d,%d\n", i%stepCount, i/stepCount, i%10)
			}
			return text
		}
		s.Train("model=series&target=y&time=t&series=id&algorithm=adaline&lags=2", generateHistory(2, 60))
		s.Post("/forecast?model=series&horizon=2", generateHistory(50_000, stepCount)).RequireStatus(http.StatusOK)
		for _, seriesCount := range []int{250_000, 500_000} {
			response := s.Post("/forecast?model=series&horizon=2", generateHistory(seriesCount, stepCount))
			if response.Status != http.StatusOK && !strings.Contains(response.Text("detail"), "--max-") {
				t.Errorf("%d series returned %s", seriesCount, response.Body)
			}
		}
	})
}

func TestSlowReaderBlocksNeitherTrainingNorBatches(t *testing.T) {
	runUnderMemoryLimit(t, 128<<20, func(s *servertest.Server) {
		trainLongLabelModel(s)
		// The batch holds most of the budget, and its response is far larger than the socket buffers.
		batch := "x\n" + strings.Repeat("1\n", 300_000)
		for _, otherRequest := range [][2]string{{"/predict?model=labels", batch}, {"/train?model=other&target=y&wait=1m", generateRandomCSV(1500, 8)}} {
			response, err := http.Post(s.URL+"/predict?model=labels", "text/csv", strings.NewReader(batch))
			requireNoError(t, err)
			if response.StatusCode != http.StatusOK {
				t.Fatalf("the first batch returned %s", response.Status)
			}
			storetest.WaitUntil(t, otherRequest[0]+" gets the memory", func() bool {
				other, err := http.Post(s.URL+otherRequest[0], "text/csv", strings.NewReader(otherRequest[1]))
				requireNoError(t, err)
				defer other.Body.Close()
				_, err = io.Copy(io.Discard, other.Body)
				return err == nil && other.StatusCode == http.StatusOK
			})
			if _, err := io.Copy(io.Discard, response.Body); err == nil {
				t.Error("the slow response kept its memory to the end")
			}
			requireNoError(t, response.Body.Close())
		}
	})
}
