package csv

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/radialine/radialine/internal/table"
)

// describeChunk formats everything that parsing produced. %v distinguishes every float64 except NaN payloads.
func describeChunk(c *chunk) string {
	var text strings.Builder
	result := c.chunkResult
	if result.failure != nil {
		fmt.Fprintln(&text, result.failure(0))
		return text.String()
	}
	fmt.Fprintf(&text, "%d lines, %+v\n", c.lines, result)
	for _, column := range c.columns {
		fmt.Fprintf(&text, "%v %v %q\n", column.Kinds, column.Values, column.Text)
	}
	return text.String()
}

// checkIndexedParse compares the fast path with the general path. The bits of flags select the chunk's settings.
func checkIndexedParse(t *testing.T, text string, columnCount int, separator, flags byte) {
	whole := splitter{data: []byte(text), separator: separator}
	if actual, expected := whole.findCompleteLength(), whole.extendCompleteLength(0); actual != expected {
		t.Fatalf("%q has %d bytes of complete records, expected %d", text, actual, expected)
	}
	var results []string
	for _, allowsIndex := range []bool{false, true} {
		c := &chunk{limits: table.Limits{Line: 300, Columns: 100}, columns: make([]table.RawColumn, columnCount)}
		c.data, c.separator = slices.Clip([]byte(text)), separator
		c.keepsBlanks, c.skipsInvalidRows = flags&1 != 0, flags&2 != 0
		if flags&4 != 0 {
			c.isKept = make([]bool, columnCount)
			c.isKept[int(flags>>3)%columnCount] = true
		}
		c.parse(allowsIndex)
		results = append(results, describeChunk(c))
	}
	if results[0] != results[1] {
		t.Fatalf("%q in %d columns, flags %d:\nindexed %s\ngeneral %s", text, columnCount, flags, results[1], results[0])
	}
}

func generateField(random *rand.Rand, kind int) string {
	const alphabet = "00123456789.,-+eE \tax\u00a0é"
	switch kind {
	case 0:
		return strconv.FormatFloat(random.NormFloat64()*float64(random.IntN(2000)), 'f', random.IntN(9)-1, 64)
	case 1:
		return strings.Repeat("label ", random.IntN(7)) + strconv.Itoa(random.IntN(100))
	case 2:
		return `"` + generateField(random, random.IntN(2)*3) + `"`
	case 3:
		runes, field := []rune(alphabet), ""
		for range random.IntN(6) {
			field += string(runes[random.IntN(len(runes))])
		}
		return field
	}
	irregular := []string{"", " ", `""`, `"a""b"`, "\"a\nb\"", "\"a\rb\"", ` "a"`, `"a" `, `a"b`, `"a"b`, "\r", "\n", "\r\n", "# a", strings.Repeat("x", 140)}
	return irregular[random.IntN(len(irregular))]
}

func TestIndexedParseMatchesGeneralParse(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for range 600 {
		separator, ending := ",;\t|"[random.IntN(4)], []string{"\n", "\r\n"}[random.IntN(2)]
		kinds, irregularInterval := make([]int, 2+random.IntN(5)), 5<<random.IntN(10)
		for j := range kinds {
			kinds[j] = random.IntN(4)
		}
		var text strings.Builder
		for range 10 << random.IntN(8) {
			fields := make([]string, len(kinds))
			for j, kind := range kinds {
				if random.IntN(irregularInterval) == 0 {
					kind = random.IntN(8)
				}
				fields[j] = generateField(random, kind)
			}
			text.WriteString(strings.Join(fields, string(separator)) + ending)
		}
		checkIndexedParse(t, text.String(), len(kinds), separator, byte(random.Uint32())|3*byte(random.IntN(2)))
	}
}

func TestClassifyBlocksMatchesPortable(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	data := make([]byte, 100*blockBytes+1)
	for i := range data {
		data[i] = []byte{';', '\n', '\r', '"', ';' + 0x80, byte(random.Uint32())}[random.IntN(6)]
	}
	for _, count := range []int{0, 1, 100} {
		actual, expected := make([]byteMasks, count+1), make([]byteMasks, count+1)
		classifyBlocks(actual[:count], data[1:], ';')
		classifyBlocksPortable(expected[:count], data[1:], ';')
		if !slices.Equal(actual, expected) {
			t.Errorf("%d blocks: masks are %x, expected %x", count, actual, expected)
		}
	}
}

// FuzzIndex compares the fast path with the general path. rows is repeated, because short chunks are not indexed.
func FuzzIndex(f *testing.F) {
	f.Add("-1.25,\"a,b\",label\n0,\"1,5\",007\n", byte(1), byte(3))
	f.Add("1,5;2024-01-31\r\n;\"\"\r\n", byte(8), byte(7))
	f.Fuzz(func(t *testing.T, rows string, shape, flags byte) {
		checkIndexedParse(t, strings.Repeat(rows, 1+600/(len(rows)+1)), 2+int(shape%8), ",;\t|:"[shape/8%5], flags)
	})
}
