package api_test

import (
	"bytes"
	"compress/zlib"
	"encoding/binary"
	"encoding/json"
	"fmt"
	"math"
	"strconv"
	"strings"
	"testing"

	"github.com/radialine/radialine/internal/servertest"
)

const (
	jsonLengthHeader = "Inference-Header-Content-Length"
	inferPath        = "/v2/models/m/infer"
	fastOptions      = "&algorithm=adaline&params.rule=least_squares"
)

func newTensor(name, datatype string, data any, shape ...int) object {
	return object{"name": name, "datatype": datatype, "shape": shape, "data": data}
}

func newInferenceRequest(tensors ...object) object { return object{"inputs": tensors} }

// encodeBinaryRequest moves the inputs' data behind the JSON, and returns the body and the JSON's length.
func encodeBinaryRequest(request object) (body []byte, length string) {
	var data []byte
	for _, input := range request["inputs"].([]object) {
		before := len(data)
		if texts, ok := input["data"].([]string); ok {
			for _, text := range texts {
				data = append(binary.LittleEndian.AppendUint32(data, uint32(len(text))), text...)
			}
		} else {
			data, _ = binary.Append(data, binary.LittleEndian, input["data"])
		}
		delete(input, "data")
		input["parameters"] = object{"binary_data_size": len(data) - before}
	}
	head, _ := json.Marshal(request)
	return append(head, data...), strconv.Itoa(len(head))
}

func postBinary(s *servertest.Server, request object) *servertest.Response {
	body, length := encodeBinaryRequest(request)
	return s.With(jsonLengthHeader, length).Post(inferPath, body)
}

func assertInferenceError(t *testing.T, response *servertest.Response, status int, phrases ...string) {
	t.Helper()
	assertEqual(t, "the status of "+string(response.Body), response.Status, status)
	assertEqual(t, "Content-Type", response.Header.Get("Content-Type"), "application/json")
	assertContains(t, "the error", response.Text("error"), phrases...)
}

// formatInferenceOutputs writes the outputs of an inference as formatPredictOutputs writes those of /predict.
func formatInferenceOutputs(response *servertest.Response) string {
	return response.RequireStatus(200).JSON("outputs.0.data") + response.JSON("outputs.1.data")
}

func formatPredictOutputs(s *servertest.Server, instances ...any) string {
	response := s.Post("/predict", newPredictRequest("m", instances...)).RequireStatus(200)
	return response.JSON("predictions") + strings.ReplaceAll(strings.NewReplacer("[[", "[", "]]", "]").Replace(response.JSON("probabilities")), "],[", ",")
}

// buildShopCSV has a feature of each type, and a target of each.
func buildShopCSV() string {
	return buildCSV("price,color,sale,day,rate,size,stars,sold,weight", 120, func(i int) string {
		return fmt.Sprintf("%g,%s,%t,2024-%02d-%02d,0.%d,%s,%d,%t,%g", float64(i%17)+0.25, []string{"red", "green", "blue"}[i%3], i%4 == 0,
			1+i%12, 1+i%28, 1+i%7%3, []string{"s", "m", "l"}[i%17/6], i%17/6+i%2, i%17 > 8, float64(i%17)*1.5+float64(i%3))
	})
}

const shopFeatures = "&features=price,color,sale,day,rate&categorical=rate"

func TestSingleTensorMatchesPredictInEveryEncoding(t *testing.T) {
	t.Parallel()
	s := servertest.New(t)
	s.Train("model=m&"+fastIrisOptions, readIris(t))
	expected := formatPredictOutputs(s, []float64{5, 3, 1, 0}, []float64{6, 3, 5, 2})
	for datatype, data := range map[string]any{
		"FP64": []float64{5, 3, 1, 0, 6, 3, 5, 2}, "FP32": []float32{5, 3, 1, 0, 6, 3, 5, 2},
		"INT64": []int64{5, 3, 1, 0, 6, 3, 5, 2}, "UINT16": []uint16{5, 3, 1, 0, 6, 3, 5, 2},
		"BYTES": []string{"5", "3", "1", "0", "6", "3", "5", "2"},
	} {
		assertEqual(t, datatype+" as JSON", formatInferenceOutputs(s.Post(inferPath, newInferenceRequest(newTensor("input", datatype, data, 2, 4)))), expected)
		assertEqual(t, datatype+" as binary", formatInferenceOutputs(postBinary(s, newInferenceRequest(newTensor("input-0", datatype, data, 2, 4)))), expected)
	}
	nested := `{"model_name":"m","id":"42","inputs":[{"data":[[5,3,1,0],[6,3,5,2]],"name":"input","shape":[2,4],"datatype":"FP32"}]}`
	response := s.With("Content-Type", "text/plain").Post(inferPath, nested)
	assertEqual(t, "nested", formatInferenceOutputs(response), expected)
	assertEqual(t, "the envelope", response.Text("id")+response.Text("model_name")+response.Text("model_version")+response.JSON("outputs.1.shape"), "42m1[2,3]")

	body, length := encodeBinaryRequest(newInferenceRequest(newTensor("input", "FP64", []float64{5, 3, 1, 0, 6, 3, 5, 2}, 2, 4)))
	var deflated bytes.Buffer
	w := zlib.NewWriter(&deflated)
	_, _ = w.Write(body) // Writes to memory cannot fail.
	_ = w.Close()
	for encoding, compressed := range map[string][]byte{"gzip": compressGzip(body), "deflate": deflated.Bytes()} {
		assertEqual(t, encoding, formatInferenceOutputs(s.With(jsonLengthHeader, length).With("Content-Encoding", encoding).Post(inferPath, compressed)), expected)
	}
}

func TestOneTensorPerFeature(t *testing.T) {
	t.Parallel()
	s := servertest.New(t)
	s.Train("model=m&target=size"+shopFeatures+fastOptions, buildShopCSV())
	expected := formatPredictOutputs(s, []any{3.5, "RED", true, "2024-03-01", 0.1}, []any{nil, nil, false, nil, nil}, []any{9, "pink", false, "2024-03-02", 0.3})

	asJSON := s.Post(inferPath, `{"inputs":[{"name":"unused","shape":[1],"datatype":"INT8","data":[1]},
		{"name":"Rate","shape":[3],"datatype":"FP32","data":[0.10000000149011612,NaN,0.3]},
		{"name":"price","shape":[3,1],"datatype":"FP64","data":[[3.5],[null],[9]]},
		{"name":"color","shape":[3],"datatype":"BYTES","data":["RED",null,"pink"]},
		{"name":"sale","shape":[3],"datatype":"BOOL","data":[true,false,false]},
		{"name":"day","shape":[3],"datatype":"BYTES","data":["2024-03-01","","2024-03-02"]}]}`)
	assertEqual(t, "JSON", formatInferenceOutputs(asJSON), expected)
	assertContains(t, "the warnings", asJSON.Text("parameters.warnings"), `row 2: column \"price\" has a missing value`, "pink")

	request := func() object {
		return newInferenceRequest(newTensor("price", "FP64", []float64{3.5, math.NaN(), 9}, 3), newTensor("color", "BYTES", []string{"RED", "", "pink"}, 3, 1),
			newTensor("sale", "BOOL", []bool{true, false, false}, 3), newTensor("day", "FP64", []float64{1709251200, math.NaN(), 1709337600}, 3),
			newTensor("rate", "FP32", []float32{0.1, float32(math.NaN()), 0.3}, 3))
	}
	assertEqual(t, "binary", formatInferenceOutputs(postBinary(s, request())), expected)
	strict := request()
	strict["parameters"] = object{"strict": true}
	assertInferenceError(t, postBinary(s, strict), 422, "strict")
}

func TestOutputsMatchTheMetadataInJSONAndInBinary(t *testing.T) {
	t.Parallel()
	s := servertest.New(t)
	for target, expected := range map[string]string{
		"size":         `BYTES [-1] {"classes":"[\"l\",\"m\",\"s\"]"}`,
		"stars":        `INT64 [-1] {"classes":"[0,1,2,3]"}`,
		"sold":         `BOOL [-1] {"classes":"[false,true]"}`,
		"weight":       `FP64 [-1] {"targets":"[\"weight\"]"}`,
		"weight,stars": `FP64 [-1,2] {"targets":"[\"weight\",\"stars\"]"}`,
	} {
		s.Train("model=m&features=price,sale&target="+target+fastOptions, buildShopCSV())
		metadata := s.Get("/v2/models/m").RequireStatus(200)
		assertEqual(t, "inputs", metadata.JSON("inputs"), `[{"datatype":"FP64","name":"price","shape":[-1,1]},{"datatype":"BOOL","name":"sale","shape":[-1,1]}]`)
		assertEqual(t, target, metadata.Text("outputs.0.datatype")+" "+metadata.JSON("outputs.0.shape")+" "+metadata.JSON("parameters"), expected)

		request := newInferenceRequest(newTensor("input", "FP64", []float64{1, 0, 15, 1}, 2, 2))
		plain := s.Post(inferPath, request).RequireStatus(200)
		request["parameters"] = object{"binary_data_output": true}
		response := s.Post(inferPath, request).RequireStatus(200)
		length, _ := strconv.Atoi(response.Header.Get(jsonLengthHeader))
		assertEqual(t, "the binary outputs for "+target, string(response.Body[length:]), string(encodeBinaryOutputs(plain)))
		s.Delete("/models/m").RequireStatus(204)
	}
}

// encodeBinaryOutputs encodes the outputs of a JSON response as the binary tensor extension specifies.
func encodeBinaryOutputs(response *servertest.Response) (data []byte) {
	for _, output := range response.List("outputs") {
		for _, value := range output.(object)["data"].([]any) {
			switch output.(object)["datatype"] {
			case "BYTES":
				data = append(binary.LittleEndian.AppendUint32(data, uint32(len(value.(string)))), value.(string)...)
			case "INT64":
				data = binary.LittleEndian.AppendUint64(data, uint64(value.(float64)))
			default:
				data, _ = binary.Append(data, binary.LittleEndian, value)
			}
		}
	}
	return data
}

func TestRequestedOutputsKeepOrderAndEncoding(t *testing.T) {
	t.Parallel()
	s := servertest.New(t)
	s.Train("model=m&"+fastIrisOptions, readIris(t))
	request := newInferenceRequest(newTensor("input", "FP64", []float64{5.1, 3.5, 1.4, 0.2}, 4))
	request["parameters"] = object{"binary_data_output": true}
	request["outputs"] = []object{{"name": "probabilities"}, {"name": "predictions", "parameters": object{"binary_data": false}}}
	response := s.Post(inferPath, request).RequireStatus(200)
	length, _ := strconv.Atoi(response.Header.Get(jsonLengthHeader))
	assertEqual(t, "binary bytes", len(response.Body)-length, 24)
	response.Body = response.Body[:length]
	assertEqual(t, "outputs", response.JSON("outputs"), `[{"datatype":"FP64","name":"probabilities","parameters":{"binary_data_size":24},"shape":[1,3]},`+
		`{"data":["setosa"],"datatype":"BYTES","name":"predictions","shape":[1]}]`)
}

func TestProbesVersionsAndAliases(t *testing.T) {
	t.Parallel()
	s := servertest.New(t)
	for _, path := range []string{"/v2", "/v2/"} {
		assertEqual(t, "extensions", s.Get(path).RequireStatus(200).JSON("extensions"), `["binary_tensor_data"]`)
	}
	assertEqual(t, "live", s.Get("/v2/health/live").RequireStatus(200).JSON("live"), "true")
	assertEqual(t, "ready", string(s.Get("/v2/health/ready").RequireStatus(200).Body), `{"live":true,"ready":true}`+"\n")
	s.Train("model=m&"+fastIrisOptions, readIris(t))
	s.Train("model=m&promote=false&"+fastIrisOptions, readIris(t))
	s.Do("PUT", "/models/m/aliases/staging", object{"version": 2}).RequireStatus(200)
	request := newInferenceRequest(newTensor("input", "FP64", []float64{5.1, 3.5, 1.4, 0.2}, 1, 4))
	for path, version := range map[string]string{"m": "1", "m/versions/2": "2", "m/versions/staging": "2", "m/versions/live": "1"} {
		assertEqual(t, path, s.Post("/v2/models/"+path+"/infer", request).RequireStatus(200).Text("model_version"), version)
		assertEqual(t, "ready", s.Get("/v2/models/"+path+"/ready").RequireStatus(200).JSON("ready"), "true")
		assertEqual(t, "versions", s.Get("/v2/models/"+path).RequireStatus(200).JSON("versions"), `["1","2"]`)
	}
	assertInferenceError(t, s.Get("/v2/models/m/versions/3/ready"), 404)
	assertInferenceError(t, s.Get("/v2/models/absent"), 404, "absent")
	assertInferenceError(t, s.Get("/v2/models/m/config"), 404, "no route")
	assertInferenceError(t, s.Get(inferPath), 405, "POST")
}

func TestInvalidInferenceRequests(t *testing.T) {
	t.Parallel()
	s := servertest.New(t, "--max-predict-body=4KiB", "--api-keys=admin:key")
	assertInferenceError(t, s.Post(inferPath, nil), 401)
	s = s.WithKey("key")
	s.Train("model=m&"+fastIrisOptions, readIris(t))
	row := newTensor("input", "FP64", []int{1, 2, 3, 4}, 1, 4)
	requestOutputs := func(requested ...object) object { return object{"inputs": []object{row}, "outputs": requested} }
	for _, c := range []struct {
		request any
		status  int
		phrase  string
	}{
		{"", 400, "not valid JSON"},
		{object{"instances": []int{1}}, 400, `no "inputs"`},
		{object{"inputs": []object{row}, "id": 7}, 400, "id must be a string"},
		{newInferenceRequest(newTensor("input", "FP64", []int{1, 2, 3, 4}, 1<<40, 4)), 400, "holds 4 values"},
		{newInferenceRequest(newTensor("input", "FP64", []int{1, 2, 3}, 1, 3)), 422, "sepal_length, sepal_width"},
		{newInferenceRequest(newTensor("sepal_length", "FP64", []int{1}, 1)), 422, `"sepal_width" is absent`},
		{newInferenceRequest(newTensor("input", "BYTES", []string{"1", "tall", "3", "4"}, 1, 4)), 422, `row 1, column "sepal_width": "tall"`},
		{newInferenceRequest(newTensor("input", "FP64", make([]any, 4), 1, 4)), 422, "no values"},
		{newInferenceRequest(newTensor("input", "FP64", make([]int, 4000), 1000, 4)), 413, "--max-predict-body"},
		{requestOutputs(object{"name": "label"}), 400, `no output "label"`},
		{requestOutputs(object{"name": "predictions"}, object{"name": "predictions"}), 400, "twice"},
		{requestOutputs(object{"name": "probabilities", "parameters": object{"classification": 2}}), 400, "not supported"},
	} {
		assertInferenceError(t, s.Post(inferPath, c.request), c.status, c.phrase)
	}
	for _, length := range []string{"-1", "0", "many", "4000"} {
		assertInferenceError(t, s.With(jsonLengthHeader, length).Post(inferPath, newInferenceRequest(row)), 400, jsonLengthHeader)
	}
	assertInferenceError(t, postBinary(s, newInferenceRequest(newTensor("input", "FP64", []float64{1, 2, math.Inf(1), 4}, 1, 4))), 422, "petal_length", "finite")
}

func TestInferenceRejectsForecastModel(t *testing.T) {
	t.Parallel()
	s := servertest.New(t)
	s.Train("model=m&target=y&algorithm=adaline&lags=2&horizon=1", buildCSV("y", 40, func(i int) string { return fmt.Sprint(i%5 + i) }))
	for _, response := range []*servertest.Response{s.Get("/v2/models/m"), s.Get("/v2/models/m/ready"), s.Post(inferPath, newInferenceRequest())} {
		assertInferenceError(t, response, 422, "POST /forecast")
	}
	s.Get("/models/m/onnx").AssertProblem(422, "forecast model has no ONNX form")
}

func TestPooledBuffersDoNotLeakBetweenRequests(t *testing.T) {
	t.Parallel()
	s := servertest.New(t)
	s.Train("model=m&target=size&features=price,color"+fastOptions, buildShopCSV())
	for _, rows := range []int{300, 2, 40, 1, 300} {
		prices, colors, instances := make([]float64, rows), make([]string, rows), make([]any, rows)
		for i := range rows {
			prices[i], colors[i] = float64((i+rows)%17), []string{"red", "", "green", "blue"}[(i+rows)%4]
			instances[i] = []any{prices[i], colors[i]}
		}
		response := postBinary(s, newInferenceRequest(newTensor("price", "FP64", prices, rows), newTensor("color", "BYTES", colors, rows)))
		assertEqual(t, fmt.Sprint(rows, " rows"), formatInferenceOutputs(response), formatPredictOutputs(s, instances...))
	}
}
