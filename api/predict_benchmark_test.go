package api_test

import (
	"bufio"
	"encoding/json"
	"fmt"
	"io"
	"math"
	"math/rand/v2"
	"net"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/go-chi/chi/v5"

	"github.com/radialine/radialine/internal/servertest"
)

// startBenchmarkModel serves an RBF network of 16 inputs and 256 centers, and returns its 1,000 rows in three forms.
func startBenchmarkModel(b *testing.B) (s *servertest.Server, objects []object, arrays [][]float64, table string) {
	random := rand.New(rand.NewPCG(1, 2))
	var names []string
	for j := range 16 {
		names = append(names, fmt.Sprint("x", j))
	}
	table = buildCSV(strings.Join(names, ",")+",y", 1000, func(int) string {
		row, values, line := object{}, []float64{}, ""
		for _, name := range names {
			value := math.Round(random.NormFloat64()*1e6) / 1e6
			row[name] = value
			values = append(values, value)
			line = fmt.Sprint(line, value, ",")
		}
		objects = append(objects, row)
		arrays = append(arrays, values)
		return fmt.Sprint(line, values[0]*values[1] > 0)
	})
	s = servertest.New(b)
	s.Train("model=m&target=y&params.centers=256&params.spread=3&params.ridge=0.01&params.relevance=false", table)
	return s, objects, arrays, table
}

// BenchmarkPredict times round trips on one connection, beside the same request to an empty chi
// handler. Allocations include the client's.
func BenchmarkPredict(b *testing.B) {
	s, objects, arrays, table := startBenchmarkModel(b)
	mux := chi.NewRouter()
	mux.Post("/predict", func(w http.ResponseWriter, _ *http.Request) { _, _ = io.WriteString(w, "{}") })
	empty := httptest.NewServer(mux)
	defer empty.Close()

	body := func(instances any) string {
		data, _ := json.Marshal(object{"model": "m", "instances": instances})
		return string(data)
	}
	b.Run("empty", benchmarkRoundTrips(empty.URL, "/predict", body(objects[:1])))
	b.Run("objects=1", benchmarkRoundTrips(s.URL, "/predict", body(objects[:1])))
	b.Run("arrays=1", benchmarkRoundTrips(s.URL, "/predict", body(arrays[:1])))
	b.Run("objects=1000", benchmarkRoundTrips(s.URL, "/predict", body(objects)))
	b.Run("arrays=1000", benchmarkRoundTrips(s.URL, "/predict", body(arrays)))
	b.Run("csv=1000", benchmarkRoundTrips(s.URL, "/predict?model=m", table))
}

// BenchmarkInferenceForms sends the same 1,000 rows as JSON and as binary in turn, each with a
// response in the same encoding, and reports the ratio of their rates. The rows have all of a double's digits, as an
// array from numpy does; "rounded" has six decimals.
func BenchmarkInferenceForms(b *testing.B) {
	s, _, arrays, _ := startBenchmarkModel(b)
	rounded, full := slices.Concat(arrays...), slices.Concat(arrays...)
	for i := range full {
		full[i] *= math.Sqrt2 / 1.4
	}
	for name, values := range map[string][]float64{"full": full, "rounded": rounded} {
		b.Run(name, func(b *testing.B) {
			request := newInferenceRequest(newTensor("input", "FP64", values, len(arrays), len(arrays[0])))
			text, _ := json.Marshal(request)
			request["parameters"] = object{"binary_data_output": true}
			compressed, length := encodeBinaryRequest(request)
			asJSON, asBinary := connect(b, s.URL, inferPath, "", string(text)), connect(b, s.URL, inferPath, jsonLengthHeader+": "+length+"\r\n", string(compressed))
			var jsonTime, binaryTime time.Duration
			for b.Loop() {
				start := time.Now()
				asJSON()
				middle := time.Now()
				asBinary()
				binaryTime += time.Since(middle)
				jsonTime += middle.Sub(start)
			}
			b.ReportMetric(float64(b.N)/jsonTime.Seconds(), "JSON/s")
			b.ReportMetric(float64(b.N)/binaryTime.Seconds(), "binary/s")
			b.ReportMetric(jsonTime.Seconds()/binaryTime.Seconds(), "×JSON")
		})
	}
}

func benchmarkRoundTrips(url, path, body string) func(*testing.B) {
	return func(b *testing.B) {
		roundTrip := connect(b, url, path, "Content-Type: application/json\r\n", body)
		b.ReportAllocs()
		for b.Loop() {
			roundTrip()
		}
	}
}

// connect opens a connection, and returns a function that posts a request on it and reads the response.
func connect(b *testing.B, url, path, headers, body string) (roundTrip func()) {
	request := fmt.Appendf(nil, "POST %s HTTP/1.1\r\nHost: localhost\r\n%sContent-Length: %d\r\n\r\n%s", path, headers, len(body), body)
	conn, err := net.Dial("tcp", strings.TrimPrefix(url, "http://"))
	if err != nil {
		b.Fatal(err)
	}
	b.Cleanup(func() { conn.Close() })
	responses := bufio.NewReader(conn)
	return func() {
		if _, err := conn.Write(request); err != nil {
			b.Fatal(err)
		}
		response, err := http.ReadResponse(responses, nil)
		if err != nil || response.StatusCode != http.StatusOK {
			b.Fatalf("got %v, %v", response, err)
		}
		response.Body.Close() // This reads it to the end.
	}
}
