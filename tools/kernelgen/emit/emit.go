// Package emit provides the assembly fragments that the kernel generators share.
package emit

import (
	"math/bits"

	"github.com/mmcloughlin/avo/build"
	"github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

// The size of a vector register.
const (
	Lanes       = 4 // float64 values
	VectorBytes = 8 * Lanes
)

// DeclareFunction starts a function that has no stack check and whose arguments do not escape.
func DeclareFunction(name, signature string) {
	build.TEXT(name, build.NOSPLIT, signature)
	build.Pragma("noescape")
}

// CopyRegister returns a new general-purpose register with the value of source.
func CopyRegister(source reg.Register) reg.GPVirtual {
	target := build.GP64()
	build.MOVQ(source, target)
	return target
}

// NewVectors allocates n vector registers.
func NewVectors(n int) []reg.VecVirtual {
	registers := make([]reg.VecVirtual, n)
	for i := range registers {
		registers[i] = build.YMM()
	}
	return registers
}

// NewZeroVectors returns n vector registers set to zero.
func NewZeroVectors(n int) []reg.VecVirtual {
	registers := NewVectors(n)
	for _, r := range registers {
		build.VXORPD(r, r, r)
	}
	return registers
}

// LoadInt loads an integer or pointer argument.
func LoadInt(name string) reg.Register { return build.Load(build.Param(name), build.GP64()) }

// LoadSlice loads a slice argument's address and length.
func LoadSlice(name string) (base, length reg.Register) {
	return LoadBase(name), build.Load(build.Param(name).Len(), build.GP64())
}

// LoadBase loads a slice argument's address.
func LoadBase(name string) reg.Register {
	return build.Load(build.Param(name).Base(), build.GP64())
}

// ResolveParam returns the stack address of a word-sized argument.
func ResolveParam(name string) operand.Mem {
	resolved, err := build.Param(name).Resolve()
	if err != nil {
		panic(err)
	}
	return resolved.Addr
}

// Broadcast loads a float64 into every lane.
func Broadcast(value operand.Mem) reg.VecVirtual {
	v := build.YMM()
	build.VBROADCASTSD(value, v)
	return v
}

// BroadcastParam loads a float64 argument into every lane. It avoids avo's Load, whose MOVSD is an
// SSE instruction and stalls the CPU once a whole vector register is in use.
func BroadcastParam(name string) reg.VecVirtual { return Broadcast(ResolveParam(name)) }

// VectorAt addresses the i-th vector after base.
func VectorAt(base reg.Register, i int) operand.Mem {
	return operand.Mem{Base: base, Disp: i * VectorBytes}
}

// LoadByteStride loads a stride argument that counts elements of elementBytes, a power of two, and scales it to bytes.
func LoadByteStride(name string, elementBytes uint) reg.Register {
	stride := LoadInt(name)
	build.SHLQ(operand.U8(bits.TrailingZeros(elementBytes)), stride)
	return stride
}

// StridedRows addresses up to 4 rows of a matrix, from Base on. Stride is in bytes. Only LoadRows prepares row 3.
type StridedRows struct{ Base, Stride, tripleStride reg.Register }

// LoadRows loads a matrix from a slice argument and a stride argument.
func LoadRows(slice, stride string, elementBytes uint) StridedRows {
	rows := StridedRows{LoadBase(slice), LoadByteStride(stride, elementBytes), build.GP64()}
	build.LEAQ(operand.Mem{Base: rows.Stride, Index: rows.Stride, Scale: 2}, rows.tripleStride)
	return rows
}

// GetAddress returns the address of a vector in a row.
func (r StridedRows) GetAddress(row, vector int) operand.Mem {
	address := VectorAt(r.Base, vector)
	switch row {
	case 1, 2:
		address.Index, address.Scale = r.Stride, uint8(row)
	case 3:
		address.Index, address.Scale = r.tripleStride, 1
	}
	return address
}

// CountedLoop emits the loop: for count >= step { body; count -= step }.
func CountedLoop(name string, count reg.Register, step int, body func()) {
	build.Label(name)
	build.CMPQ(count, operand.U32(step))
	build.JL(operand.LabelRef(name + "_done"))
	body()
	build.SUBQ(operand.U32(step), count)
	build.JMP(operand.LabelRef(name))
	build.Label(name + "_done")
}

// AdvancePointers adds bytes to each pointer.
func AdvancePointers(bytes int, pointers ...reg.Register) {
	for _, p := range pointers {
		build.ADDQ(operand.U32(bytes), p)
	}
}

// Return emits the epilogue of a function without a result.
func Return() {
	build.VZEROUPPER()
	build.RET()
}
