package api_test

import (
	"bufio"
	"fmt"
	"io"
	"net"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/radialine/radialine/internal/servertest"
	"github.com/radialine/radialine/internal/store/storetest"
)

// rawClient writes HTTP by hand, for requests that net/http's client cannot send.
type rawClient struct {
	*net.TCPConn
	t *testing.T
}

func dial(t *testing.T, s *servertest.Server) rawClient {
	t.Helper()
	conn, err := net.Dial("tcp", strings.TrimPrefix(s.URL, "http://"))
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { conn.Close() })
	if err := conn.SetDeadline(time.Now().Add(time.Minute)); err != nil {
		t.Fatal(err)
	}
	return rawClient{conn.(*net.TCPConn), t}
}

func (c rawClient) send(text string) rawClient {
	c.t.Helper()
	if _, err := io.WriteString(c, text); err != nil {
		c.t.Fatal(err)
	}
	return c
}

func (c rawClient) post(path string, headers ...string) rawClient {
	c.t.Helper()
	return c.send(fmt.Sprintf("POST %s HTTP/1.1\r\nHost: localhost\r\n%s\r\n\r\n", path, strings.Join(headers, "\r\n")))
}

func (c rawClient) assertResponse(status int, phrase string) {
	c.t.Helper()
	response, err := http.ReadResponse(bufio.NewReader(c), nil)
	if err != nil {
		c.t.Fatal(err)
	}
	defer response.Body.Close()
	if body, err := io.ReadAll(response.Body); err != nil || response.StatusCode != status || !strings.Contains(string(body), phrase) {
		c.t.Errorf("got %d, %v: %.300s; expected %d with %q", response.StatusCode, err, body, status, phrase)
	}
}

func formatContentLength(n int) string { return fmt.Sprint("Content-Length: ", n) }

func TestErrorReachesClientThatWritesWholeBodyFirst(t *testing.T) {
	storetest.SkipIfShort(t)
	t.Parallel()
	s := servertest.New(t, "--max-predict-body=1MiB")
	large := "a,y\n" + strings.Repeat("1.5,2.5\n", 3<<20)
	dial(t, s).post("/predict?model=m", formatContentLength(len(large))).send(large).assertResponse(413, "--max-predict-body")
	dial(t, s).post("/train?model=m&taget=y", formatContentLength(len(large))).send(large).assertResponse(400, "taget")
	dial(t, s).post("/trian", formatContentLength(len(large))).send(large).assertResponse(404, "/train")
	dial(t, s).post("/predict?model=m", "Transfer-Encoding: chunked").
		send(fmt.Sprintf("%x\r\n{\"instances\":[%s\r\n0\r\n\r\n", 14+24<<20, strings.Repeat("[1],", 6<<20))).assertResponse(413, "--max-predict-body")
}

func TestOversizedBodyIsRejectedByContentLength(t *testing.T) {
	storetest.SkipIfShort(t)
	t.Parallel()
	s := servertest.New(t)
	dial(t, s).post("/train?model=m&target=y", formatContentLength(2<<30), "Expect: 100-continue").assertResponse(413, "--max-body")
	dial(t, s).post("/train?model=m&target=y", formatContentLength(2<<30)).assertResponse(413, "--max-body")
}

func TestInterruptedUploadStoresNothing(t *testing.T) {
	t.Parallel()
	servertest.RunOnEachDatabase(t, func(t *testing.T, s *servertest.Server) {
		table := buildPlaneCSV(20_000)
		formType, formBody, _ := form{"file", table + table}.Encode()
		for _, path := range []string{"/train?model=m&target=y", "/datasets"} {
			for _, c := range []rawClient{
				dial(t, s).post(path, formatContentLength(2*len(table))).send(table),
				dial(t, s).post(path, "Transfer-Encoding: chunked").send(fmt.Sprintf("%x\r\n%s\r\n", len(table), table)),
				dial(t, s).post(path, formatContentLength(len(formBody)), "Content-Type: "+formType).send(string(formBody[:len(table)])),
			} {
				if err := c.CloseWrite(); err != nil {
					t.Fatal(err)
				}
				c.assertResponse(400, "interrupted")
			}
		}
		assertEqual(t, "jobs and datasets", s.Get("/jobs").JSON("jobs")+s.Get("/datasets").JSON("datasets"), "[][]")
	})
}

func TestStalledClientsTimeOut(t *testing.T) {
	storetest.SkipIfShort(t)
	t.Parallel()
	s := servertest.New(t, "--header-timeout=1s", "--stall-timeout=1s")
	unfinished := dial(t, s).send("POST /train HTTP/1.1\r\nHost: localhost\r\n")
	silent := dial(t, s).post("/predict", formatContentLength(100))
	stalled := dial(t, s).post("/datasets", formatContentLength(1<<20)).send(buildPlaneCSV(500))
	trickling := dial(t, s).post("/datasets", formatContentLength(1<<20)).send("a\n")
	go func() {
		for range time.Tick(50 * time.Millisecond) {
			if _, err := io.WriteString(trickling, "1\n"); err != nil {
				return
			}
		}
	}()
	for _, c := range []rawClient{silent, stalled, trickling} {
		c.assertResponse(408, "--stall-timeout")
	}
	if _, err := io.ReadAll(unfinished); err != nil {
		t.Errorf("the connection with unfinished headers stayed open: %v", err)
	}
}

func TestStallTimeoutDoesNotLimitSteadyUploadOrWait(t *testing.T) {
	storetest.SkipIfShort(t)
	t.Parallel()
	s := servertest.New(t, "--stall-timeout=2s", "--role=serve")
	waited := make(chan time.Duration)
	go func() {
		start := time.Now()
		_, _ = s.Try(http.MethodPost, "/train?model=m&wait=3s&"+fastIrisOptions, readIris(t))
		waited <- time.Since(start)
	}()
	const chunkCount = 30
	chunk := strings.Repeat("1.5\n", 1024)
	c := dial(t, s).post("/datasets", formatContentLength(2+chunkCount*len(chunk))).send("a\n")
	ticker := time.Tick(100 * time.Millisecond)
	for range chunkCount {
		<-ticker
		c.send(chunk)
	}
	c.assertResponse(201, fmt.Sprint(`"rows":`, chunkCount*1024))
	if elapsed := <-waited; elapsed < 3*time.Second {
		t.Errorf("a wait of 3s ended after %v", elapsed)
	}
}
