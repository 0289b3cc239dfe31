package api_test

import (
	"encoding/binary"
	"hash/crc32"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/radialine/radialine/internal/servertest"
	"github.com/radialine/radialine/internal/store/storetest"
)

func exportModel(s *servertest.Server, ref string) []byte {
	return s.Get("/models/" + ref + "/export").RequireStatus(200).Body
}

// The format-1 models are moved by a test in the package store, which has their fixture.
func TestEveryKindOfModelMovesFromSQLiteToPostgres(t *testing.T) {
	storetest.SkipIfShort(t)
	t.Parallel()
	source, destination := servertest.New(t), servertest.Start(t, storetest.Postgres(t), "--role=serve")
	sales := "shop,month,sales\n" + formatMonthlySales("north,", 0, 48) + formatMonthlySales("south,", 12, 48)
	for name, c := range map[string]struct{ options, table, route string }{
		"adaline":      {"algorithm=adaline&target=weight,stars" + shopFeatures, buildShopCSV(), "/predict"},
		"madaline":     {"algorithm=madaline&target=size" + shopFeatures, buildShopCSV(), "/predict"},
		"rbf-classes":  {"target=sold" + shopFeatures, buildShopCSV(), "/predict"},
		"rbf-numbers":  {"target=weight" + shopFeatures, buildShopCSV(), "/predict"},
		"rbf-centers":  {"target=weight&params.centers=7" + shopFeatures, buildShopCSV(), "/predict"},
		"rbf-adaptive": {"target=weight&params.adaptive=true&text=color" + shopFeatures, buildShopCSV(), "/predict"},
		"one-series":   {"target=sales&time=month&algorithm=adaline", "month,sales\n" + formatMonthlySales("", 0, 48), "/forecast"},
		"multi-series": {"target=sales&time=month&series=shop", sales, "/forecast"},
	} {
		source.Train("model="+name+"&"+c.options, c.table)
		job := destination.Post("/models/"+name+"/import", exportModel(source, name)).RequireStatus(200)
		assertEqual(t, name+" is promoted", job.Value("promoted"), true)
		bodies := []any{c.table}
		if c.route == "/forecast" {
			bodies = append(bodies, nil)
		}
		for _, body := range bodies {
			path := c.route + "?model=" + name
			assertEqual(t, name, string(destination.Post(path, body).Body), string(source.Post(path, body).RequireStatus(200).Body))
		}
		assertEqual(t, name+" metrics", destination.Get("/models/"+name).JSON("metrics"), source.Get("/models/"+name).JSON("metrics"))
	}
}

func TestImportFollowsThePromotionRule(t *testing.T) {
	t.Parallel()
	servertest.RunOnEachDatabase(t, func(t *testing.T, s *servertest.Server) {
		s.Train("model=m&"+fastIrisOptions, readIris(t))
		s.Train("model=other&target=y"+fastOptions, buildPlaneCSV(50))
		file, incompatible := exportModel(s, "m"), exportModel(s, "other")
		assertContains(t, "Content-Disposition", s.Get("/models/m/export").Header.Get("Content-Disposition"), "m@1.radialine")
		importFile := func(client *servertest.Server, query string, body any) string {
			job := client.Post("/models/m/import"+query, body).RequireStatus(200)
			return job.JSON("version") + " " + job.JSON("promoted")
		}
		assertEqual(t, "as curl sends it", importFile(s.With("Content-Type", curlDefaultType), "", file), "2 true")
		assertEqual(t, "the served version", s.Post("/predict", newPredictRequest("m", newSetosaRow())).Number("version"), 2)
		assertEqual(t, "another target", importFile(s, "", form{"file", string(incompatible)}), "3 false")
		assertEqual(t, "min_score", importFile(s, "?min_score=0.999", file), "4 false")
		keyed := s.With("Idempotency-Key", "release-1")
		for range 2 {
			assertEqual(t, "with a key", importFile(keyed, "?promote=true", incompatible), "5 true")
		}
		keyed.Post("/models/m/import?promote=true", file).AssertProblem(422, "Idempotency-Key")
		s.Post("/models/m/import", form{"file", string(file), "promote", "false"}).AssertProblem(400, "query")
		s.Post("/models/m@1/import", file).AssertProblem(400, "model")
	})
}

func TestInvalidImportIsRejectedAndStoresNothing(t *testing.T) {
	t.Parallel()
	source, s := servertest.New(t), servertest.New(t, "--max-classes=2", "--max-memory=32MiB")
	source.Train("model=m&"+fastIrisOptions, readIris(t))
	file := exportModel(source, "m")
	addChecksum := func(content []byte) []byte {
		return binary.LittleEndian.AppendUint32(slices.Clone(content), crc32.ChecksumIEEE(content))
	}
	content := file[:len(file)-4]
	oversizedHeader := `{"report":{"features":[` + strings.Repeat("{},", 500_000) + "{}]}}"
	for _, c := range []struct {
		body   []byte
		status int
		phrase string
	}{
		{[]byte("x"), 422, "truncated"},
		{[]byte(readIris(t)), 422, "not a valid exported model"},
		{content, 422, "CRC-32"},
		{append([]byte{9}, file[1:]...), 422, "CRC-32"},
		{addChecksum(append([]byte{9}, content[1:]...)), 422, "format version 9"},
		{addChecksum(content[:len(content)-20]), 422, "malformed"},
		{file, 422, "--max-classes"},
		{make([]byte, 8<<20), http.StatusRequestEntityTooLarge, "--max-memory"},
		{addChecksum(append(binary.LittleEndian.AppendUint32([]byte{2, 0, 0, 0}, uint32(len(oversizedHeader))), oversizedHeader...)), http.StatusRequestEntityTooLarge, "--max-memory"},
	} {
		s.Post("/models/m/import", c.body).AssertProblem(c.status, c.phrase)
	}
	assertEqual(t, "jobs and models", s.Get("/jobs").JSON("jobs")+s.Get("/models").JSON("models"), "[][]")
}

func TestImportFlagIsIdempotent(t *testing.T) {
	t.Parallel()
	source, directory := servertest.New(t), t.TempDir()
	source.Train("model=m&"+fastIrisOptions, readIris(t))
	path := filepath.Join(directory, "iris@1.radialine")
	if err := os.WriteFile(path, exportModel(source, "m"), 0o600); err != nil {
		t.Fatal(err)
	}
	database := storetest.SQLite(t)
	for range 2 { // The second start skips iris, and imports the deleted model again.
		s := servertest.Start(t, database, "--role=serve", "--import="+directory, "--import=named="+path)
		assertEqual(t, "the prediction", s.Post("/predict", newPredictRequest("iris", newSetosaRow())).RequireStatus(200).JSON("predictions"), `["setosa"]`)
		assertEqual(t, "versions", s.Get("/models/iris").JSON("versions"), "[1]")
		assertEqual(t, "platform", s.Get("/v2/models/named").RequireStatus(200).Text("platform"), "radialine_model")
		s.Delete("/models/named").RequireStatus(204)
		s.Stop()
	}
}
