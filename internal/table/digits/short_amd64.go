//go:build !noasm

package digits

import "golang.org/x/sys/cpu"

// parseVectorized is ParseShortNumbers for whole groups of four unquoted fields.
func parseVectorized(kinds []byte, values []float64, data []byte, delimiters []int32, stride int) int {
	if !cpu.X86.HasAVX2 || len(kinds) < 4 {
		return 0
	}
	_ = data[delimiters[(len(kinds)-1)*stride+1]+8] // The assembly checks no bounds.
	return parseShortNumbersAVX2(&kinds[0], &values[0], &data[0], &delimiters[0], stride, len(kinds)&^3)
}

// parseShortNumbersAVX2 parses up to limit unquoted fields, a positive multiple of 4. It reads the 8 bytes at each
// end of a field, and may overwrite cells after the count that it returns.
//
//go:noescape
func parseShortNumbersAVX2(kinds *byte, values *float64, data *byte, delimiters *int32, stride, limit int) (count int)
