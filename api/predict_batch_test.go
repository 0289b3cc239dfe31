package api_test

import (
	"strings"
	"testing"

	"github.com/radialine/radialine/internal/servertest"
)

const planeOptions = "model=plane&target=y&algorithm=adaline&params.rule=least_squares"

func TestKeptColumnsAreReturnedAsSent(t *testing.T) {
	t.Parallel()
	s := servertest.New(t)
	s.Train(planeOptions, buildPlaneCSV(50))
	const file = "id,a,b,prediction\n007,1.50,1,\"-1,5\"\n=1+1,2,1,\n"
	assertEqual(t, "CSV", s.Post("/predict?model=plane&keep=id,a", file).RequireStatus(200).JSON("kept"), `{"a":["1.50","2"],"id":["007","=1+1"]}`)
	response := s.Post("/predict?model=plane&keep=id", `[{"id":9007199254740993,"a":1,"b":1},{"a":1,"b":1},{"id":"x","a":1,"b":1}]`)
	assertContains(t, "JSON", string(response.Body), `"kept":{"id":[9007199254740993,null,"x"]}`)
	dataset := s.Post("/datasets", file).Text("id")
	assertEqual(t, "dataset", s.Post("/predict?model=plane&keep=id&dataset="+dataset, nil).JSON("kept.id"), `["007","=1+1"]`)
	assertContains(t, "CSV response", string(s.With("Accept", "text/csv").Post("/predict?model=plane&keep=*", file).Body),
		"id,a,b,input_prediction,prediction\n007,1.50,1,\"-1,5\",", "\n'=1+1,2,1,,")
	s.Post("/predict?model=plane&keep=idd", file).AssertProblem(422, "idd", "keep")
	s.Post("/predict?model=plane", file).AssertAbsent("kept", "errors")
}

func TestInvalidRowsGetNullPredictions(t *testing.T) {
	t.Parallel()
	s := servertest.New(t)
	s.Train(planeOptions, buildPlaneCSV(50))
	const file = "id,a,b\nr0,many,1\nr1,3,1\nr2,1e9,1\nr3,few,1\nr4,,\nr5,4,1\n"
	s.Post("/predict?model=plane", file).AssertProblem(422, "many")
	s.Post("/predict?model=plane&on_error=skip", file).AssertProblem(400, "on_error", "null")
	expected := s.Post("/predict?model=plane", "a,b\n3,1\n4,1\n")

	response := s.Post("/predict?model=plane&on_error=null&strict&keep=id", file).RequireStatus(200)
	assertEqual(t, "predictions", response.JSON("predictions"), "[null,"+expected.JSON("predictions.0")+",null,null,null,"+expected.JSON("predictions.1")+"]")
	assertEqual(t, "kept", len(response.List("kept.id")), 6)
	assertEqual(t, "error rows", response.JSON("errors.0.row")+response.JSON("errors.1.row")+response.JSON("errors.2.row")+response.JSON("errors.3.row"), "0234")
	assertContains(t, "strict error", response.Text("errors.1.message"), "line 4", "strict")

	response = s.With("Accept", "text/csv").Post("/predict?model=plane&on_error=null&keep=id", file).RequireStatus(200)
	assertContains(t, "CSV", string(response.Body), "id,prediction,error\nr0,,\"line 2", "\nr1,"+expected.JSON("predictions.0")+",\n")
	assertContains(t, "warnings", response.Header.Get("Radialine-Warnings"), "3 of 6 rows", "many")

	s.Train("model=iris&"+fastIrisOptions, readIris(t))
	const invalid = "sepal_length,sepal_width,petal_length,petal_width\nx,1,1,1\n"
	response = s.Post("/predict?model=iris&on_error=null&scores", invalid).RequireStatus(200)
	assertEqual(t, "no valid row", response.JSON("predictions")+response.JSON("probabilities")+response.JSON("scores"), strings.Repeat("[null]", 3))
	assertContains(t, "no valid row", string(s.With("Accept", "text/csv").Post("/predict?model=iris&on_error=null&scores", invalid).Body), "score_3,error\n,,,,,,,\"line 2")
}
