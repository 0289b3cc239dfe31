//go:build browser

package console_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"

	"github.com/radialine/radialine/internal/servertest"
)

// generateSalesCSV returns 60 rows of price, units, rank and age. formatAge writes the last cell of row i.
func generateSalesCSV(formatAge func(i int) string) string {
	return generateCSV("price,units,rank,age", 60, func(i int) string {
		return fmt.Sprintf("%d.5,%d.25,%d.75,%s", i*7%23, i*7%23*2+i%3, i*5%19, formatAge(i))
	})
}

// formatAgeWith returns a formatter that writes cell in row 7, and a number in the others.
func formatAgeWith(cell string) func(int) string {
	return func(i int) string {
		if i == 7 {
			return cell
		}
		return fmt.Sprint(i*3%31, ".5")
	}
}

func (b *browserTab) toggleCheckbox(name string) {
	b.t.Helper()
	b.focusControl(name)
	b.sendKeys(" ")
}

func TestSelectionsSurviveOtherChanges(t *testing.T) {
	s := servertest.New(t)
	b := openTab(t, s.URL, "", "422") // The dry run rejects MADALINE for a regression.
	b.uploadFile("Choose a file", "sales.csv", generateSalesCSV(formatAgeWith("1")))
	b.selectOption("Column to predict", "u")
	b.toggleCheckbox("Use rank")
	b.pressControl("Settings")
	b.fillField("Seed", "7")
	b.selectOption("Algorithm", "A")
	b.fillField("Max epochs", "9")
	b.selectOption("Algorithm", kb.ArrowDown)
	b.waitForText("algorithm=madaline", "params.max_epochs=9")
	b.selectOption("Algorithm", kb.ArrowUp)

	b.pressControl("Read the file differently")
	b.fillField("Also means missing", "-999")
	b.waitForText("missing=-999", "ignore=rank", "from 2 columns")
	b.fillField("Column names", "units,rank,price,d") // Selections follow the columns, not their former names.
	b.waitForText("target=rank", "ignore=price", "from 2 columns")
	b.submitTraining("Version 1 went live")

	model := s.Get("/models/sales")
	actual := fmt.Sprintln(model.Text("target"), model.Text("features.0.name"), model.Text("features.1.name"),
		len(model.List("features")), model.Number("seed"), model.Number("params.max_epochs"))
	if expected := "rank units d 2 7 9\n"; actual != expected {
		t.Errorf("the model has %q, expected %q", actual, expected)
	}
}

func TestClickRightAfterTypingSubmitsTheOption(t *testing.T) {
	s := servertest.New(t)
	proxy := startProxy(t, s)
	b := openTab(t, proxy.url, "")
	b.uploadFile("Choose a file", "sales.csv", generateSalesCSV(formatAgeWith("-999")))
	b.selectOption("Column to predict", "u")
	b.pressControl("Read the file differently")
	b.focusControl("Also means missing")
	b.sendKeys("-999")
	release := proxy.delayRequests(t, "POST /datasets")
	b.runSteps(chromedp.Click(chromedp.CSS("button[type=submit]")))
	release()
	b.waitForText("Version 1 went live")
	if minimum := s.Get("/models/sales").Number("features.2.min"); minimum < 0 {
		t.Errorf("the minimum of age is %v, so missing=-999 was not sent", minimum)
	}
}

func TestUnreadableColumnCanBeExcludedOrFixed(t *testing.T) {
	b := openTab(t, servertest.New(t).URL, "", "422")
	b.uploadFile("Choose a file", "sales.csv", generateSalesCSV(formatAgeWith(`"not known, sorry"`)))
	b.selectOption("Column to predict", "u")
	b.waitForText("age unreadable", "Try categorical=age")
	b.saveScreenshots("train-unreadable")
	b.toggleCheckbox("Use age")
	b.waitForText("from 2 columns")
	b.submitTraining("Version 1 went live")

	b.pressControl("Train")
	b.toggleCheckbox("Use age")
	b.pressControl("Try missing=not known, sorry")
	b.waitForText("age number", "from 3 columns")
}

func TestTruncatedCellIsNotSuggestedAsAValue(t *testing.T) {
	b := openTab(t, servertest.New(t).URL, "", "422")
	b.uploadFile("Choose a file", "sales.csv", generateSalesCSV(formatAgeWith(strings.Repeat("word ", 30)+"end")))
	b.waitForText("Try categorical=age", "Set also means missing…")
	b.waitForNoText("Try missing")
}

func TestReadErrorShowsFirstLinesAndOptions(t *testing.T) {
	b := openTab(t, servertest.New(t).URL, "", "422")
	rows := strings.Replace(generateSalesCSV(formatAgeWith("1")), ",age", "", 1)
	b.uploadFile("Choose a file", "short-header.csv", rows)
	b.waitForText("1 price,units,rank 2 0.5,0.25,0.75,0.5")
	b.saveScreenshots("train-read-error")
	b.pressControl("Set column names…")
	b.sendKeys("price,units,rank,age" + kb.Tab)
	b.waitForText("60 rows and 4 columns")
	b.submitTraining("Version 1 went live")
}

func TestRetryFailedJobWithOtherSettings(t *testing.T) {
	s := servertest.New(t)
	const options = "model=sales&target=units&ignore=rank&algorithm=adaline&preset=textbook&min_score=-1000&params.learning_rate=50&wait=1m"
	id := s.Post("/train?"+options, generateSalesCSV(formatAgeWith("1"))).RequireStatus(422).Text("job.id")
	b := openTab(t, s.URL, "jobs/"+id)
	b.waitForText("regression of units", "Training failed", "Ignore rank", "Learning rate 50")
	b.saveScreenshots("job-failed")
	b.pressControl("Change settings and retry")
	b.pressControl("Settings")
	b.fillField("Learning rate", "0.0001")
	b.waitForText("from 2 columns")
	b.saveScreenshots("train-retry")
	b.submitTraining("Version 1 went live")
	b.waitForText("Target units", "Ignore rank", "Preset textbook", "Min score −1000", "Learning rate 0.0001")
}

func TestSevereWarningsComeFirst(t *testing.T) {
	s := servertest.New(t)
	job := s.Train("model=m&target=y&algorithm=adaline", generateCSV("a,b,c,d,e,y", 100, func(i int) string {
		labels, target := []string{"red", "Red", "blue", "green"}, ""
		if i%10 > 0 {
			target = fmt.Sprint(i*i%37, ".5")
		}
		return strings.Join([]string{labels[i%4], labels[i/2%4], labels[i/3%4], labels[i/5%4], labels[i/7%4], target}, ",")
	}))
	b := openTab(t, s.URL, "jobs/"+job.Text("id"))
	b.waitForText("10 rows", "letter case")
	if text := b.readText(); strings.Index(text, "10 rows") > strings.Index(text, "letter case") {
		t.Errorf("the warning about letter case precedes the one about excluded rows: %s", text)
	}
}

func TestSwaggerFormTrainsWithItsDefaults(t *testing.T) {
	s := servertest.New(t)
	path := filepath.Join(t.TempDir(), "iris.csv")
	b := openTab(t, s.URL, "", "Failed to load resource")
	b.requireNoError(os.WriteFile(path, []byte(readExample(t, "iris")), 0o600))
	b.runSteps(chromedp.Navigate(s.URL+"/docs"), chromedp.Click(chromedp.CSS("#operations-training-train button")),
		chromedp.Click(chromedp.CSS(".try-out__btn")))
	b.runSteps(chromedp.SendKeys(chromedp.CSS("[data-param-name=model] input"), "iris"),
		chromedp.SetUploadFiles(chromedp.CSS(".opblock-section-request-body [type=file]"), []string{path}))
	b.runSteps(chromedp.Click(chromedp.CSS("[data-param-name=target] .json-schema-form-item-add")),
		chromedp.SendKeys(chromedp.CSS("[data-param-name=target] input"), kb.End+strings.Repeat(kb.Backspace, len("string"))+"species")) // A new item starts as "string".
	// Swagger UI debounces its inputs, so the first clicks may send an incomplete form.
	b.waitForScript("status 202", `() => {
		if (document.querySelector(".live-responses-table .response .response-col_status")?.textContent === "202") return true;
		if (!document.querySelector(".loading-container")) document.querySelector("button.execute").click();
		return false;
	}`)
}

func TestValidationOptions(t *testing.T) {
	s := servertest.New(t)
	b := openTab(t, s.URL, "")
	b.saveScreenshots("train-start")
	b.uploadFile("Choose a file", "sales.csv", generateCSV("shop,week,x,y", 120, func(i int) string {
		return fmt.Sprintf("s%d,%d,%d.5,%d.25", i%20, i/20, i*7%31, i*7%31*2+i%3)
	}))
	b.selectOption("Algorithm", "A")
	b.pressControl("Validation and scoring")
	b.selectOption("Group column", "s")
	b.selectOption("Regression loss", "h")
	b.waitForText("shop group", "from 2 columns", "share no value of “shop”")
	b.saveScreenshots("train-options")
	b.submitTraining("Version 1 went live")
	b.waitForText("Group shop", "Loss huber", "share no value of “shop”")

	b.pressControl("Change settings and retry")
	b.pressControl("Validation and scoring")
	b.selectOption("Group column", kb.Home)
	b.selectOption("Order by", "w")
	b.waitForText("from 3 columns", "the latest by “week”", "loss=huber")
}

func TestPlanErrorOffersReadOptions(t *testing.T) {
	b := openTab(t, servertest.New(t).URL, "", "422")
	b.uploadFile("Choose a file", "readings.csv", generateCSV("x,y", 200, func(i int) string {
		if i%4 == 0 {
			return fmt.Sprint(i*7%31, ".5,-9.99")
		}
		return fmt.Sprintf("%d.5,0.%02d", i*7%31, i*7%31*3+i%3)
	}))
	b.pressControl("Try missing=-9.99")
	b.waitForText("from 1 column and 150 rows")
}
