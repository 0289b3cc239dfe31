//go:build browser

package console_test

import (
	"database/sql"
	"errors"
	"fmt"
	"testing"
	"time"

	"github.com/chromedp/chromedp/kb"

	"github.com/radialine/radialine/internal/servertest"
	"github.com/radialine/radialine/internal/store/storetest"
)

// generateLinearCSV returns 40 rows with y = 2x + offset.
func generateLinearCSV(offset int) string {
	return generateCSV("x,y", 40, func(i int) string { return fmt.Sprint(i*7%41, ".5,", 2*(i*7%41)+1+offset) })
}

func TestServingSettingsAndLivePerformance(t *testing.T) {
	database := storetest.SQLite(t)
	s := servertest.Start(t, database)
	for offset := range 3 {
		s.Train(fmt.Sprint(linearSalesOptions, "target=y&promote=", offset == 0), generateLinearCSV(offset))
	}
	b := openTab(t, s.URL, "models/sales", "400")
	b.waitForText("There are no labels", "Log Off")
	b.pressControl("Change serving settings")
	b.selectOption("Log", kb.ArrowDown)
	b.fillField("Id column", "<u>order</u>")
	b.selectOption("Shadow version", "2")
	b.selectOption("Canary version", "3")
	b.fillField("Canary fraction", "a tenth")
	b.pressControl("Save")
	b.waitForScript("an error", `() => document.querySelector("dialog [role=alert]")?.innerText.includes("fraction") ?? false`)
	b.fillField("Canary fraction", "0.1")
	b.saveScreenshots("serving-settings")
	b.pressControl("Save")
	b.waitForText("100% of rows by “<u>order</u>”", "Shadow Version 2", "Canary Version 3, for 10% of requests")

	b.retryUntil("the shadow and the canary", func() error {
		s.With("Idempotency-Key", "labels").Post("/feedback?model=sales", generateLinearCSV(4)).RequireStatus(200)
		if count := len(s.Get("/models/sales/performance").List("versions")); count < 3 {
			return fmt.Errorf("%d versions have labels", count)
		}
		return nil
	})
	// The API cannot backdate predictions, so they are spread over five days in the database.
	db, err := sql.Open("sqlite", database+"?_pragma=busy_timeout(10000)")
	b.requireNoError(err)
	_, err = db.ExecContext(t.Context(), "UPDATE matches SET predicted_at = predicted_at - abs(id_hash % 5) * ?", (24 * time.Hour).Microseconds())
	b.requireNoError(errors.Join(err, db.Close()))
	b.selectOption("Window", "7")
	b.selectOption("Metric", "M")
	b.waitForText("Version 1 live 4 ", "Version 2 shadow 3 ", "3 against 4 40", "Version 3 canary 2 ")
	b.captureChart("MAE by day")
	b.saveScreenshots("model-performance")

	b.pressControl("Change serving settings")
	b.selectOption("Shadow version", "O")
	b.pressControl("Save")
	b.waitForText("Shadow Off", "Canary Version 3")
}

func TestExportAndImport(t *testing.T) {
	source, destination := servertest.New(t), servertest.New(t)
	source.Train(linearSalesOptions+"target=y", generateLinearCSV(0))
	b := openTab(t, source.URL, "models/sales", "422")
	b.pressControl("↓ Export")
	exported := b.waitForDownload("sales-1.radialine")

	b.openPage(destination.URL, "models")
	b.uploadFile("Import a model", "table.csv", generateLinearCSV(0))
	b.pressControl("Import")
	b.waitForText(destination.Post("/models/table/import", generateLinearCSV(0)).Text("detail"))
	b.pressControl("Cancel")
	b.uploadFile("Import a model", "sales-1.radialine", exported)
	b.saveScreenshots("import")
	b.pressControl("Import")
	b.waitForText("Importing sales", "Version 1 went live")
	b.saveScreenshots("job-import")
	b.pressControl("Open the model")
	b.fillField("x", "10")
	b.pressControl("Predict")
	b.waitForText("sales@1 live", "y 20")
	b.pressControl("Models")
	b.waitForText("1 model")
	b.saveScreenshots("models")
	b.pressControl("Jobs")
	b.waitForText("sales@1")
	b.saveScreenshots("jobs")
}
