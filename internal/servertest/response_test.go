package servertest

import (
	"runtime"
	"sync"
	"testing"
)

// failureRecorder records a failure instead of failing the enclosing test.
type failureRecorder struct {
	testing.TB
	failed bool
}

func (f *failureRecorder) Errorf(string, ...any) { f.failed = true }

func (f *failureRecorder) Fatalf(string, ...any) {
	f.failed = true
	runtime.Goexit()
}

func TestMistypedPathsFail(t *testing.T) {
	for name, c := range map[string]struct {
		call       func(r *Response)
		shouldFail bool
	}{
		"null value":             {func(r *Response) { r.Value("metrics.validation") }, false},
		"mistyped value":         {func(r *Response) { r.Value("metrics.validaton") }, true},
		"index out of range":     {func(r *Response) { r.JSON("predictions.1") }, true},
		"absent property":        {func(r *Response) { r.AssertAbsent("metrics.train") }, false},
		"present property":       {func(r *Response) { r.AssertAbsent("metrics.validation") }, true},
		"mistyped absent name":   {func(r *Response) { r.AssertAbsent("metrics.validaton") }, true},
		"mistyped absent parent": {func(r *Response) { r.AssertAbsent("metrcs.train") }, true},
	} {
		recorder := &failureRecorder{TB: t}
		var call sync.WaitGroup
		call.Go(func() {
			c.call(&Response{Body: []byte(`{"metrics":{"validation":null},"predictions":[1]}`), t: recorder})
		})
		call.Wait()
		if recorder.failed != c.shouldFail {
			t.Errorf("%s: failed=%v, expected %v", name, recorder.failed, c.shouldFail)
		}
	}
}
