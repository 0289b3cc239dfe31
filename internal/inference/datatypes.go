package inference

import (
	"encoding/binary"
	"math"

	"github.com/radialine/radialine/internal/table"
)

// The datatypes of the Open Inference Protocol that code refers to by name.
const (
	BoolTensor  = "BOOL"
	Int64Tensor = "INT64"
	FP32Tensor  = "FP32"
	FP64Tensor  = "FP64"
	BytesTensor = "BYTES"

	uint64Tensor = "UINT64"
)

const datatypeNames = "BOOL, INT8 to INT64, UINT8 to UINT64, FP16, BF16, FP32, FP64 or BYTES"

// getElementCodec returns a datatype's element size and decoder, or 0 for an unknown datatype. For BYTES they
// describe the length prefix.
func getElementCodec(datatype string) (size int, read func([]byte) float64) {
	switch datatype {
	case BoolTensor:
		return 1, func(b []byte) float64 { return float64(min(b[0], 1)) }
	case "UINT8":
		return 1, func(b []byte) float64 { return float64(b[0]) }
	case "INT8":
		return 1, func(b []byte) float64 { return float64(int8(b[0])) }
	case "UINT16":
		return 2, func(b []byte) float64 { return float64(binary.LittleEndian.Uint16(b)) }
	case "INT16":
		return 2, func(b []byte) float64 { return float64(int16(binary.LittleEndian.Uint16(b))) }
	case "UINT32", BytesTensor:
		return 4, func(b []byte) float64 { return float64(binary.LittleEndian.Uint32(b)) }
	case "INT32":
		return 4, func(b []byte) float64 { return float64(int32(binary.LittleEndian.Uint32(b))) }
	case uint64Tensor:
		return 8, func(b []byte) float64 { return float64(binary.LittleEndian.Uint64(b)) }
	case Int64Tensor:
		return 8, func(b []byte) float64 { return float64(int64(binary.LittleEndian.Uint64(b))) }
	case "FP16":
		return 2, table.DecodeFloat16
	case "BF16": // the upper half of an FP32
		return 2, func(b []byte) float64 {
			return float64(math.Float32frombits(uint32(binary.LittleEndian.Uint16(b)) << 16))
		}
	case FP32Tensor:
		return 4, func(b []byte) float64 { return float64(math.Float32frombits(binary.LittleEndian.Uint32(b))) }
	case FP64Tensor:
		return 8, func(b []byte) float64 { return math.Float64frombits(binary.LittleEndian.Uint64(b)) }
	}
	return 0, nil
}
