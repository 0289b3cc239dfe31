package inference

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"math"
	"strings"
	"testing"

	"github.com/radialine/radialine/internal/fault"
	"github.com/radialine/radialine/internal/table"
)

// readTensors reads a request of JSON and binary data, and returns the total memory reserved.
func readTensors(t *testing.T, head string, data []byte, fields ...table.Field) (_ *table.Table, reserved int64, err error) {
	body := append([]byte(head), data...)
	tensors, err := ReadRequest(bytes.NewReader(body), int64(len(body)), int64(len(head)), table.DefaultLimits(), func(bytes int64) error {
		reserved += max(bytes, 0)
		return nil
	})
	if err != nil {
		return nil, reserved, err
	}
	actual, err := tensors.ReadAs(t.Context(), fields, nil)
	return actual, reserved, err
}

func formatBinaryTensorHead(datatype, shape string, size int) string {
	return fmt.Sprintf(`{"inputs":[{"name":"x","datatype":%q,"shape":%s,"parameters":{"binary_data_size":%d}}]}`, datatype, shape, size)
}

func formatJSONTensorHead(shape, data string) string {
	return `{"inputs":[{"name":"x","datatype":"FP64","shape":` + shape + `,"data":` + data + `}]}`
}

func TestBinaryTensorsOfEveryDatatype(t *testing.T) {
	for datatype, c := range map[string]struct {
		values   any
		expected string
	}{
		"BOOL":   {[]bool{true, false, true}, "[1 0 1]"},
		"INT8":   {[]int8{-128, 0, 127}, "[-128 0 127]"},
		"UINT8":  {[]uint8{1, 0, 255}, "[1 0 255]"},
		"INT16":  {[]int16{-32768, 0, 300}, "[-32768 0 300]"},
		"UINT16": {[]uint16{1, 0, 65535}, "[1 0 65535]"},
		"INT32":  {[]int32{-70000, 0, 70000}, "[-70000 0 70000]"},
		"UINT32": {[]uint32{1, 0, 4e9}, "[1 0 4e+09]"},
		"INT64":  {[]int64{-5, -9e18, 5}, "[-5 -9e+18 5]"},
		"UINT64": {[]uint64{1, 1e19, 2}, "[1 1e+19 2]"},
		"FP16":   {[]uint16{0xc100, 0x0001, 0x7e00}, "[-2.5 5.960464477539063e-08 NaN]"},
		"BF16":   {[]uint16{0xc020, 0x3f80, 0x7fc0}, "[-2.5 1 NaN]"},
		"FP32":   {[]float32{-2.5, float32(math.NaN()), 0.125}, "[-2.5 NaN 0.125]"},
		"FP64":   {[]float64{1.234, 1e300, math.NaN()}, "[1.234 1e+300 NaN]"},
	} {
		data, _ := binary.Append(nil, binary.LittleEndian, c.values)
		actual, _, err := readTensors(t, formatBinaryTensorHead(datatype, "[3]", len(data)), data, table.Field{Name: "x", Type: table.Number})
		if err != nil {
			t.Errorf("%s: %v", datatype, err)
		} else if actual := fmt.Sprint(actual.Columns[0].Numbers); actual != c.expected {
			t.Errorf("%s: got %s, expected %s", datatype, actual, c.expected)
		}
	}
}

func TestBinaryNumbersMatchLabelsAndSentinels(t *testing.T) {
	ids, _ := binary.Append(nil, binary.LittleEndian, []int64{7, 1<<53 + 1})
	actual, _, err := readTensors(t, formatBinaryTensorHead("INT64", "[2]", len(ids)), ids, table.Field{Name: "x", Type: table.Text, Notation: &table.ParseFormat{Numeric: true, Numerals: map[string]string{"7": "007"}}})
	if err != nil || fmt.Sprint(actual.Columns[0].Levels) != "[007 9007199254740993]" {
		t.Errorf("categories: got %+v, %v", actual, err)
	}
	readings, _ := binary.Append(nil, binary.LittleEndian, []float32{-9.99, 2})
	actual, _, err = readTensors(t, formatBinaryTensorHead("FP32", "[2]", len(readings)), readings, table.Field{Name: "x", Type: table.Number, Notation: &table.ParseFormat{Missing: []string{"-9.99"}}})
	if err != nil || fmt.Sprint(actual.Columns[0].Numbers) != "[NaN 2]" {
		t.Errorf("a sentinel: got %+v, %v", actual, err)
	}
}

type invalidRequest struct{ head, data, phrase string }

func listInvalidRequests() []invalidRequest {
	const a, b = `{"name":"x","datatype":"FP64","shape":[1],"data":[1]}`, `{"name":"y","datatype":"FP64","shape":[2],"data":[1,2]}`
	return []invalidRequest{
		{formatBinaryTensorHead("FP64", "[1000000000000,2]", 8), "12345678", "holds 1 values"},
		{formatBinaryTensorHead("FP64", "[4294967296,4294967296]", 0), "", "holds 0 values"},
		{formatBinaryTensorHead("FP64", "[0,4294967296]", 0), "", "no values"},
		{formatBinaryTensorHead("FP64", "[1,2]", 16), "12345678", "only 8 bytes are left"},
		{formatBinaryTensorHead("FP64", "[1,2]", -1), "", "binary_data_size is a count"},
		{formatBinaryTensorHead("FP32", "[1,2]", 8), "123456789", "1 more bytes"},
		{formatBinaryTensorHead("FP32", "[1,2]", 7), "1234567", "takes 4 bytes"},
		{formatBinaryTensorHead("BYTES", "[1,2]", 5), "\xff\xff\xff\xffa", "ends within its value 1"},
		{formatBinaryTensorHead("BYTES", "[1,2]", 5), "\x01\x00\x00\x00\xff", "not UTF-8"},
		{formatBinaryTensorHead("FLOAT", "[1,2]", 0), "", "use BOOL"},
		{formatJSONTensorHead("[-1,2]", "[1,2]"), "", "shape must be a list of sizes"},
		{formatJSONTensorHead("[1,1,2]", "[1,2]"), "", "3 dimensions"},
		{formatJSONTensorHead("[2,2]", "[[1],[2,3,4]]"), "", "not nested as its shape"},
		{formatJSONTensorHead("[2,2]", "[1,[2,3],4]"), "", "not nested as its shape"},
		{formatJSONTensorHead("[3,2]", "[[1,2,3],[4,5,6]]"), "", "not nested as its shape"},
		{formatJSONTensorHead("[1,2]", "[[[1],[2]]]"), "", "holds a list"},
		{formatJSONTensorHead("[1,2]", strings.Repeat("[", 100)), "", "--max-json-depth"},
		{formatJSONTensorHead("[1,2]", "null"), "", "needs either data or"},
		{formatJSONTensorHead("[1,2]", `[1,2],"data":[3,4]`), "", "given twice"},
		{formatJSONTensorHead("[1,2]", "[1,2]") + "more", "", "Inference-Header-Content-Length"},
		{`{"inputs":[` + a + "," + a + "]}", "", "given twice"},
		{`{"inputs":[` + a + "," + b + "]}", "", "has 2 rows, but"},
	}
}

func TestInvalidShapesAreRejectedBeforeAllocation(t *testing.T) {
	for _, c := range listInvalidRequests() {
		_, reserved, err := readTensors(t, c.head, []byte(c.data), table.Field{Name: "x", Type: table.Number}, table.Field{Name: "y", Type: table.Number})
		if err == nil || !strings.Contains(fault.Message(err), c.phrase) || reserved > 4096 {
			t.Errorf("%s: reserved %d bytes and got %v, expected %q", c.head, reserved, err, c.phrase)
		}
	}
}

func FuzzTensors(f *testing.F) {
	for _, c := range listInvalidRequests() {
		f.Add(c.head, []byte(c.data), uint8(0))
	}
	for types := range uint8(16) {
		f.Add(formatJSONTensorHead("[2,2]", `[[1,"2024-01-31"],[NaN,true]]`), []byte{}, types)
		f.Add(formatBinaryTensorHead("FP16", "[2,2]", 8), []byte("12345678"), types)
		f.Add(formatBinaryTensorHead("BYTES", "[1,2]", 9), []byte("\x01\x00\x00\x001\x00\x00\x00\x00"), types)
	}
	f.Fuzz(func(t *testing.T, head string, data []byte, types uint8) {
		all := []table.Type{table.Number, table.Text, table.Boolean, table.Time}
		actual, reserved, err := readTensors(t, head, data, table.Field{Name: "x", Type: all[types%4]}, table.Field{Name: "y", Type: all[types/4%4]})
		size := int64(len(head) + len(data))
		if reserved > 4096+64*size {
			t.Errorf("%d bytes reserved %d", size, reserved)
		}
		if err != nil {
			if fault.KindOf(err) == fault.Internal {
				t.Errorf("not a fault: %v", err)
			}
			return
		}
		for _, c := range actual.Columns {
			rows := max(len(c.Numbers), len(c.Codes))
			if rows != actual.Rows {
				t.Errorf("column %s has %d of %d rows", c.Name, rows, actual.Rows)
			}
		}
	})
}
