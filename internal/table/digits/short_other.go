//go:build !amd64 || noasm

package digits

func parseVectorized([]byte, []float64, []byte, []int32, int) int { return 0 }
