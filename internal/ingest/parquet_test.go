package ingest_test

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/parquet-go/parquet-go"
	"github.com/parquet-go/parquet-go/compress"
	"github.com/parquet-go/parquet-go/deprecated"
	"github.com/parquet-go/parquet-go/encoding/thrift"
	"github.com/parquet-go/parquet-go/format"
)

func writeParquet[T any](t testing.TB, rows []T, settings ...parquet.WriterOption) string {
	t.Helper()
	var file bytes.Buffer
	requireNoError(t, parquet.Write(&file, rows, settings...))
	return file.String()
}

type parquetRow struct {
	X     *float64  `parquet:"x,optional"`
	Short float32   `parquet:"short,split"`
	N     int64     `parquet:"n,delta"`
	Big   uint32    `parquet:"big"`
	Kind  string    `parquet:"kind,dict"`
	Word  string    `parquet:"word,delta"`
	OK    bool      `parquet:"ok"`
	Day   int32     `parquet:"day,date"`
	At    time.Time `parquet:"at,timestamp(millisecond)"`
	Price int64     `parquet:"price,decimal(2:10)"`
}

func newParquetRows() []parquetRow {
	timestamp := time.Date(2024, 1, 31, 8, 30, 0, 0, time.UTC)
	return []parquetRow{{nil, 5.1, -3, 1 << 31, "red", "apple", true, 1, timestamp, 1250}, {new(1.234), 2, 1e12, 0, "blue", "apply", false, 2, timestamp, -5},
		{nil, 0, 7, 1, "red", "", true, 3, timestamp, 0}}
}

func TestParquet(t *testing.T) {
	const expected = "x=_ 1.234 _; short=5.1 2 0; n=-3 1000000000000 7; big=2147483648 0 1; kind='red' 'blue' 'red'; word='apple' 'apply' _; " +
		"ok=true false true; day=1970-01-02 1970-01-03 1970-01-04; at=2024-01-31T08:30:00Z 2024-01-31T08:30:00Z 2024-01-31T08:30:00Z; price=12.5 -0.05 0"
	var cases []fileCase
	for _, codec := range []compress.Codec{&parquet.Uncompressed, &parquet.Snappy, &parquet.Gzip, &parquet.Zstd, &parquet.Brotli, &parquet.Lz4Raw} {
		for version := 1; version <= 2; version++ {
			file := writeParquet(t, newParquetRows(), parquet.Compression(codec), parquet.DataPageVersion(version), parquet.MaxRowsPerRowGroup(int64(1+version)))
			cases = append(cases, fileCase{fmt.Sprint(codec, version), file, options{}, expectTable(expected)})
		}
	}
	type nested struct {
		Tags []string `parquet:"tags,list"`
		N    int32    `parquet:"n"`
	}
	withList := writeParquet(t, []nested{{list("a", "b"), 1}})
	type periods struct{ D, M, Q, Y, N int64 }
	fromPandas := writeParquet(t, []periods{{-1, -1, -1, -1, -1}, {31, 13, 5, 50, 7}}, parquet.KeyValueMetadata("pandas", `{"columns": [
		{"field_name": "D", "numpy_type": "period[D]"}, {"field_name": "M", "numpy_type": "period[M]"},
		{"field_name": "Q", "numpy_type": "period[Q-DEC]"}, {"field_name": "Y", "numpy_type": "period[Y-DEC]"}]}`))
	checkFiles(t, append(cases,
		fileCase{"pandas periods", fromPandas, options{}, expectTable("D=1969-12-31 1970-02-01; M=1969-12 1971-02; Q=1969-10 1971-04; Y=1969 2020; N=-1 7")},
		fileCase{"a list column", withList, options{}, expectError(`"tags"`, "ignore=tags")},
		fileCase{"truncated", strings.TrimSuffix(withList, "PAR1"), options{}, expectError("corrupt")}))
	actual, err := readAs(withList, options{}, listFields(mustRead(t, "n\n5\n", options{})))
	expectTable("n=1").check(t, actual, err)
}

// berlinArrowSchema is the ARROW:schema value for one column T of type timestamp[ms, tz=Europe/Berlin].
const berlinArrowSchema = "/////5AAAAAQAAAAAAAKAAwABgAFAAgACgAAAAABBAAMAAAACAAIAAAABAAIAAAABAAAAAEAAAAUAAAAEAAUAAgABgAHAAwAAAAQ" +
	"ABAAAAAAAAEKEAAAABwAAAAEAAAAAAAAAAEAAABUAAAACAAMAAYACAAIAAAAAAABAAQAAAANAAAARXVyb3BlL0JlcmxpbgAAAAAAAAA="

func writeZonedParquet(t testing.TB, key, value string) string {
	type row struct {
		T time.Time `parquet:"T,timestamp(millisecond)"`
	}
	rows := []row{{time.Date(2023, 12, 31, 23, 0, 0, 0, time.UTC)}, {time.Date(2024, 6, 30, 22, 0, 0, 0, time.UTC)}}
	return writeParquet(t, rows, parquet.KeyValueMetadata(key, value))
}

func TestParquetMetadata(t *testing.T) {
	type row struct{ N int64 }
	withPandas := func(metadata string) string {
		return writeParquet(t, []row{{-1}, {2}}, parquet.KeyValueMetadata("pandas", metadata))
	}
	withPeriod := func(frequency string) string {
		return withPandas(`{"index_columns": ["other"], "columns": [{"field_name": "N", "numpy_type": "period[` + frequency + `]"}]}`)
	}
	withZone := func(zone string) string {
		return writeZonedParquet(t, "pandas", `{"columns": [{"field_name": "T", "metadata": {"timezone": "`+zone+`"}}]}`)
	}
	flipped := strings.ReplaceAll(writeParquet(t, []struct{ S string }{{"payload"}}), "payload", "qayload")
	checkFiles(t, []fileCase{
		{"an Arrow zone", writeZonedParquet(t, "ARROW:schema", berlinArrowSchema), options{}, expectTable("T=2024-01-01T00:00:00+01:00 2024-07-01T00:00:00+02:00")},
		{"a pandas zone", withZone("Asia/Jakarta"), options{}, expectTable("T=2024-01-01T06:00:00+07:00 2024-07-01T05:00:00+07:00")},
		{"a fixed offset", withZone("-03:30"), options{}, expectTable("T=2023-12-31T19:30:00-03:30 2024-06-30T18:30:00-03:30")},
		{"an unknown zone", withZone("Mars/Olympus"), options{}, expectTable("T=2023-12-31T23:00:00Z 2024-06-30T22:00:00Z")},
		{"times as labels", withZone("UTC"), options{Categorical: list("T")}, expectTable("T='2023-12-31T23:00:00Z' '2024-06-30T22:00:00Z'")},
		{"hours", withPeriod("h"), options{}, expectTable("N=1969-12-31T23:00:00 1970-01-01T02:00:00")},
		{"minutes", withPeriod("15min"), options{}, expectTable("N=1969-12-31T23:59:00 1970-01-01T00:02:00")},
		{"weeks", withPeriod("W-WED"), options{}, expectTable("N=1969-12-18 1970-01-08")},
		{"business days", withPeriod("B"), options{}, expectTable("N=1969-12-31 1970-01-05")},
		{"fiscal quarters", withPeriod("Q-MAR"), options{}, expectTable("N=1969-01 1969-10")},
		{"fiscal years", withPeriod("Y-JUN"), options{}, expectTable("N=1968-07 1971-07")},
		{"a range index", withPandas(`{"index_columns": [{"name": "year", "start": 1700, "stop": 1710, "step": 5}]}`), options{}, expectTable("N=-1 2; year=1700 1705")},
		{"a stale range index", withPandas(`{"index_columns": [{"name": "year", "start": 1700, "stop": 1710, "step": 1}]}`), options{}, expectTable("N=-1 2")},
		{"a wrong checksum", flipped, options{}, expectError("checksum")},
		{"no rows", writeParquet(t, []row{}), options{}, expectTable("N=")},
	})
}

func TestParquetLegacyTimeOfDay(t *testing.T) {
	type row struct {
		Millis int32
		Micros int64
	}
	file := []byte(writeParquet(t, []row{{30_600_000, 30_600_500_000}}))
	end := len(file) - len("sizePAR1")
	start := end - int(binary.LittleEndian.Uint32(file[end:]))
	var metadata format.FileMetaData
	requireNoError(t, thrift.Unmarshal(new(thrift.CompactProtocol), file[start:end], &metadata))
	for i, annotation := range []deprecated.ConvertedType{deprecated.TimeMillis, deprecated.TimeMicros} {
		element := &metadata.Schema[1+i]
		element.LogicalType.Value = nil
		element.ConvertedType.V, element.ConvertedType.Valid = annotation, true
	}
	footer, err := thrift.Marshal(new(thrift.CompactProtocol), &metadata)
	requireNoError(t, err)
	footer = binary.LittleEndian.AppendUint32(footer, uint32(len(footer)))
	actual, err := read(string(file[:start])+string(footer)+"PAR1", options{})
	expectTable("Millis='08:30:00'; Micros='08:30:00.5'").check(t, actual, err)
}
