package api

import (
	"bytes"
	"net/http"
	"net/http/httptest"
	"testing"

	"github.com/radialine/radialine/internal/fault"
	"github.com/radialine/radialine/internal/memory"
	"github.com/radialine/radialine/internal/table"
)

// FuzzOptions checks that decodeOnly any request succeeds or returns a client error, and releases its memory.
func FuzzOptions(f *testing.F) {
	const formType = "multipart/form-data; boundary=b"
	f.Add("model=m&target=a,b&features=[1]&params.hidden=2&params.hidden=3&wait=1&strict", "", "", []byte("a,b\n1,2\n"))
	f.Add(`params={"a":null}&seed=1.0`, "", "", []byte(`{"params":{"a":[1]},"params.b":"","scale":false,"target":[1,"x"],"lags":3}`))
	f.Add("model=m", "application/x-www-form-urlencoded", "", []byte("dataset=d&separator=;&validation=0.5"))
	f.Add("", formType, "", []byte("--b\r\nContent-Disposition: form-data; name=\"file\"\r\n\r\na\n1\r\n--b\r\nContent-Disposition: form-data; name=\"header\"\r\n\r\n0\r\n--b--"))
	f.Add("", formType, "deflate", []byte("\x78\x9c\x03\x00\x00\x00\x00\x01"))
	s := &Server{Budget: memory.NewBudget(64<<20, "--max-memory"), Limits: Limits{Table: table.DefaultLimits()}}
	decodeOnly := route{handler: withBody(s, sizeLimit{1 << 20, "--max-body"}, func(*responseWriter, *request, *trainOptions) error { return nil })}
	f.Fuzz(func(t *testing.T, query, contentType, encoding string, body []byte) {
		httpRequest := httptest.NewRequest(http.MethodPost, "http://localhost/train", bytes.NewReader(body))
		httpRequest.URL.RawQuery = query
		httpRequest.Header = http.Header{"Content-Type": {contentType}, "Content-Encoding": {encoding}}
		w, r := s.wrapRequest(httptest.NewRecorder(), httpRequest)
		if err := s.callHandler(w, r, &decodeOnly); err != nil && fault.KindOf(err) == fault.Internal {
			t.Fatal(err)
		}
		if reserved := s.Budget.Used(); reserved != 0 {
			t.Fatalf("%d bytes stayed reserved", reserved)
		}
	})
}
