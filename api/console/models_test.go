//go:build browser

package console_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/chromedp/chromedp/kb"

	"github.com/radialine/radialine/internal/servertest"
)

const linearSalesOptions = "model=sales&algorithm=adaline&params.rule=least_squares&"

func TestFilePredictionsKeepInputColumns(t *testing.T) {
	s := servertest.New(t)
	s.Train(linearSalesOptions+"target=y", generateCSV("x,y", 30, func(i int) string { return fmt.Sprint(i*7%31, ".5,", 2*(i*7%31)+1) }))
	b := openTab(t, s.URL, "models/sales")
	b.uploadFile("Predict a file", "new.csv", "id,x\na,1.5\n\nb,10.5\n,\nc,20.5\n")
	predictions := map[string]string{}
	for line := range strings.Lines(b.waitForDownload("new-predictions.csv")) {
		var prediction float64
		cells := strings.Split(strings.TrimSpace(line), ",")
		if _, err := fmt.Sscan(cells[2], &prediction); err == nil {
			predictions[cells[0]] = fmt.Sprintf("%s→%.0f", cells[1], prediction)
		}
	}
	if actual := fmt.Sprint(predictions); actual != "map[a:1.5→3 b:10.5→21 c:20.5→41]" {
		t.Errorf("the predictions by id are %s", actual)
	}
}

func TestFilePredictionOffersReadOptions(t *testing.T) {
	s := servertest.New(t)
	s.Train(linearSalesOptions+"target=y", generateCSV("x,day,y", 60, func(i int) string {
		return fmt.Sprintf("%d.5,2024-01-%02d,%d.25", i*7%31, i*5%28+1, i*7%31+i%3)
	}))
	b := openTab(t, s.URL, "models/sales", "422")
	b.uploadFile("Predict a file", "new.csv", "x,day\n1.5,01/02/2024\nunknown,03/04/2024\n")
	for range 2 { // The server reports one problem at a time, in either order.
		b.waitUntilIdle("a suggestion", `() => document.querySelector(".suggestions") !== null`)
		b.saveScreenshots("model-batch")
		if strings.Contains(b.readText(), "Try date_order=dmy") {
			b.pressControl("Try date_order=dmy")
		} else {
			b.pressControl("Try missing=unknown")
		}
	}
	b.waitForText("beside each prediction")
	b.waitForNoText("Try missing")
	b.waitForNoText("Try date_order")
}

func TestPromoteDialogShowsChangesAndCannotCancelASentRequest(t *testing.T) {
	s := servertest.New(t)
	rows := generateSalesCSV(formatAgeWith("1"))
	s.Train(linearSalesOptions+"target=units&features=price", rows)
	s.Train(linearSalesOptions+"target=rank&features=age&promote=false", rows)
	proxy := startProxy(t, s)
	b := openTab(t, proxy.url, "models/sales")
	b.pressControl("Promote version 2")
	b.waitForText("Target – units rank", "New required column age", "Unused column price")
	b.saveScreenshots("promote")
	b.pressControl("Cancel")
	b.waitForNoText("Every caller")

	release := proxy.delayRequests(t, "PUT /models")
	b.pressControl("Promote version 2")
	b.pressControl("Promote")
	b.waitForScript("a disabled Cancel button", `() => document.querySelector("dialog button:disabled") !== null`)
	b.sendKeys(kb.Escape + kb.Escape)
	if b.countElements("dialog[open]") != 1 {
		t.Error("the dialog can be dismissed while its request is pending")
	}
	release()
	b.waitForText("sales@2 live")
}

func TestJobShowsChangesFromTheLiveVersion(t *testing.T) {
	s := servertest.New(t)
	rows := generateSalesCSV(formatAgeWith("1"))
	s.Train(linearSalesOptions+"target=units&features=price", rows)
	job := s.Train(linearSalesOptions+"target=units&features=price,age", rows)
	b := openTab(t, s.URL, "jobs/"+job.Text("id"))
	b.waitForText("Version 2 did not go live", "Changes", "blocking", "age")
	b.saveScreenshots("job-changes")
	b.pressControl("Open the model")
	b.pressControl("Promote version 2")
	b.waitForText("this blocked its promotion: " + job.Text("not_promoted_reason"))
}

func TestPredictionIsNeverStale(t *testing.T) {
	s := servertest.New(t)
	for _, slope := range []int{2, 3} {
		s.Train(linearSalesOptions+"target=y&promote=true", generateCSV("x,y", 30, func(i int) string {
			return fmt.Sprint(i*7%31, ".5,", float64(slope)*(float64(i*7%31)+0.5))
		}))
	}
	proxy := startProxy(t, s)
	b := openTab(t, proxy.url, "models/sales", "422") // There are too few validation rows for an interval.
	b.pressControl("Roll back to version 1")
	b.pressControl("Roll back")
	b.fillField("x", "10")
	b.pressControl("Predict")
	b.waitForText("sales@1 live", "y 20", "No interval")
	b.fillField("x", "11")
	b.waitForNoText("y 20")

	release := proxy.delayRequests(t, "POST /predict")
	b.pressControl("Predict")
	evaluate[bool](b, `() => document.querySelector("[type=number]").dispatchEvent(new Event("input"))`)
	release()
	b.waitForNoText("y 22")
}

func TestForecastOffersEverySeriesAndClearsOnError(t *testing.T) {
	s := servertest.New(t, "--api-keys=admin:admin,predict:predict").WithKey("admin")
	s.Train("model=demand&target=y&time=t&series=shop&horizon=3&algorithm=adaline", generateCSV("shop,t,y", 25*30, func(i int) string {
		return fmt.Sprintf("%c,%d,%d.5", 'a'+i/30, i%30+1, 1000*(i/30)+i*i%7)
	}))
	b := openTab(t, s.URL, "models/demand", "Failed to load resource")
	b.signIn("predict")
	b.selectOption("shop", "x")
	b.pressControl("Values")
	b.waitForText("31 23,00")
	b.signOut()
	b.signIn("admin")
	b.selectOption("shop", "y")
	b.pressControl("Values")
	b.waitForText("only for the first", "31 24,00")
	b.saveScreenshots("forecast")
	b.fillField("Steps ahead", "99999999")
	b.waitForText("horizon")
	if count := b.countElements("canvas"); count > 0 {
		t.Errorf("%d charts remain under the error", count)
	}
}

func TestDeleteVersionsAndModel(t *testing.T) {
	s := servertest.New(t)
	s.Train(fastIrisOptions, readExample(t, "iris"))
	for range 5 {
		s.Train(fastIrisOptions+"&promote=false", readExample(t, "iris"))
	}
	b := openTab(t, s.URL, "models/iris")
	b.waitForText("Version 1 live Version 6 Version 5 Version 4", "The error of the probabilities. Lower is better.")
	b.saveScreenshots("model")
	b.pressControl("Next page")
	b.waitForText("Version 1 live Version 3 Version 2")
	b.pressControl("Delete version 3")
	b.pressControl("Delete")
	b.waitForText("Version 1 live Version 2")
	s.Get("/models/iris@3").AssertProblem(404)
	b.pressControl("Delete model")
	b.pressControl("Delete")
	b.waitForText("No models yet")
}
