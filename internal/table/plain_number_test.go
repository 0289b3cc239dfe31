package table_test

import (
	"fmt"
	"math/rand/v2"
	"strconv"
	"strings"
	"testing"

	"github.com/radialine/radialine/internal/table"
)

// BenchmarkParsePlainNumber compares the parser with strconv.ParseFloat, which is given each number's bounds for free.
func BenchmarkParsePlainNumber(b *testing.B) {
	for _, decimals := range []int{2, 6, -1} {
		random := rand.New(rand.NewPCG(1, 1))
		var line []byte
		for range 10_000 {
			line = append(strconv.AppendFloat(line, 10*random.NormFloat64(), 'f', decimals, 64), ',')
		}
		texts := strings.Split(string(line[:len(line)-1]), ",")
		b.Run(fmt.Sprint("decimals=", decimals, "/table"), func(b *testing.B) {
			for b.Loop() {
				for offset := 0; offset < len(line); {
					_, _, length := table.ParsePlainNumber(line[offset:], false)
					offset += length + 1
				}
			}
		})
		b.Run(fmt.Sprint("decimals=", decimals, "/strconv"), func(b *testing.B) {
			for b.Loop() {
				for _, text := range texts {
					_, _ = strconv.ParseFloat(text, 64)
				}
			}
		})
	}
}
