package api_test

import (
	"bytes"
	"encoding/csv"
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"net/http"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/parquet-go/parquet-go"
	"github.com/xuri/excelize/v2"

	"github.com/radialine/radialine/internal/servertest"
)

// A parcel has a feature of every type.
type parcel struct {
	Weight *float64 `json:"weight" parquet:"weight,optional"`
	Items  int64    `json:"items" parquet:"items"`
	Route  string   `json:"route" parquet:"route"`
	Urgent bool     `json:"urgent" parquet:"urgent"`
	Sent   string   `json:"sent" parquet:"sent"`
	Cost   float64  `json:"cost" parquet:"cost"`
}

func generateParcels(r *rand.Rand, n int) []parcel {
	routes, parcels := []string{"air", "rail, then road", "Überland"}, make([]parcel, n)
	for i := range parcels {
		weight, route := math.Round(r.Float64()*2e4)/1e3, r.IntN(len(routes))
		parcels[i] = parcel{&weight, 1 + r.Int64N(30), routes[route], r.IntN(2) == 0,
			time.Date(2024, 1, 1+r.IntN(60), 0, 0, 0, 0, time.UTC).Format(time.DateOnly), weight + float64(10*route) + r.Float64()}
		if r.IntN(8) == 0 {
			parcels[i].Weight = nil
		}
	}
	return parcels
}

// shuffleParcelColumns returns a header and the rows, with the columns in a random order.
func shuffleParcelColumns(r *rand.Rand, parcels []parcel) [][]any {
	rows := [][]any{{"weight", "items", "route", "urgent", "sent", "cost"}}
	for _, p := range parcels {
		var weight any
		if p.Weight != nil {
			weight = *p.Weight
		}
		rows = append(rows, []any{weight, p.Items, p.Route, p.Urgent, p.Sent, p.Cost})
	}
	r.Shuffle(len(rows[0]), func(i, j int) {
		for _, row := range rows {
			row[i], row[j] = row[j], row[i]
		}
	})
	return rows
}

func encodeDelimited(rows [][]any, separator rune) []byte {
	var file bytes.Buffer
	w := csv.NewWriter(&file)
	w.Comma = separator
	for _, row := range rows {
		_ = w.Write(strings.Split(strings.ReplaceAll(fmt.Sprintf(strings.Repeat("\x00%v", len(row))[1:], row...), "<nil>", ""), "\x00"))
	}
	w.Flush()
	return file.Bytes()
}

func encodeInEveryFormat(t *testing.T, r *rand.Rand, parcels []parcel) map[string]any {
	t.Helper()
	var lines, columnar, sheet bytes.Buffer
	workbook := excelize.NewFile()
	errs := []error{parquet.Write(&columnar, parcels)}
	for _, p := range parcels {
		errs = append(errs, json.NewEncoder(&lines).Encode(p))
	}
	for i, row := range shuffleParcelColumns(r, parcels) {
		errs = append(errs, workbook.SetSheetRow("Sheet1", fmt.Sprintf("A%d", i+1), &row))
	}
	if err := errors.Join(append(errs, workbook.Write(&sheet))...); err != nil {
		t.Fatal(err)
	}
	lists := shuffleParcelColumns(r, parcels)
	return map[string]any{
		"CSV": encodeDelimited(shuffleParcelColumns(r, parcels), ','), "gzipped TSV": compressGzip(encodeDelimited(shuffleParcelColumns(r, parcels), '\t')),
		"objects": object{"instances": parcels}, "lists": object{"columns": lists[0], "instances": lists[1:]},
		"JSON Lines": lines.Bytes(), "xlsx": sheet.Bytes(), "Parquet": columnar.Bytes(),
	}
}

func TestFormatColumnOrderAndBatchSizeNeverChangeAPrediction(t *testing.T) {
	t.Parallel()
	s, r := servertest.New(t), rand.New(rand.NewPCG(4, 4))
	parcels := generateParcels(r, 90)
	file := encodeDelimited(shuffleParcelColumns(r, parcels), ',')
	for _, algorithm := range []string{"adaline", "rbf"} {
		s.Train("target=cost&model="+algorithm+"&algorithm="+algorithm, file)
		path := "/predict?model=" + algorithm
		expected := s.Post(path, file).RequireStatus(http.StatusOK).List("predictions")
		for _, size := range []int{1, 2, 7, 65} {
			first := r.IntN(len(parcels) - size)
			for format, body := range encodeInEveryFormat(t, r, parcels[first:first+size]) {
				actual := s.Post(path, body).RequireStatus(http.StatusOK).List("predictions")
				assertEqual(t, fmt.Sprintf("%s on %d rows as %s", algorithm, size, format), fmt.Sprint(actual), fmt.Sprint(expected[first:first+size]))
			}
		}
	}
}

// The parsers' own tests check the cells of each variant. This checks them through training and prediction.
func TestFileVariantsTrainTheSameModel(t *testing.T) {
	t.Parallel()
	s := servertest.New(t)
	clean := "sent,weight,route,cost\n"
	for i := range 12 {
		clean += fmt.Sprintf("2024-01-%d,%d.5,%s,%d\n", 13+i*i%11, i*7%12, []string{"air", "rail", "road"}[i%3], 20+i*i)
	}
	clean = strings.Replace(clean, ",7.5,", ",,", 1)
	replace := func(pairs ...string) string { return strings.NewReplacer(pairs...).Replace(clean) }
	trainAndPredict := func(model, file string) string {
		s.Train("target=cost&algorithm=adaline&model="+model, file)
		return s.Post("/predict?model="+model, clean).RequireStatus(http.StatusOK).JSON("predictions")
	}
	expected := trainAndPredict("clean", clean)
	for name, file := range map[string]string{
		"german":  "\ufeffsep=;\r\n" + strings.ReplaceAll(replace(",", ";", ".", ","), "\n", "\r\n"),
		"report":  "Parcels,,,\n,,,\n" + clean + "Total,,,746\nSource: the depot,,,\n",
		"capital": replace("weight", "WEIGHT", "air", " Air "),
		"units":   replace(".5", ".5 kg", ",,", ",N/A,"),
		"dates":   regexp.MustCompile(`2024-01-(\d+)`).ReplaceAllString(clean, "$1 Jan 2024"),
	} {
		assertEqual(t, name, trainAndPredict(name, file), expected)
	}
	for option, file := range map[string]string{
		"header=false": strings.TrimPrefix(clean, "sent,weight,route,cost\n"),
		"columns=":     replace("route,", ""),
		"encoding=":    replace("road", "stra\xdfe"),
		"decimal=":     regexp.MustCompile(`\d+\.5`).ReplaceAllString(clean, `"1,234"`),
		"date_order=":  regexp.MustCompile(`2024-01-\d+`).ReplaceAllString(clean, "1/2/2024"),
		"missing=":     replace(",2.5,", ",heavy,"),
	} {
		detail := s.Post("/train?model=bad&target=cost", file).RequireStatus(http.StatusUnprocessableEntity).Text("detail")
		if !strings.Contains(detail, option) || !strings.Contains(detail, "line ") {
			t.Errorf("%q does not name the line and %s", detail, option)
		}
	}
}

func TestKeepCaseDistinguishesLabels(t *testing.T) {
	s := servertest.New(t)
	letters := []string{"a", "A", "b", "B"}
	rows := buildCSV("typed,output", 40, func(i int) string { return letters[i%4] + "," + letters[(i+1)%4] })
	s.Train("model=m&target=output&keep_case=true", rows)
	if actual := s.Post("/predict?model=m", "typed\na\nA\nb\nB\n").RequireStatus(200).JSON("predictions"); actual != `["A","b","B","a"]` {
		t.Errorf("predicted %v", actual)
	}
	if actual := s.Post("/evaluate?model=m", rows).RequireStatus(200).Number("metrics.accuracy"); actual != 1 {
		t.Errorf("the accuracy is %v", actual)
	}
}
