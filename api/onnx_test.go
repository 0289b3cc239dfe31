package api_test

import (
	"bytes"
	"fmt"
	"testing"

	"google.golang.org/protobuf/encoding/protowire"

	"github.com/radialine/radialine/internal/servertest"
)

// findProtoFields returns the contents of the fields at a path of numbers in a protocol buffer.
func findProtoFields(t *testing.T, message []byte, path ...protowire.Number) (found []string) {
	t.Helper()
	if len(path) == 0 {
		return []string{string(message)}
	}
	for len(message) > 0 {
		number, _, length := protowire.ConsumeField(message)
		if length < 0 {
			t.Fatal(protowire.ParseError(length))
		}
		if number == path[0] {
			content, _ := protowire.ConsumeBytes(message[protowire.SizeTag(number):])
			found = append(found, findProtoFields(t, content, path[1:]...)...)
		}
		message = message[length:]
	}
	return found
}

// What the exports compute is checked by `make interop`, with ONNX Runtime.
func TestONNXExportNamesInputsAndOutputs(t *testing.T) {
	t.Parallel()
	const graph, input, output, name = 7, 11, 12, 1
	s := servertest.New(t)
	for i, algorithm := range []string{"adaline", "madaline", "rbf"} {
		s.Train("model=m&target=size&algorithm="+algorithm+shopFeatures, buildShopCSV())
		path := fmt.Sprintf("/models/m@%d/onnx", i+1)
		response := s.Get(path).RequireStatus(200)
		assertEqual(t, "inputs", fmt.Sprint(findProtoFields(t, response.Body, graph, input, name)), "[price color sale day rate]")
		assertEqual(t, "outputs", fmt.Sprint(findProtoFields(t, response.Body, graph, output, name)), "[predictions probabilities]")
		assertContains(t, "Content-Disposition", response.Header.Get("Content-Disposition"), fmt.Sprintf("m-%d.onnx", i+1))
		assertEqual(t, "a second export is the same", bytes.Equal(s.Get(path).Body, response.Body), true)
	}
	s.Get("/models/absent/onnx").AssertProblem(404)
}
