//go:build soak && linux

package soak_test

import (
	"archive/zip"
	"bytes"
	"compress/gzip"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/xuri/excelize/v2"

	"github.com/radialine/radialine/internal/servertest"
	"github.com/radialine/radialine/internal/store/storetest"
)

// requireOnlyFirstJob requires that nothing was stored since the first model, and that training still works.
func requireOnlyFirstJob(t *testing.T, s *servertest.Server) {
	t.Helper()
	if jobs, datasets := s.Get("/jobs").List("jobs"), s.Get("/datasets").List("datasets"); len(jobs) != 1 || len(datasets) != 0 {
		t.Errorf("there are %d jobs and %d datasets", len(jobs), len(datasets))
	}
	trainLinearModel(s, "after", 20)
	if first, after := predictOffset(s, "m"), predictOffset(s, "after"); first != 10 || after != 20 {
		t.Errorf("the models predict %g and %g", first, after)
	}
}

// Filling a real disk needs privileges, so SQLite gets a file size limit, and Postgres a trigger that raises
// disk_full.
func TestFullDiskGivesAClearErrorAndIsRecoverable(t *testing.T) {
	t.Parallel()
	storetest.RunOnEachDatabase(t, func(t *testing.T, database string) {
		cmd := servertest.Command(t, "--addr=127.0.0.1:0", "--database="+database)
		cmd.Path = "/bin/bash"
		cmd.Args = append([]string{"bash", "-c", `ulimit -f 16384 && exec "$@"`, "bash"}, cmd.Args...)
		s := servertest.SpawnCommand(t, cmd).Server
		if strings.HasPrefix(database, "postgres") {
			storetest.Exec(t, database, `CREATE FUNCTION full_disk() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN RAISE disk_full; END';
				CREATE TRIGGER full_disk BEFORE INSERT ON chunks FOR EACH ROW WHEN (new.n > 6) EXECUTE FUNCTION full_disk()`)
		}
		trainLinearModel(s, "m", 10)
		large := generateRandomCSV(150_000, 40)
		for _, path := range []string{"/train?model=large&target=y", "/datasets", "/datasets"} {
			s.Post(path, large).AssertProblem(http.StatusInsufficientStorage, "disk is full")
		}
		requireOnlyFirstJob(t, s)

		// This table fits, and its model does not: 3 classes × 1,000 units × 1,000 weights take 24 MB.
		s.Post("/train?wait=2m&model=wide&target=y&algorithm=madaline&preset=textbook&params.hidden=1000&params.max_epochs=1", generateRandomCSV(30, 1000)).
			AssertProblem(http.StatusUnprocessableEntity, "disk is full")
		s.Get("/models/wide").RequireStatus(http.StatusNotFound)
		trainLinearModel(s, "last", 30)
	})
}

// sendPartialRequest starts a request, and leaves it unfinished.
func sendPartialRequest(t *testing.T, s *servertest.Server, text string) net.Conn {
	conn, err := net.Dial("tcp", strings.TrimPrefix(s.URL, "http://"))
	requireNoError(t, err)
	t.Cleanup(func() { _ = conn.Close() })
	_, err = io.WriteString(conn, text)
	requireNoError(t, err)
	return conn
}

func formatTruncatedUpload(path string) string {
	half := generateLinearCSV(100_000, 0)
	return fmt.Sprintf("POST %s HTTP/1.1\r\nHost: localhost\r\nContent-Length: %d\r\n\r\n%s", path, 2*len(half), half)
}

func TestDroppedUploadLeavesNothing(t *testing.T) {
	t.Parallel()
	s := servertest.Spawn(t, storetest.Postgres(t), nil).Server
	trainLinearModel(s, "m", 10)
	for _, path := range []string{"/train?model=m&target=y", "/datasets"} {
		conn := sendPartialRequest(t, s, formatTruncatedUpload(path))
		requireNoError(t, conn.(*net.TCPConn).CloseWrite())
		if response, _ := io.ReadAll(conn); !bytes.HasPrefix(response, []byte("HTTP/1.1 400")) {
			t.Errorf("half a body returned %.300s", response)
		}
	}
	requireOnlyFirstJob(t, s)
}

// newGzipBomb decompresses to the head and then 3 GiB of the filler, as gzip members concatenated.
func newGzipBomb(t *testing.T, head, filler string) []byte {
	member := func(text string) []byte {
		var compressed bytes.Buffer
		w := gzip.NewWriter(&compressed)
		_, err := io.WriteString(w, text)
		requireNoError(t, errors.Join(err, w.Close()))
		return compressed.Bytes()
	}
	return append(member(head), bytes.Repeat(member(strings.Repeat(filler, 1<<20/len(filler))), 3<<10)...)
}

// newXLSXBomb is a workbook whose one sheet decompresses to 3 GiB.
func newXLSXBomb(t *testing.T) []byte {
	empty, err := excelize.NewFile().WriteToBuffer()
	requireNoError(t, err)
	parts, err := zip.NewReader(bytes.NewReader(empty.Bytes()), int64(empty.Len()))
	requireNoError(t, err)
	var compressed bytes.Buffer
	archive := zip.NewWriter(&compressed)
	const sheet, row = "xl/worksheets/sheet1.xml", `<row><c><v>1</v></c><c><v>2</v></c></row>`
	for _, part := range parts.File {
		if part.Name != sheet {
			requireNoError(t, archive.Copy(part))
		}
	}
	w, err := archive.Create(sheet)
	requireNoError(t, err)
	_, err = io.WriteString(w, `<worksheet><sheetData>`)
	rows := bytes.Repeat([]byte(row), 1<<20/len(row))
	for i := 0; i < 3<<10 && err == nil; i++ {
		_, err = w.Write(rows)
	}
	requireNoError(t, errors.Join(err, archive.Close()))
	return compressed.Bytes()
}

func readPeakRSS(t *testing.T, p *servertest.Process) (bytes int64) {
	status, err := os.ReadFile(fmt.Sprintf("/proc/%d/status", p.Pid()))
	requireNoError(t, err)
	_, line, _ := strings.Cut(string(status), "VmHWM:")
	_, err = fmt.Sscan(line, &bytes)
	requireNoError(t, err)
	return bytes << 10
}

func TestOversizedRequestsAreRejectedWithinTwoGiB(t *testing.T) {
	p := servertest.Spawn(t, storetest.Postgres(t), []string{"GOMEMLIMIT=2GiB"}, "--header-timeout=1s", "--stall-timeout=1s")
	trainLinearModel(p.Server, "m", 10)
	startPredicting(t, p.Server, "m")
	for _, c := range []struct {
		name, options string
		body          any
	}{
		{"gzipped rows", "", newGzipBomb(t, "a,y\n", "1,2\n")},
		{"a gzipped column", "", newGzipBomb(t, "y\n", "1\n")},
		{"a gzipped line", "", newGzipBomb(t, "a,y\n", "1")},
		{"gzipped JSON", "", newGzipBomb(t, `{"instances":[`, `{"a":1,"y":2},`)},
		{"a workbook", "", newXLSXBomb(t)},
		{"deep JSON", "", `{"instances":` + strings.Repeat("[", 1<<20)},
		{"a billion centers", "&params.centers=1000000000", generateLinearCSV(60, 0)},
		{"centers that need too much memory", "&params.centers=20000", generateRandomCSV(30_000, 2)},
		{"a billion hidden units", "&algorithm=madaline&params.hidden=1000000000", generateRandomCSV(60, 2)},
		{"a billion epochs", "&algorithm=adaline&params.max_epochs=1000000000", generateLinearCSV(60, 0)},
	} {
		requireDoneWithin(t, 20*time.Second, "rejecting "+c.name, func() {
			response := p.Post("/train?model=large&target=y"+c.options, c.body)
			if response.Status != http.StatusRequestEntityTooLarge && response.Status != http.StatusUnprocessableEntity ||
				!strings.Contains(response.Text("detail"), "--max-") {
				t.Errorf("%s returned %s", c.name, response.Body)
			}
		})
	}
	for _, part := range []string{"POST /train HTTP/1.1\r\nHo", formatTruncatedUpload("/datasets")} {
		requireDoneWithin(t, 5*time.Second, "dropping a slow client", func() { _, _ = io.ReadAll(sendPartialRequest(t, p.Server, part)) })
	}
	peak := readPeakRSS(t, p)
	t.Logf("peak RSS: %d MiB", peak>>20)
	if peak > 2<<30 {
		t.Error("peak RSS exceeds GOMEMLIMIT")
	}
	requireOnlyFirstJob(t, p.Server)
}
