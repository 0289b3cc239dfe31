package api_test

import (
	"bufio"
	"fmt"
	"io"
	"net/http"
	"os"
	"regexp"
	"strings"
	"testing"

	"github.com/radialine/radialine/internal/servertest"
	"github.com/radialine/radialine/internal/store/storetest"
)

const healthRequest = "GET /healthz HTTP/1.1\r\nHost: localhost\r\n"

func TestSlowReaderLosesItsMemoryOnlyWhenOthersNeedIt(t *testing.T) {
	storetest.SkipIfShort(t)
	t.Parallel()
	s := servertest.New(t, "--max-memory=64MiB")
	s.Train("model=m&target=y"+fastOptions, buildCSV("x,y", 40, func(i int) string { return fmt.Sprint(i*7%20, ".5,", strings.Repeat("ab"[i*7%20/10:][:1], 500)) }))
	// The response takes 80 MB, far more than the socket buffers hold.
	batch := "x\n" + strings.Repeat("1\n", 150_000)
	startResponse := func() io.Reader {
		response, err := http.ReadResponse(bufio.NewReader(dial(t, s).post("/predict?model=m", formatContentLength(len(batch))).send(batch)), nil)
		if err != nil || response.StatusCode != http.StatusOK {
			t.Fatalf("got %v, %v", response, err)
		}
		t.Cleanup(func() { response.Body.Close() })
		return response.Body
	}
	stalled := startResponse()
	s.Post("/predict?model=m", "x\n"+strings.Repeat("1\n", 5000)).RequireStatus(200)
	if _, err := io.Copy(io.Discard, stalled); err != nil {
		t.Errorf("a response whose memory nobody needed ended with %v", err)
	}

	stalled = startResponse()
	storetest.WaitUntil(t, "a second batch gets the memory", func() bool {
		return s.Post("/predict?model=m", batch).Status != http.StatusTooManyRequests
	})
	if _, err := io.Copy(io.Discard, stalled); err == nil {
		t.Error("the aborted response ended without an error")
	}
}

// connectionLimit is the limit under --max-memory=16MiB.
const connectionLimit = 256

func TestConnectionLimitEvictsTheOldestIdleConnection(t *testing.T) {
	t.Parallel()
	s := servertest.New(t, "--max-memory=16MiB", "--header-timeout=1m")
	var clients []rawClient
	for range connectionLimit + 1 {
		clients = append(clients, dial(t, s).send(healthRequest))
	}
	s.Get("/healthz").RequireStatus(200)
	if n, _ := clients[0].Read(make([]byte, 1)); n != 0 {
		t.Error("the oldest connection got a response")
	}
	if _, err := io.WriteString(clients[1], "\r\n"); err == nil {
		_, err = http.ReadResponse(bufio.NewReader(clients[1]), nil) //nolint:bodyclose // A response fails the test.
		assertEqual(t, "the second oldest connection is closed", err != nil, true)
	}
	clients[2].send("\r\n").assertResponse(200, "ok")
}

func TestConnectionLimitRejectsANewConnectionIfAllAreBusy(t *testing.T) {
	t.Parallel()
	s := servertest.New(t, "--max-memory=16MiB", "--stall-timeout=1m")
	for range connectionLimit {
		// The interim response shows that the handler has started to read the body.
		client := dial(t, s).post("/datasets", "Expect: 100-continue", formatContentLength(10))
		if line, err := bufio.NewReader(client).ReadString('\n'); !strings.Contains(line, "100 Continue") {
			t.Fatalf("got %q, %v", line, err)
		}
	}
	dial(t, s).assertResponse(http.StatusTooManyRequests, "--max-memory")
}

func TestLongHeadersShareALimit(t *testing.T) {
	t.Parallel()
	s := servertest.New(t, "--header-timeout=1m")
	padding := strings.Repeat("a", 1000<<10)
	for range 20 { // Each finished request returns its part of the limit.
		s.With("Padding", padding).Get("/healthz").RequireStatus(200)
	}
	var clients []rawClient
	for range 12 {
		client := dial(t, s)
		_, _ = io.WriteString(client, healthRequest+"Padding: "+padding) // The server may close the connection.
		clients = append(clients, client)
	}
	rejections := make(chan error, len(clients))
	for _, client := range clients {
		go func() {
			_, err := client.Read(make([]byte, 1))
			rejections <- err
		}()
	}
	for range 4 { // 8 MiB holds eight of these headers.
		if err := <-rejections; os.IsTimeout(err) {
			t.Fatal("fewer than 4 of 12 connections were rejected")
		}
	}
	s.Get("/healthz").RequireStatus(200)
}

func TestSlowUploadLosesItsMemoryWhenOthersNeedIt(t *testing.T) {
	storetest.SkipIfShort(t)
	t.Parallel()
	s := servertest.New(t, "--max-memory=64MiB")
	// The file part is buffered, so this small body holds 25 of the 38 MiB.
	contentType, body, _ := form{"file", strings.Repeat(strings.Repeat("x", 1023)+"\n", 25<<10)}.Encode()
	compressed := compressGzip(body)
	stalled := dial(t, s).post("/datasets", "Content-Type: "+contentType, "Content-Encoding: gzip", formatContentLength(len(compressed))).
		send(string(compressed[:len(compressed)-100]))
	storetest.WaitUntil(t, "the upload holds its memory", func() bool {
		return regexp.MustCompile(`memory_reserved_bytes 2\.\d+e\+07`).Match(s.Get("/metrics").Body)
	})
	storetest.WaitUntil(t, "a second upload gets the memory", func() bool {
		return s.With("Content-Type", contentType).Post("/datasets?dry_run", body).Status != http.StatusTooManyRequests
	})
	stalled.assertResponse(408, "needed its memory")
}

func TestJobPagesReserveTheirMemory(t *testing.T) {
	if testing.Short() {
		t.Skip("stores many large jobs")
	}
	t.Parallel()
	s := servertest.New(t, "--max-memory=16MiB")
	// Each job's metrics repeat its long class labels.
	labels := buildCSV("x,y", 40, func(i int) string { return fmt.Sprint(i*7%20, ".5,", strings.Repeat("ab"[i*7%20/10:][:1], 50_000)) })
	jobCount := 0
	for textBytes := 0; textBytes < 3<<20; jobCount++ {
		textBytes += len(s.Train(fmt.Sprint("target=y&model=m", jobCount, fastOptions), labels).Body)
	}
	for _, path := range []string{"/jobs", "/models"} {
		s.Get(path).AssertProblem(http.StatusRequestEntityTooLarge, "--max-memory")
		s.Get(path + "?limit=1").RequireStatus(200)
	}
}
