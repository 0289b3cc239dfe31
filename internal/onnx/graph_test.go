package onnx_test

import (
	"encoding/binary"
	"reflect"
	"slices"
	"testing"

	"google.golang.org/protobuf/encoding/protowire"

	"github.com/radialine/radialine/internal/onnx"
)

// message is a decoded protocol buffer: the values of each field number, as int64 or string. The
// tests use the literal field numbers of onnx.proto, independently of the package's constants.
type message map[protowire.Number][]any

func decodeMessage(t *testing.T, encoded any) message {
	t.Helper()
	data, decoded := []byte(encoded.(string)), message{}
	for len(data) > 0 {
		field, wireType, size := protowire.ConsumeField(data)
		if size < 0 {
			t.Fatal(protowire.ParseError(size))
		}
		payload := data[protowire.SizeTag(field):size]
		if wireType == protowire.VarintType {
			value, _ := protowire.ConsumeVarint(payload)
			decoded[field] = append(decoded[field], int64(value))
		} else {
			value, _ := protowire.ConsumeString(payload)
			decoded[field] = append(decoded[field], value)
		}
		data = data[size:]
	}
	return decoded
}

func decodeField(t *testing.T, parent message, field protowire.Number) (children []message) {
	t.Helper()
	for _, encoded := range parent[field] {
		children = append(children, decodeMessage(t, encoded))
	}
	return children
}

func decodeGraph(t *testing.T, g *onnx.Graph) message {
	t.Helper()
	return decodeField(t, decodeMessage(t, string(g.Model(onnx.Origin{}, nil))), 7)[0]
}

func assertEqual[T any](t *testing.T, label string, actual, expected T) {
	t.Helper()
	if !reflect.DeepEqual(actual, expected) {
		t.Errorf("%s: got %#v, expected %#v", label, actual, expected)
	}
}

func TestModelEncodesHeaderAndSortedMetadata(t *testing.T) {
	origin := onnx.Origin{Producer: "radialine", ProducerVersion: "1.2", Version: 3}
	model := decodeMessage(t, string(onnx.NewGraph("sales").Model(origin, map[string]string{"b": "2", "a": "1"})))
	assertEqual(t, "header", slices.Concat(model[1], model[2], model[3], model[5]), []any{int64(8), "radialine", "1.2", int64(3)})
	assertEqual(t, "opset_import", decodeField(t, model, 8), []message{{1: {""}, 2: {int64(15)}}, {1: {"ai.onnx.ml"}, 2: {int64(2)}}})
	assertEqual(t, "metadata_props", decodeField(t, model, 14), []message{{1: {"a"}, 2: {"1"}}, {1: {"b"}, 2: {"2"}}})
	assertEqual(t, "graph", decodeField(t, model, 7), []message{{2: {"sales"}}})
}

func TestConstantEncodesEachElementType(t *testing.T) {
	littleEndian := func(bits uint64) string { return string(binary.LittleEndian.AppendUint64(nil, bits)) }
	for name, c := range map[string]struct {
		values   any
		shape    []int
		expected message
	}{
		"double": {[]float64{1.5}, nil, message{2: {int64(11)}, 9: {littleEndian(0x3ff8 << 48)}}},
		"int64":  {[]int64{-1}, []int{1}, message{1: {int64(1)}, 2: {int64(7)}, 9: {littleEndian(1<<64 - 1)}}},
		"bool":   {[]bool{true, false}, []int{1, 2}, message{1: {int64(1), int64(2)}, 2: {int64(9)}, 9: {"\x01\x00"}}},
		"string": {[]string{"", "é"}, []int{2}, message{1: {int64(2)}, 2: {int64(8)}, 6: {"", "é"}}},
	} {
		g := onnx.NewGraph("test")
		c.expected[8] = []any{string(g.Constant(c.values, c.shape...))}
		assertEqual(t, name, decodeField(t, decodeGraph(t, g), 5), []message{c.expected})
	}
}

func TestOutputNamedAsInputGetsSuffixAndDynamicShape(t *testing.T) {
	g := onnx.NewGraph("test")
	g.Output("x", g.Input("x", onnx.Double, onnx.Rows, 3), onnx.Double, onnx.Rows, 3)
	graph := decodeGraph(t, g)
	input, output := decodeField(t, graph, 11)[0], decodeField(t, graph, 12)[0]
	assertEqual(t, "names", slices.Concat(input[1], output[1]), []any{"x", "x_"})
	tensorType := decodeField(t, decodeField(t, output, 2)[0], 1)[0]
	assertEqual(t, "elem_type", tensorType[1], []any{int64(11)})
	assertEqual(t, "dims", decodeField(t, decodeField(t, tensorType, 2)[0], 1), []message{{2: {"N"}}, {1: {int64(3)}}})
}

func TestLookupEncodesDomainAndAttributes(t *testing.T) {
	g := onnx.NewGraph("test")
	g.Lookup(g.Input("x", onnx.String, onnx.Rows), []string{"a", "b"}, []int{4, 0}, -1)
	node := decodeField(t, decodeGraph(t, g), 1)[0]
	assertEqual(t, "operator", slices.Concat(node[7], node[4], node[1]), []any{"ai.onnx.ml", "LabelEncoder", "x"})
	assertEqual(t, "attributes", decodeField(t, node, 5), []message{
		{1: {"keys_strings"}, 20: {int64(8)}, 9: {"a", "b"}},
		{1: {"values_int64s"}, 20: {int64(7)}, 8: {int64(4), int64(0)}},
		{1: {"default_int64"}, 20: {int64(2)}, 3: {int64(-1)}},
	})
}

// checkSingleAssignment checks that graph and its subgraphs define each name once, before its use.
func checkSingleAssignment(t *testing.T, graph message, defined map[any]bool) {
	t.Helper()
	define := func(names []any) {
		for _, name := range names {
			assertEqual(t, "redefinition of "+name.(string), defined[name], false)
			defined[name] = true
		}
	}
	for _, input := range decodeField(t, graph, 11) {
		define(input[1])
	}
	for _, initializer := range decodeField(t, graph, 5) {
		define(initializer[8])
	}
	for _, node := range decodeField(t, graph, 1) {
		for _, name := range node[1] {
			assertEqual(t, "definition of "+name.(string), defined[name], true)
		}
		for _, attribute := range decodeField(t, node, 5) {
			for _, body := range decodeField(t, attribute, 6) {
				checkSingleAssignment(t, body, defined)
			}
		}
		define(node[2])
	}
}

func TestCompositeOperatorsKeepSingleAssignmentForm(t *testing.T) {
	g := onnx.NewGraph("test")
	x := g.Input("sum", onnx.Double, onnx.Rows, 2) // the body of SquaredDistances also uses this name
	coordinates := []float64{1, 2, 3, 4}
	distances := g.SquaredDistances(g.SquaredDistances(g.Asinh(x), coordinates, 2), coordinates, 2)
	g.Output("y", g.KthLargest(g.Concat(g.Dense(distances, coordinates, []float64{0, 1}), x), 1, 2), onnx.Double, onnx.Rows)
	defined := map[any]bool{}
	checkSingleAssignment(t, decodeGraph(t, g), defined)
	assertEqual(t, "second Scan body and output", []bool{defined["sum__"], defined["y"]}, []bool{true, true})
}
