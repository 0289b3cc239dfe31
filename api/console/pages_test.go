//go:build browser

package console_test

import (
	"fmt"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"

	"github.com/radialine/radialine/internal/servertest"
)

const (
	fastIrisOptions = "model=iris&target=species&algorithm=adaline&params.rule=least_squares"
	// An ADALINE with these settings never stops before its last epoch.
	nonConvergingOptions = "model=and&target=t&algorithm=adaline&preset=textbook&params.tolerance=0"
)

func readExample(t *testing.T, name string) string {
	return servertest.ReadFile(t, "examples/"+name+".csv")
}

// generateCSV returns a header and n rows.
func generateCSV(header string, n int, row func(i int) string) string {
	lines := []string{header}
	for i := range n {
		lines = append(lines, row(i))
	}
	return strings.Join(lines, "\n")
}

func (b *browserTab) signIn(key string) {
	b.t.Helper()
	b.fillField("API key", key)
	b.pressControl("Sign in")
}

// signOut waits for the reload, so that later steps do not run on the old document.
func (b *browserTab) signOut() {
	b.t.Helper()
	b.pressControl("Sign out")
	b.waitForText("This server needs an API key")
}

func TestUploadToRollback(t *testing.T) {
	t.Run("without keys", func(t *testing.T) {
		s := servertest.New(t)
		checkUploadToRollback(openTab(t, s.URL, ""), s)
	})
	t.Run("with keys", func(t *testing.T) {
		s := servertest.New(t, "--api-keys=admin:clé")
		b := openTab(t, s.URL, "")
		b.signIn("clé")
		checkUploadToRollback(b, s.WithKey("clé"))
		b.signOut()
	})
}

func checkUploadToRollback(b *browserTab, s *servertest.Server) {
	t, iris := b.t, readExample(b.t, "iris")
	b.uploadFile("Choose a file", "iris.csv", iris)
	b.waitForText("150 rows and 5 columns", "petal_width number 0.1 to 2.5", "Classification into 3 classes, from 4 columns")
	b.submitTraining("Version 1 went live")
	b.captureChart("Loss by epoch")

	b.pressControl("Train")
	b.toggleCheckbox("Use sepal_width")
	b.selectOption("Algorithm", "M")
	b.waitForText("from 3 columns", "ignore=sepal_width")
	b.submitTraining("Version 2 went live")

	b.pressControl("Open the model")
	b.waitForText("iris@2 live", "MADALINE classification of species", "Baseline 33.3%", "Confusion matrix", "Feature importance")
	b.fillField("sepal_length", "5")
	b.fillField("petal_length", "1.4")
	b.fillField("petal_width", "0.2")
	b.pressControl("Predict")
	b.waitForText("species setosa")

	b.uploadFile("Predict a file", "new.csv", iris)
	expected := s.With("Accept", "text/csv").Post("/predict?model=iris&keep=*&on_error=null", iris).RequireStatus(200).Body
	if actual := b.waitForDownload("new-predictions.csv"); actual != string(expected) {
		t.Errorf("the predictions are %.200q, expected %.200q", actual, expected)
	}
	b.pressControl("↓ ONNX")
	if b.waitForDownload("iris-2.onnx") != string(s.Get("/models/iris/onnx").RequireStatus(200).Body) {
		t.Error("the download differs from the API's file")
	}

	b.pressControl("Roll back to version 1")
	b.pressControl("Roll back")
	b.waitForText("Version 1 live")
	if live := s.Post("/predict?model=iris", iris).Number("version"); live != 1 {
		t.Errorf("version %v is live after the rollback", live)
	}
	b.pressControl("Promote version 2")
	b.pressControl("Promote")
	b.waitForText("Version 2 live")
}

func TestControlsMatchKeyScopes(t *testing.T) {
	s := servertest.New(t, "--api-keys=predict:predict,train:train,monitor:monitor")
	for range 2 {
		s.WithKey("train").Train(fastIrisOptions, readExample(t, "iris"))
	}
	b := openTab(t, s.URL, "models/iris")
	for key, expectedControl := range map[string]string{"predict": "Try a prediction", "train": "↓ Weights", "monitor": "Learning curve"} {
		b.signIn(key)
		b.waitForText("iris@2 live", expectedControl)
		b.waitForNoText("Roll back")
		b.signOut()
	}

	b = openTab(t, s.URL, "train", "401")
	b.signIn("wrong")
	b.waitForText("That is not one of this server's keys")
	b.signIn("predict")
	b.waitForText("It needs the scope train")
}

func TestMarkupStaysText(t *testing.T) {
	const name, target, label, category = "<img src=x onerror=alert(1)>", "<u>kind</u>", "<script>x()</script>", "</option><u>&amp;"
	s := servertest.New(t)
	b := openTab(t, s.URL, "")
	requireLiteralText := func(phrases ...string) {
		t.Helper()
		b.waitForText(phrases...)
		if n := b.countElements("main :is(img, u, script)"); n > 0 {
			t.Errorf("%d elements came from the table", n)
		}
	}
	b.uploadFile("Choose a file", "marked.csv", generateCSV(name+",<u>same</u>,group,"+target, 60, func(i int) string {
		return fmt.Sprintf("%d.5,1,%s,%s", i%2*10+i%7, []string{category, "plain", "other"}[i%3], []string{label, "plain"}[i%2])
	}))
	requireLiteralText(name, target, label, category, "<u>same</u> number 1 to 1 Left out")
	b.submitTraining("Version 1 went live")
	requireLiteralText(`"<u>same</u>"`)
	b.pressControl("Open the model")
	b.fillField(name, "1")
	b.pressControl("Predict")
	requireLiteralText(name, category, target+" "+label)

	if !evaluate[bool](openTab(t, s.URL, "", "TrustedHTML"), `() => { try { document.body.innerHTML = "<u>"; return false } catch { return true } }`) {
		t.Error("the policy lets a script write markup")
	}
}

func TestCurlCommandTrainsSameModel(t *testing.T) {
	const file, target = "it's $HOME.csv", "Price, in $ & 'cents' [net]"
	s := servertest.New(t)
	b := openTab(t, s.URL, "")
	path := b.uploadFile("Choose a file", file, generateCSV(`"`+target+`",a,b`, 40, func(i int) string { return fmt.Sprint(i*i%17, ".5,", i%11, ",", i%7) }))
	b.selectOption("Column to predict", "P")
	b.waitForText("Regression, from 2 columns")
	shell := exec.CommandContext(t.Context(), "sh", "-c", evaluate[string](b, `() => document.querySelector("pre").textContent`))
	shell.Dir = filepath.Dir(path)
	if output, err := shell.CombinedOutput(); err != nil {
		t.Fatalf("%v: %s", err, output)
	}
	b.submitTraining("Version 2")
	if byCurl, byPage := s.Get("/models/it-s-HOME@1/weights"), s.Get("/models/it-s-HOME@2/weights"); byCurl.RequireStatus(200).JSON("weights") != byPage.JSON("weights") {
		t.Error("the two models differ")
	}
	b.pressControl("Open the model")
	b.waitForText("regression of " + target)
	b.captureChart("Predicted against actual values")
	b.captureChart("Predicted surface")
}

func TestOverrideParseOptionsAndExclusions(t *testing.T) {
	s := servertest.New(t)
	b := openTab(t, s.URL, "", "422")
	b.uploadFile("Choose a file", "old.csv", generateCSV("id,town,size,sold", 60, func(i int) string {
		return fmt.Sprint(i+1, ",", []string{"Z\xfcrich", "Bern", "Basel"}[i%3], ",", i*i%13, ",", i*i%13 > 5)
	}))
	b.pressControl("Try encoding=windows-1252")
	b.waitForText("Zürich", "Left out: it looks like an id", "from 2 columns")
	b.toggleCheckbox("Use id")
	b.waitForText("from 3 columns", "features=id,town,size")
	b.waitForNoText("Left out")
	b.sendKeys(" ")
	b.waitForText("Left out: it looks like an id", "from 2 columns")
	b.submitTraining("Version 1 went live")
}

func TestTraceStepper(t *testing.T) {
	const boundary = "The patterns, and each unit's boundary"
	b := openTab(t, servertest.New(t).URL, "")
	b.trainExample("XOR")
	b.waitForText("Step 1 of 12", "Net 0.55, 0.45", "New w, b, unit 1 −0.725, −0.575, −0.475")
	first := b.captureChart(boundary)
	b.pressControl("Next step")
	b.sendKeys(kb.Enter) // The button keeps the focus.
	b.waitForText("Epoch 1, pattern 3")
	b.focusControl("Step")
	b.sendKeys(kb.End)
	b.waitForText("Epoch 3, pattern 4", "1.3203125, −1.3390625, −1.0671875")
	b.waitForChartChange(boundary, first)
	b.pressControl("Open the model")
	b.waitForText("Where a unit's net is 0")
	b.captureChart("Decision regions")

	b.pressControl("Train")
	b.pressControl("Choose another table")
	b.trainExample("AND")
	b.focusControl("Step")
	b.sendKeys(strings.Repeat(kb.ArrowRight, 3))
	b.waitForText("New w, b 0.1779, 0.1559, −0.1979")
}

func TestForecastChartAndDownload(t *testing.T) {
	const chart = "The history, the forecast and its band"
	b := openTab(t, servertest.New(t).URL, "")
	b.trainExample("Sunspots")
	b.pressControl("Open the model")
	b.fillField("Steps ahead", "20")
	b.waitForText()
	b.captureChart(chart)
	b.pressControl("↓ CSV")
	if lines := strings.Count(b.waitForDownload("sunspots-forecast.csv"), "\n"); lines != 21 {
		t.Errorf("the file has %d lines", lines)
	}
	b.focusControl(chart)
	b.sendKeys(kb.End + kb.ArrowLeft)
	b.waitForText("Time2027")
}

func TestRunningCancelledAndFailedJobs(t *testing.T) {
	s := servertest.New(t)
	b := openTab(t, s.URL, "jobs")
	b.waitForText("No jobs yet")
	rows := generateCSV("a,b,t", 20_000, func(i int) string { return fmt.Sprint(i%7, ",", i%5, ",", i%2) })
	id := s.Post("/train?"+nonConvergingOptions+"&params.learning_rate=0.001&params.max_epochs=1000000", rows).RequireStatus(202).Text("id")
	b.pressControl("and") // Polling has added the job to the list.
	b.waitForText("running")
	b.waitForChartChange("Loss by epoch", b.captureChart("Loss by epoch"))
	b.pressControl("Cancel")
	b.waitForText("The job was cancelled")
	if state := s.Get("/jobs/" + id).Text("state"); state != "cancelled" {
		t.Errorf("the job is %s", state)
	}

	failed := s.Post("/train?model=divergent&target=t&algorithm=adaline&preset=textbook&params.learning_rate=50&wait=1m", readExample(t, "and"))
	b.pressControl("Jobs")
	b.pressControl("divergent")
	b.waitForText("Training failed: " + failed.RequireStatus(422).Text("job.error"))
}

func TestLogScaleHandlesNearZeroLoss(t *testing.T) {
	s := servertest.New(t)
	job := s.Train(nonConvergingOptions+"&task=regression&params.learning_rate=0.2&params.max_epochs=200", "a,t\n1,2.1\n-1,-0.3\n")
	b := openTab(t, s.URL, "jobs/"+job.Text("id"))
	linear := b.captureChart("Loss by epoch")
	b.toggleCheckbox("Log scale")
	b.waitForChartChange("Loss by epoch", linear)
}

func TestErrorsShowTheirCause(t *testing.T) {
	s := servertest.New(t)
	b := openTab(t, s.URL, "", "Failed to load resource")
	const ragged = "a,b\n1,2\n3,4\n5,6,7,8\n"
	b.uploadFile("Choose a file", "ragged.csv", ragged)
	b.waitForText(s.Post("/datasets", ragged).Text("detail"))
	b.runSteps(chromedp.Evaluate[chromedp.Void](formatCall("(hash) => void (location.hash = hash)", "/models/absent")))
	b.waitForText("This page could not be loaded", s.Get("/models/absent").Text("detail"))
	s.Stop()
	b.pressControl("Jobs")
	b.waitForText("The server cannot be reached")
}

// The number of DOM elements must not grow with the number of columns, epochs or models.
func TestElementCountIsBounded(t *testing.T) {
	s := servertest.New(t)
	b := openTab(t, s.URL, "")
	requireMaxElements := func(maxCount int, phrases ...string) {
		t.Helper()
		b.waitForText(phrases...)
		if n := b.countElements("main *:not(option)"); n > maxCount {
			t.Errorf("the page with %q has %d elements", phrases, n)
		}
	}
	formatRow := func(formatCell func(column int) string) string {
		return strings.ReplaceAll(generateCSV("", 2000, formatCell)[1:], "\n", ",")
	}
	b.uploadFile("Choose a file", "wide.csv", generateCSV(formatRow(func(j int) string { return fmt.Sprint("c", j) }), 30, func(i int) string {
		return formatRow(func(j int) string { return fmt.Sprint((i+1)*(j+3)%2003, ".5") })
	}))
	b.selectOption("Algorithm", "A")
	requireMaxElements(600, "1–20 of 2,000")
	b.fillField("Filter by name", "c1234")
	b.waitForText("c1234 number")
	b.submitTraining("Version 1")
	b.pressControl("Open the model")
	requireMaxElements(600, "1–10 of 1,999")

	s.Train(nonConvergingOptions+"&params.learning_rate=0.001&params.max_epochs=100000", readExample(t, "and"))
	b.pressControl("Jobs")
	b.pressControl("and@1")
	b.focusControl("Loss by epoch")
	requireMaxElements(200, "Epoch100,000")

	for i := range 998 {
		s.Train(fmt.Sprintf("model=m%03d&target=t&algorithm=adaline&preset=textbook&params.max_epochs=1", i), readExample(t, "and"))
	}
	b.pressControl("Models")
	requireMaxElements(600, "1–20 of 1,000")
	b.fillField("Filter by name", "m997")
	b.pressControl("m997")
	b.waitForText("m997@1")
}
