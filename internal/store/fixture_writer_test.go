package store_test

import (
	"bytes"
	"compress/gzip"
	"encoding/json"
	"errors"
	"flag"
	"fmt"
	"math"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/radialine/radialine/internal/models"
	"github.com/radialine/radialine/internal/models/learn"
	"github.com/radialine/radialine/internal/servertest"
)

var newFixture = flag.String("write-format", "", "write the fixture testdata/format-`N` from the current code; needs pg_dump")

// generateShopsCSV returns a table with a number, a category, a boolean, a date and empty cells, and a
// target of each kind.
func generateShopsCSV(rows int) string {
	text := []byte("area,town,open,since,grade,sales\n")
	for i := range rows {
		area, town := float64(i*37%101)/8, i%3
		sales := area + float64(4*town+i%2) + math.Sin(float64(i))
		cell := fmt.Sprint(area)
		if i%17 == 3 {
			cell = ""
		}
		text = fmt.Appendf(text, "%s,%s,%t,2020-%02d-%02d,%s,%.2f\n", cell, []string{"Ayr", "Bath", "Cork"}[town], i%2 == 0,
			1+i*5%12, 1+i%28, []string{"low", "mid", "high"}[min(int(max(sales, 0)/7), 2)], sales)
	}
	return string(text)
}

// generateMonthlyCSV returns two stacked series, with a trend and a season.
func generateMonthlyCSV() string {
	text := []byte("month,town,sales\n")
	for scale, town := range []string{"Ayr", "Bath"} {
		for i := range 60 {
			value := float64(scale+1) * (50 + float64(i)/2 + 9*math.Sin(float64(i)*math.Pi/6) + float64(i*7%5))
			text = fmt.Appendf(text, "%d-%02d-01,%s,%.1f\n", 2015+i/12, 1+i%12, town, value)
		}
	}
	return string(text)
}

// fixtureWriter populates a database and builds its fixtureRecord.
type fixtureWriter struct {
	*servertest.Server
	fixtureRecord
}

func (w *fixtureWriter) recordRequest(method, path, body string) {
	x := recordedRequest{Method: method, Path: path, Body: body}
	response := x.send(w.Server)
	delete(response, "warnings") // Their wording is not part of the format.
	x.Response = response
	w.Requests = append(w.Requests, x)
}

func (w *fixtureWriter) recordJob(id string) {
	w.recordRequest(http.MethodGet, "/jobs/"+id, "")
	w.recordRequest(http.MethodGet, "/jobs/"+id+"/epochs?limit=20", "")
}

// trainEachAlgorithm trains a model for every algorithm and each of its tasks.
func (w *fixtureWriter) trainEachAlgorithm(dataset string) {
	for _, algorithm := range models.Algorithms() {
		for _, task := range algorithm.Tasks {
			model := fmt.Sprint(algorithm.Name, "-", task)
			query := fmt.Sprintf("model=%s&algorithm=%s&task=%s", model, algorithm.Name, task)
			if task == learn.Forecast {
				w.recordJob(w.Train(query+"&target=sales&time=month&series=town&horizon=6", generateMonthlyCSV()).Text("id"))
				w.recordRequest(http.MethodPost, "/forecast?horizon=6&model="+model, "")
				w.recordRequest(http.MethodPost, "/forecast?horizon=2&model="+model, generateMonthlyCSV())
			} else {
				query += "&features=area,town,open,since&dataset=" + dataset + "&target=" +
					map[learn.Task]string{learn.Classification: "grade", learn.Regression: "sales"}[task]
				w.recordJob(w.Train(query, nil).Text("id"))
				w.recordRequest(http.MethodPost, "/predict?scores=true&model="+model, generateShopsCSV(6))
				w.recordRequest(http.MethodGet, "/models/"+model+"/weights", "")
			}
			w.recordRequest(http.MethodGet, "/models/"+model, "")
			if algorithm.SupportsWarmStart && task == learn.Classification {
				w.Trainings = append(w.Trainings, fmt.Sprintf("model=%s&from=%[1]s&target=grade&dataset=%s", model, dataset))
			}
		}
	}
}

// trainVersions creates a rolled-back model, a trace and a failed job.
func (w *fixtureWriter) trainVersions(table string) {
	const textbook = "model=and&target=t&algorithm=adaline&preset=textbook&params.max_epochs=2"
	w.recordRequest(http.MethodGet, "/jobs/"+w.Train(textbook+"&params.trace=true", table).Text("id")+"/trace", "")
	w.Train(textbook+"&params.learning_rate=0.2&promote=true", table)
	for alias, version := range map[string]int{"live": 1, "next": 2} {
		w.Do(http.MethodPut, "/models/and/aliases/"+alias, servertest.Object{"version": version}).RequireStatus(http.StatusOK)
		w.recordRequest(http.MethodPost, "/predict?scores=true&model=and@"+alias, table)
	}
	failed := w.Post("/train?wait=1m&model=and&target=sales&algorithm=adaline&params.learning_rate=50", generateShopsCSV(60))
	w.recordJob(strings.TrimPrefix(failed.RequireStatus(http.StatusUnprocessableEntity).Header.Get("Location"), "/jobs/"))
}

// generateOrdersCSV returns enough rows for the adaptive network, with a column for each encoding.
func generateOrdersCSV(rowCount int) string {
	text := []byte("order,placed,product,note,units,late,price\n")
	notes := []string{"please leave the parcel at the door", "call me before you deliver it", "this is an urgent gift for tomorrow"}
	for i := range rowCount {
		hour, product, note, units := i*7%24, i*13%120, i*i%7%3, 1+i*5%9
		price := float64(units*(5+product%11)+20*note) + 10*math.Sin(float64(hour)/4) + 10
		text = fmt.Appendf(text, "%d,2024-%02d-%02dT%02d:00:00,p%d,%s %d,%d,%t,%.2f\n",
			i, 1+i%12, 1+i%28, hour, product, notes[note], i, units, note == 2 && units > 3, price)
	}
	return string(text)
}

// trainDeployedModels creates adaptive networks with a threshold and intervals, a log with labels, and a
// forecast with a covariate.
func (w *fixtureWriter) trainDeployedModels() {
	const float32Tolerance = 1e-3
	first, orders := len(w.Requests), generateOrdersCSV(6)
	const features = "&features=placed,product,note,units&text=note"
	w.recordJob(w.Train("model=price&target=price"+features, generateOrdersCSV(900)).Text("id"))
	w.recordJob(w.Train("model=late&target=late&threshold=0.3"+features, generateOrdersCSV(900)).Text("id"))
	w.Do(http.MethodPatch, "/models/price/settings", `{"log": {"id_column": "order"}, "keep_versions": 5}`).RequireStatus(http.StatusOK)
	w.recordRequest(http.MethodGet, "/models/price/settings", "")
	w.Post("/predict?model=price", generateOrdersCSV(40)).RequireStatus(http.StatusOK)
	w.Post("/feedback?model=price", generateOrdersCSV(30)).RequireStatus(http.StatusOK)
	w.recordRequest(http.MethodPost, "/predict?model=price&level=0.9&drift=false", orders)
	w.recordRequest(http.MethodPost, "/predict?model=late", orders)
	w.recordRequest(http.MethodGet, "/models/price/performance?window=876000h", "")
	for i := range w.Requests[first:] {
		w.Requests[first+i].Tolerance = float32Tolerance
	}

	demand := "day,promotion,units\n"
	for day := range 120 {
		promotion := day * day % 11 / 8
		demand += fmt.Sprintf("%s,%d,%d\n", time.Date(2024, 1, 1+day, 0, 0, 0, 0, time.UTC).Format(time.DateOnly), promotion, 50+day%7*3+30*promotion+day*5%4)
	}
	w.Train("model=demand&target=units&time=day&features=promotion&horizon=2", demand)
	w.recordRequest(http.MethodPost, "/forecast?model=demand", "day,promotion,units\n2024-04-30,1,\n2024-05-01,0,\n")
}

func writeFixture(t *testing.T, database string) {
	s := &fixtureWriter{Server: servertest.Start(t, database)}
	dataset := s.Post("/datasets", generateShopsCSV(90)).RequireStatus(http.StatusCreated).Text("id")
	s.recordRequest(http.MethodGet, "/datasets/"+dataset, "")
	s.trainEachAlgorithm(dataset)
	s.trainVersions(servertest.ReadFile(t, "examples/and.csv"))
	s.trainDeployedModels()
	s.Stop()
	apiServer := servertest.Start(t, database, "--role=serve")
	s.Queued = apiServer.Post("/train?model=queued&target=grade&ignore=sales&seed=3", generateShopsCSV(60)).RequireStatus(http.StatusAccepted).Text("id")
	apiServer.Stop()

	base := filepath.Join("testdata", "format-"+*newFixture, filepath.Base(t.Name()))
	requireNoError(t, os.MkdirAll(filepath.Dir(base), 0o755))
	text, err := json.MarshalIndent(s.fixtureRecord, "", " ")
	requireNoError(t, err)
	writeGzipFile(t, base+".json.gz", text)
	writeGzipFile(t, base+".gz", dumpDatabase(t, database))
}

// dumpDatabase returns a SQLite file's bytes, or a Postgres schema as statements that any version can run.
func dumpDatabase(t *testing.T, database string) []byte {
	schema := searchPath.FindStringSubmatch(database)
	if schema == nil {
		data, err := os.ReadFile(database)
		requireNoError(t, err)
		return data
	}
	command := exec.Command("pg_dump", "--inserts", "--no-owner", "--no-privileges", "--schema="+schema[1], os.Getenv("TEST_DATABASE_URL"))
	command.Stderr = t.Output()
	statements, err := command.Output()
	requireNoError(t, err)
	statements = regexp.MustCompile(`(?m)^(--|\\|SET |CREATE SCHEMA ).*\n`).ReplaceAll(statements, nil)
	return bytes.ReplaceAll(statements, []byte(schema[1]), []byte(fixtureSchema))
}

func writeGzipFile(t *testing.T, path string, data []byte) {
	var compressed bytes.Buffer
	w := gzip.NewWriter(&compressed)
	_, err := w.Write(data)
	requireNoError(t, errors.Join(err, w.Close()))
	requireNoError(t, os.WriteFile(path, compressed.Bytes(), 0o644))
}
