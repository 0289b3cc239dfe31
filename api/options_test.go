package api_test

import (
	"bytes"
	"compress/zlib"
	"encoding/json"
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/radialine/radialine/internal/servertest"
)

const curlDefaultType = "application/x-www-form-urlencoded"

func TestEveryRequestEncodingTrainsTheSameModel(t *testing.T) {
	t.Parallel()
	const query = "model=m&target=species&features=petal_length,petal_width&seed=3&params.centers=7&params.spread=1.5&params.ridge=0.01"
	fields := form{"model", "m", "target", "species", "features", "petal_length", "features", "petal_width", "seed", "3",
		"params.centers", "7", "params.spread", "1.5", "params.ridge", "0.01"}
	table := readIris(t)
	header, rows := parseCSV(table)
	var objects []object
	for _, row := range rows {
		objects = append(objects, object{"petal_length": row[2], "petal_width": row[3], "species": row[4]})
	}
	newEnvelope := func(more object) object {
		options := object{"model": "m", "target": "species", "features": []string{"petal_length", "petal_width"}, "seed": 3,
			"params": object{"centers": 7, "spread": 1.5, "ridge": 0.01}}
		maps.Copy(options, more)
		return options
	}
	asJSON, _ := json.Marshal(newEnvelope(object{"instances": objects}))
	formType, formBody, _ := append(form{"file", table}, fields...).Encode()
	var deflated bytes.Buffer
	w := zlib.NewWriter(&deflated)
	_, _ = w.Write([]byte(table))
	_ = w.Close()

	servertest.RunOnEachDatabase(t, func(t *testing.T, s *servertest.Server) {
		dataset := s.Post("/datasets", table).RequireStatus(201).Text("id")
		curl, zipped := s.With("Content-Type", curlDefaultType), s.With("Content-Encoding", "gzip")
		s.Train(query, table)
		expected := s.Get("/models/m/weights").RequireStatus(200)
		for _, c := range []struct {
			name   string
			client *servertest.Server
			query  string
			body   any
		}{
			{"curl --data-binary", curl, query, table},
			{"curl -d with JSON", curl, "", asJSON},
			{"curl -d with options", curl, "", query + "&dataset=" + dataset},
			{"CSV labeled as JSON", s.With("Content-Type", "application/json"), query, table},
			{"a .gz file", s, query, compressGzip([]byte(table))},
			{"Content-Encoding gzip", zipped, query, compressGzip([]byte(table))},
			{"Content-Encoding deflate", s.With("Content-Encoding", "deflate"), query, deflated.Bytes()},
			{"a form with a query", s, query, form{"file", table}},
			{"fields before the file", s, "", append(slices.Clip(fields), "file", table)},
			{"fields after the file", s, "", append(form{"file", table}, fields...)},
			{"a reading option after the file", s, query, form{"file", strings.ReplaceAll(table, ",", "~"), "separator", "~"}},
			{"a gzipped form", zipped.With("Content-Type", formType), "", compressGzip(formBody)},
			{"JSON objects", s, "", newEnvelope(object{"instances": objects})},
			{"JSON arrays", s, "", newEnvelope(object{"columns": header, "instances": rows})},
			{"options in both places", s, query, newEnvelope(object{"instances": objects, "features": "petal_length,petal_width"})},
			{"JSON lists in the query", s, `model=m&target=["species"]&features=["petal_length","petal_width"]&seed=3&params={"centers":7,"spread":1.5,"ridge":0.01}`, table},
			{"a bare semicolon", s, query + "&separator=;", strings.ReplaceAll(table, ",", ";")},
			{"a dataset in the query", s, query + "&dataset=" + dataset, nil},
			{"a dataset in JSON", s, "", newEnvelope(object{"dataset": dataset})},
		} {
			t.Run(c.name, func(t *testing.T) {
				version := c.client.In(t).Train(c.query, c.body).JSON("version")
				actual := s.In(t).Get("/models/m@" + version + "/weights").RequireStatus(200)
				for _, part := range []string{"input_names", "centers", "weights", "bias"} {
					assertEqual(t, part, actual.JSON(part), expected.JSON(part))
				}
			})
		}
	})
}

func TestInvalidOptionErrorsIncludeHint(t *testing.T) {
	t.Parallel()
	s := servertest.New(t)
	for query, expected := range map[string]string{
		"centers=3":                             `did you mean "params.centers"`,
		"epochs=5":                              `did you mean "params.max_epochs"`,
		"params.alpha=0.1&algorithm=adaline":    `did you mean "params.learning_rate"`,
		"params.alpha=0.1":                      `did you mean "params.ridge"`,
		"params.seed=1":                         `did you mean "seed"? It goes beside params`,
		"webhook=x":                             `"webhook"; /docs lists`,
		"params.webhook=x":                      `"params.webhook"; /docs lists`,
		"dryrun=true":                           `did you mean "dry_run"`,
		"label=species":                         `did you mean "target"`,
		"alias=staging":                         "PUT /models/{name}/aliases/{alias}",
		"seed.x=1":                              `did you mean "seed"`,
		"seed=1.5":                              "seed must be a whole number",
		"seed=99999999999999999999":             "seed must be a whole number",
		"validation=NaN":                        "validation must be a number",
		"validation=2":                          "validation",
		"scale=maybe":                           "scale must be true or false",
		"wait=soon":                             "such as 30s",
		"wait=-1s":                              "such as 30s",
		"seed=1&seed=2":                         `"seed" is given twice`,
		"params=3":                              "params must be a JSON object",
		`params={"centers":3}&params.centers=4`: `"params.centers" is given twice`,
		"promote=perhaps":                       "promote",
		"encoding=klingon":                      "encoding",
		"ignore=100%":                           "%25",
		`features=[["a"]]`:                      "features",
		"dataset=d":                             "both a table and the option dataset",
	} {
		s.Post("/train?model=m&target=species&"+query, readIris(t)).AssertProblem(400, expected)
	}
	for _, name := range []string{"", "a/b", "a@1", "..", "%00", strings.Repeat("n", 300)} {
		s.Post("/train?target=species&model="+name, readIris(t)).AssertProblem(400, "model")
	}
	s.Post("/train?model=m", object{"model": "other", "target": "y"}).AssertProblem(400, `"model" is given twice`)
	s.Post("/train", object{"model": object{"a": 1}}).AssertProblem(400, "model takes text")
	s.Post("/predict", object{"model": "m", "instance": []any{}}).AssertProblem(400, `did you mean "instances"`)
	s.Post("/datasets", object{"data": []any{}}).AssertProblem(400, "send that as a list of rows")
	s.Post("/predict?model=m", object{"instance": []any{}}).AssertProblem(400, `did you mean "instances"`)
	s.Post("/predict", object{"model": "m", "rows": []any{}}).AssertProblem(400, `did you mean "instances"`)
	s.Post("/predict", object{"model": "m", "version": 3}).AssertProblem(400, "iris@3")
	s.Post("/predict", object{"model": "m", "petal_length": 3}).AssertProblem(400, `columns go inside "instances"`)
	s.Get("/jobs?stat=failed").AssertProblem(400, `did you mean "state"`)
	s.Get("/jobs?limit=-1").AssertProblem(400, "limit")
}

func TestInvalidBodyErrorsIncludeHint(t *testing.T) {
	t.Parallel()
	s := servertest.New(t)
	const path = "/train?model=m&target=species"
	formType, completeBody, _ := form{"file", readIris(t)}.Encode()
	asForm := s.With("Content-Type", formType)
	asForm.Post(path, completeBody[:len(completeBody)/2]).AssertProblem(400, "truncated")
	asForm.Post(path, completeBody[:bytes.LastIndex(completeBody, []byte("\r\n--"))]).AssertProblem(400, "truncated")
	asForm.Post(path, readIris(t)).AssertProblem(400, "multipart")
	asForm.Post(path, bytes.Replace(completeBody, []byte(`name="file"`), []byte(`name="data"`), 1)).AssertProblem(400, `"data"`, `"file"`)
	s.With("Content-Type", "multipart/form-data").Post(path, completeBody).AssertProblem(400, "boundary")
	s.Post(path, form{"file", readIris(t), "file", readIris(t)}).AssertProblem(400, "two parts")
	s.Post(path, form{"seed", "1"}).AssertProblem(400, "no table")

	s.With("Content-Type", curlDefaultType).Post(path, strings.ReplaceAll(readIris(t), "\n", "")).AssertProblem(422, "--data-binary")
	s.With("Content-Type", curlDefaultType).Post(path, "iris.csv").AssertProblem(422, "with the @")
	asForm.Post(path, bytes.Replace(bytes.Replace(completeBody, []byte(readIris(t)), []byte("iris.csv"), 1), []byte(`; filename="table"`), nil, 1)).
		AssertProblem(422, "with the @")

	compressed := compressGzip([]byte(readIris(t)))
	s.With("Content-Encoding", "gzip").Post(path, readIris(t)).AssertProblem(400, "Content-Encoding")
	s.With("Content-Encoding", "gzip").Post(path, compressed[:len(compressed)-20]).AssertProblem(400, "Content-Encoding")
	corrupt := compressGzip(completeBody)
	corrupt[len(corrupt)-6]++ // in the checksum
	asForm.With("Content-Encoding", "gzip").Post(path, corrupt).AssertProblem(400, "checksum")
	s.With("Content-Encoding", "br").Post(path, readIris(t)).AssertProblem(400, "gzip")
	s.Post("/train", `{"model": "m", "instances": [`).AssertProblem(400, "JSON")
	assertEqual(t, "jobs", s.Get("/jobs").JSON("jobs"), "[]")
}

func TestBareBooleanIsTrueAndBlankIsUnset(t *testing.T) {
	t.Parallel()
	s := servertest.New(t)
	const letters = "kind\nab\nAB\nAb\ncd\nef\ngh\n"
	describe := func(query, table string) string {
		return string(s.Post("/datasets?dry_run&"+query, table).RequireStatus(200).Body)
	}
	for name, table := range map[string]string{"keep_case": letters, "header": "1,2\n3,4\n5,6\n"} {
		assertEqual(t, "bare "+name, describe(name, table), describe(name+"=true", table))
		assertEqual(t, "bare "+name+" equals false", describe(name, table) == describe(name+"=false", table), false)
	}
	assertEqual(t, "blank keep_case", describe("keep_case=", letters), describe("", letters))
	s.Post("/datasets", form{"dry_run", "", "file", letters}).RequireStatus(201)
	s.Post("/datasets?dry_run=", letters).RequireStatus(201)
}
