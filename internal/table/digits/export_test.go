package digits

// ParsePortable exposes the portable implementation to the external tests.
func ParsePortable(kinds []byte, values []float64, data []byte, delimiters []int32, stride int) int {
	return parsePortable(kinds, values, data, delimiters, stride)
}
