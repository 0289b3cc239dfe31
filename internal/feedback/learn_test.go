package feedback_test

import (
	"database/sql"
	"fmt"
	"net/http"
	"slices"
	"testing"

	"github.com/radialine/radialine/internal/servertest"
	"github.com/radialine/radialine/internal/store/storetest"
)

const batchRows = 300

func flippedConcept(r row) float64 { return -initialConcept(r) }
func changedConcept(r row) float64 { return -r.a + 2*r.b }

// learner drives a model with the setting learn.
type learner struct {
	*generator
	t  *testing.T
	s  *servertest.Server
	db *sql.DB
	// options trains the model. header lists its columns, and loss names its metric.
	options, header, loss string
}

func runLearners(t *testing.T, test func(l *learner)) {
	t.Parallel()
	storetest.SkipIfShort(t)
	for name, l := range map[string]learner{
		"least squares":  {options: "target=y&algorithm=adaline&params.rule=least_squares", header: "a,b,color,y", loss: "rmse"},
		"default":        {options: "target=y", header: "a,b,color,y", loss: "rmse"},
		"classification": {options: "target=class&algorithm=adaline", header: "a,b,color,class", loss: "log_loss"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			database := storetest.SQLite(t)
			l.generator, l.t, l.s = newGenerator(2), t, servertest.Start(t, database)
			db, err := sql.Open("sqlite", database+"?_pragma=busy_timeout(10000)")
			if err != nil {
				t.Fatal(err)
			}
			defer db.Close()
			l.db = db
			l.s.Train("model=m&"+l.options, formatCSV(l.header, l.generateRows(2000, initialConcept)))
			patchSettings(l.s, object{"learn": object{"interval": "100ms", "forgetting": 0.999}}).RequireStatus(http.StatusOK)
			test(&l)
		})
	}
}

// sendBatch sends labels, and waits until a round has screened them. The API does not report that, so it reads the database.
func (l *learner) sendBatch(rows []row) []row {
	sendLabels(l.s, l.header, rows)
	storetest.WaitUntil(l.t, "a round has screened the labels", func() (isScreened bool) {
		const query = `SELECT count(*) FROM logs WHERE learning_state ->> 'screened_at' >= (SELECT max(updated_at) FROM labels)`
		if err := l.db.QueryRowContext(l.t.Context(), query).Scan(&isScreened); err != nil {
			l.t.Fatal(err)
		}
		return isScreened
	})
	return rows
}

// sendAndWait sends a batch that must lead to a new live version.
func (l *learner) sendAndWait(rows []row) []row {
	previous := l.s.Get("/models/m").Number("version")
	sendLabels(l.s, l.header, rows)
	storetest.WaitUntil(l.t, "a new version is live", func() bool { return l.s.Get("/models/m").Number("version") > previous })
	return rows
}

func (l *learner) measureLoss(model string, f concept) float64 {
	table := formatCSV(l.header, newGenerator(3).generateRows(3000, f))
	return l.s.Post("/evaluate?model="+model, table).RequireStatus(http.StatusOK).Number("metrics." + l.loss)
}

func (l *learner) generateRandomLabels() []row {
	rows := l.generateRows(batchRows, initialConcept)
	l.random.Shuffle(len(rows), func(i, j int) { rows[i].y, rows[j].y = rows[j].y, rows[i].y })
	return rows
}

func TestLearnFollowsAChangeOfConcept(t *testing.T) {
	runLearners(t, func(l *learner) {
		l.sendAndWait(l.generateRows(batchRows, initialConcept))
		l.sendBatch(l.generateRandomLabels())
		rows := l.sendBatch(l.generateRows(batchRows, changedConcept))
		assertEqual(l.t, "jobs before the change is confirmed", len(l.s.Get("/jobs").List("jobs")), 2)
		for range 4 {
			rows = slices.Concat(rows, l.sendAndWait(l.generateRows(batchRows, changedConcept)))
		}
		l.s.Train("model=fresh&"+l.options, formatCSV(l.header, rows))
		loss, freshLoss := l.measureLoss("m", changedConcept), l.measureLoss("fresh", changedConcept)
		l.t.Logf("%s is %.4f, and %.4f after a fresh retrain", l.loss, loss, freshLoss)
		if l.loss == "rmse" {
			loss, freshLoss = loss*loss, freshLoss*freshLoss
		}
		assertEqual(l.t, "the loss is within 10% of a fresh retrain's", loss < 1.1*freshLoss, true)
	})
}

func TestLearnDiscardsCorruptedBatches(t *testing.T) {
	runLearners(t, func(l *learner) {
		initialLoss := l.measureLoss("m", initialConcept)
		l.sendBatch(l.generateRows(10*batchRows, flippedConcept)) // It takes several transactions, and is still one batch.
		l.sendAndWait(l.generateRows(batchRows, initialConcept))
		l.sendBatch(l.generateRandomLabels())
		l.sendBatch(l.generateRandomLabels())
		l.sendAndWait(l.generateRows(batchRows, initialConcept))

		patchSettings(l.s, object{"learn": nil}).RequireStatus(http.StatusOK)
		for _, f := range []concept{initialConcept, flippedConcept, initialConcept} { // One round processes these batches.
			sendLabels(l.s, l.header, l.generateRows(batchRows, f))
		}
		patchSettings(l.s, object{"learn": object{"interval": "100ms", "forgetting": 0.999}}).RequireStatus(http.StatusOK)
		l.sendAndWait(l.generateRows(batchRows, initialConcept))
		for _, version := range l.s.Get("/models/m").List("versions") {
			loss := l.measureLoss(fmt.Sprint("m@", version), initialConcept)
			assertEqual(l.t, fmt.Sprintf("version %v has %s %.4f, close to %.4f", version, l.loss, loss, initialLoss), loss < 1.1*initialLoss, true)
		}
	})
}
