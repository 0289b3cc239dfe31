package ingest_test

import (
	"bytes"
	"reflect"
	"testing"

	"github.com/radialine/radialine/internal/table"
)

const everyTypeCSV = "Title\nn;zip;kind;at;ok;dirty\n1,5;007;red;2024-01-31T08:00+01:00;true;1\n\nNA;12;;2024-07-31T08:00+02:00;;x\n2,5;12;blue;;false;3\n"

func encodeTable(t testing.TB, from *table.Table) []byte {
	t.Helper()
	var encoded bytes.Buffer
	n, err := from.WriteTo(&encoded)
	if err != nil || n != int64(encoded.Len()) {
		t.Fatalf("wrote %d of %d bytes: %v", n, encoded.Len(), err)
	}
	return encoded.Bytes()
}

func TestStoredTableRoundTrip(t *testing.T) {
	expected, _ := read(everyTypeCSV, options{})
	encoded := encodeTable(t, expected)
	actual, err := table.ReadFrom(bytes.NewReader(encoded))
	requireNoError(t, err)
	if formatTable(actual) != formatTable(expected) || actual.DescribeRow(2) != "line 6" || !reflect.DeepEqual(actual.Summarize(), expected.Summarize()) ||
		!reflect.DeepEqual(listFields(actual), listFields(expected)) || !bytes.Equal(encodeTable(t, actual), encoded) {
		t.Errorf("got  %s\nexpected %s", formatTable(actual), formatTable(expected))
	}
	for length := range encoded {
		if _, err := table.ReadFrom(bytes.NewReader(encoded[:length])); err == nil {
			t.Fatalf("the first %d of %d bytes were read as a table", length, len(encoded))
		}
	}
}
