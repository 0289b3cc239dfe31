package api_test

import (
	"archive/zip"
	"bytes"
	"fmt"
	"io"
	"net/http"
	"strings"
	"testing"

	"github.com/radialine/radialine/internal/servertest"
	"github.com/radialine/radialine/internal/store/storetest"
)

func TestLimitErrorsNameTheFlag(t *testing.T) {
	t.Parallel()
	s := servertest.New(t, "--max-body=64KiB", "--max-predict-body=1KiB", "--max-unpacked=128KiB", "--max-line=2KiB", "--max-columns=8",
		"--max-json-depth=5", "--max-classes=4", "--max-centers=10", "--max-hidden=10", "--max-epochs=5000", "--max-restarts=3", "--max-wait=2m",
		"--max-trace-cells=3", "--max-lags=6", "--max-horizon=6", "--max-gap-fill=2")
	s.Train("model=m&"+fastIrisOptions, readIris(t))
	const train = "/train?model=m&target=y"
	large := []byte(buildPlaneCSV(20_000))
	series := buildCSV("t,y", 40, func(i int) string { return fmt.Sprint(i, ",", i%7, ".5") })
	for _, c := range []struct {
		flag     string
		status   int
		response *servertest.Response
	}{
		{"--max-body", 413, s.Post(train, large)},
		{"--max-body", 413, s.Post("/datasets", form{"file", string(large)})},
		{"--max-predict-body", 413, s.Post("/predict?model=m", readIris(t))},
		{"--max-unpacked", 413, s.Post(train, compressGzip(large))},
		{"--max-unpacked", 413, s.With("Content-Encoding", "gzip").Post(train, compressGzip(large))},
		{"--max-line", 413, s.Post(train, "a,y\n1,"+strings.Repeat("x", 4096)+"\n")},
		{"--max-columns", 413, s.Post(train, "a,b,c,d,e,f,g,h,y\n1,2,3,4,5,6,7,8,9\n")},
		{"--max-json-depth", 422, s.Post(train, `{"params": {"a": [[[[[[1]]]]]]}, "instances": []}`)},
		{"--max-classes", 422, s.Post(train+"&task=classification", buildPlaneCSV(50))},
		{"--max-centers", 422, s.Post(train+"&params.centers=11", buildPlaneCSV(50))},
		{"--max-epochs", 422, s.Post(train+"&algorithm=adaline&params.max_epochs=5001", buildPlaneCSV(50))},
		{"--max-hidden", 422, s.Post("/train?model=m&target=species&algorithm=madaline&params.hidden=11", readIris(t))},
		{"--max-restarts", 422, s.Post("/train?model=m&target=species&algorithm=madaline&params.restarts=4", readIris(t))},
		{"--max-trace-cells", 422, s.Post(train+"&algorithm=adaline&params.trace=true", buildPlaneCSV(50))},
		{"--max-lags", 422, s.Post(train+"&time=t&lags=7", series)},
		{"--max-horizon", 422, s.Post(train+"&time=t&horizon=7", series)},
		{"--max-gap-fill", 422, s.Post(train+"&time=t", series+"200,1.5\n")},
		{"--max-wait", 422, s.Post(train+"&wait=3m", buildPlaneCSV(50))},
		{"--max-wait", 422, s.Get("/jobs/any?wait=3m")},
	} {
		c.response.AssertProblem(c.status, c.flag)
	}
	assertEqual(t, "jobs", len(s.Get("/jobs").List("jobs")), 1)
}

func TestJobTimeout(t *testing.T) {
	t.Parallel()
	servertest.New(t, "--job-timeout=100ms").Post("/train?model=m&wait=1m&"+endlessOptions, buildPlaneCSV(20_000)).AssertProblem(422, "--job-timeout")
}

func TestFullQueueSetsRetryAfter(t *testing.T) {
	t.Parallel()
	s := servertest.New(t, "--role=serve", "--max-queued-jobs=1")
	first := s.Post("/train?model=m&"+fastIrisOptions, readIris(t)).RequireStatus(202)
	full := s.Post("/train?model=m&"+fastIrisOptions, readIris(t)).AssertProblem(429, "--max-queued-jobs")
	assertEqual(t, "Retry-After", full.Header.Get("Retry-After"), "2")
	s.Post(first.Header.Get("Location")+"/cancel", nil).RequireStatus(200)
	s.Post("/train?model=m&"+fastIrisOptions, readIris(t)).RequireStatus(202)
}

func TestMemoryIsReservedFirstAndReleased(t *testing.T) {
	storetest.SkipIfShort(t)
	t.Parallel()
	s := servertest.New(t, "--max-memory=16MiB")
	s.Train("model=m&"+fastIrisOptions, readIris(t))
	for range 3 {
		s.Post("/datasets", form{"file", strings.Repeat("1,2\n", 3<<20)}).AssertProblem(413, "--max-memory")
		s.Post("/datasets", form{"file", "a,b\n" + strings.Repeat("1.00000000000,2.00000000000\n", 50_000)}).RequireStatus(201)
	}
	s.Train("model=wide&target=y&algorithm=adaline&params.max_epochs=1", buildCSV("kind,y", 400, func(i int) string { return fmt.Sprint("k", i%5, ",c", i%100) }))
	s.Post("/predict?model=wide", "kind\n"+strings.Repeat("k1\n", 20_000)).AssertProblem(413, "--max-memory")
	s.Post("/predict", newPredictRequest("m", newSetosaRow())).RequireStatus(200)
}

// buildGzipBomb returns a gzip file that decompresses to head and then mebibytes of the unit.
func buildGzipBomb(head, unit string, mebibytes int) []byte {
	return append(compressGzip([]byte(head)), bytes.Repeat(compressGzip(bytes.Repeat([]byte(unit), 1<<20/len(unit))), mebibytes)...)
}

// buildZipBombWorkbook returns an xlsx file whose one sheet claims to decompress to 16 GiB.
func buildZipBombWorkbook(t *testing.T) []byte {
	var file bytes.Buffer
	archive := zip.NewWriter(&file)
	sheet, err := archive.CreateRaw(&zip.FileHeader{Name: "xl/worksheets/sheet1.xml", Method: zip.Deflate, CompressedSize64: 2, UncompressedSize64: 16 << 30})
	if err == nil {
		_, err = io.WriteString(sheet, "\x03\x00")
	}
	if err != nil || archive.Close() != nil {
		t.Fatal(err)
	}
	return file.Bytes()
}

func TestOversizedInputIsRejectedUnderMemoryLimit(t *testing.T) {
	storetest.SkipIfShort(t)
	t.Parallel()
	s := servertest.Spawn(t, "radialine.db", []string{"GOMEMLIMIT=256MiB"})
	s.Train("model=m&"+fastIrisOptions, readIris(t))
	const train = "/train?model=m&target=y"
	for name, response := range map[string]*servertest.Response{
		"4 GiB on one line":   s.Post(train, buildGzipBomb("a,y\n", "1", 4096)),
		"4 GiB of rows":       s.Post(train, buildGzipBomb("a,y\n", "1.5,2.5\n", 4096)),
		"4 GiB of JSON":       s.With("Content-Encoding", "gzip").Post("/predict", buildGzipBomb(`{"model":"m","instances":[`, "[1,2,3,4],", 4096)),
		"8 MiB of commas":     s.Post(train, strings.Repeat(",", 8<<20)+"y\n"),
		"deep JSON":           s.Post("/predict", `{"model":"m","instances":`+strings.Repeat("[", 1<<20)),
		"6 MB of settings":    s.Post(train, `{"params":{"initial_bias":[`+strings.Repeat("1,", 3<<20)+`1]},"instances":[]}`),
		"a 16 GiB workbook":   s.Post(train, buildZipBombWorkbook(t)),
		"a billion centers":   s.Post(train+"&params.centers=1000000000", buildPlaneCSV(50)),
		"all rows as centers": s.Post(train+"&params.center_method=all", buildCSV("a,y", 19_000, func(i int) string { return fmt.Sprint(i*7919%19_001, ".5,", i%97, ".5") })),
	} {
		if response.Status != http.StatusRequestEntityTooLarge && response.Status != http.StatusUnprocessableEntity || !strings.Contains(response.Text("detail"), "--max-") {
			t.Errorf("%s: got %d: %.300s", name, response.Status, response.Body)
		}
	}
	s.Post("/predict", newPredictRequest("m", newSetosaRow())).RequireStatus(200)
	s.Train("model=m&"+fastIrisOptions, readIris(t))
}
