//go:build browser

package console_test

import (
	"fmt"
	"testing"

	"github.com/chromedp/chromedp"

	"github.com/radialine/radialine/internal/servertest"
	"github.com/radialine/radialine/internal/store/storetest"
)

func (b *browserTab) goBack() {
	b.t.Helper()
	b.runSteps(chromedp.Evaluate[chromedp.Void]("history.back()"))
}

func TestBackRestoresFilterAndPage(t *testing.T) {
	s := servertest.New(t)
	for i := range 45 {
		s.Train(fmt.Sprintf("model=%c%02d&target=t&algorithm=adaline&preset=textbook&params.max_epochs=1", "ab"[i/15%2], i), readExample(t, "and"))
	}
	b := openTab(t, s.URL, "models")
	b.fillField("Filter by name", "a")
	b.pressControl("Next page")
	b.pressControl("a44")
	b.waitForText("a44@1")
	b.goBack()
	b.waitForText("21–30 of 30")

	b.pressControl("Jobs")
	b.selectOption("State", "S")
	b.pressControl("Next page")
	b.pressControl("b20@1")
	b.waitForText("Training b20")
	b.goBack()
	b.waitForText("Page 2", "b20@1")
	if state := evaluate[string](b, `() => document.querySelector("select").value`); state != "succeeded" {
		t.Errorf("the state filter is %q, expected succeeded", state)
	}
}

func TestRevokedKeyShowsSignIn(t *testing.T) {
	proxy := startProxy(t, servertest.New(t, "--api-keys=admin:old"))
	b := openTab(t, proxy.url, "models", "401")
	b.signIn("old")
	b.waitForText("No models yet")
	proxy.backend.Store(servertest.New(t, "--api-keys=admin:new"))
	b.pressControl("Jobs")
	b.signIn("new")
	b.waitForText("No jobs yet")
}

func TestCurveRestartsWithItsJob(t *testing.T) {
	database := storetest.SQLite(t)
	first := servertest.Start(t, database)
	proxy := startProxy(t, first)
	rows := generateCSV("a,b,t", 20_000, func(i int) string { return fmt.Sprint(i%7, ",", i%5, ",", i%2) })
	id := first.Post("/train?"+nonConvergingOptions+"&params.learning_rate=0.001&params.max_epochs=1000000", rows).RequireStatus(202).Text("id")
	b := openTab(t, proxy.url, "jobs/"+id, "Failed to load resource")
	b.captureChart("Loss by epoch")
	first.Stop() // Returns the job to the queue.
	b.waitForText("Trying again")

	second := servertest.Start(t, database)
	storetest.WaitUntil(t, "the job has restarted", func() bool { return second.Get("/jobs/"+id).Text("state") == "running" })
	second.Post("/jobs/"+id+"/cancel", nil).RequireStatus(200)
	proxy.backend.Store(second)
	b.waitForText("The job was cancelled")
	b.retryUntil("a curve of the second run only", func() error {
		epochCount := len(second.Get("/jobs/" + id + "/epochs?limit=25000").List("epochs"))
		// The legend shows the last epoch. Fewer than two epochs have no chart.
		return b.checkScript(`(count) => document.querySelector(".u-value")?.textContent.replaceAll(",", "") === (count > 1 ? count : undefined)`,
			fmt.Sprint(epochCount))
	})
}

func TestTraceShowsInitialWeightsAndEncoding(t *testing.T) {
	s := servertest.New(t)
	const options = "model=m&target=t&algorithm=adaline&preset=textbook&scale=true&params.trace=true&params.initial_weights=0.25,0.5&params.initial_bias=0.75"
	job := s.Train(options, "a,b,t\n0,10,no\n0,20,no\n4,10,no\n4,20,yes\n")
	b := openTab(t, s.URL, "jobs/"+job.Text("id"))
	b.waitForText("Initial w, b 0.25, 0.5, 0.75", "target +1 for “yes”, −1 for “no”", "x1 (a − 2) / 2", "x2 (b − 15) / 5")
	b.saveScreenshots("trace")
}
