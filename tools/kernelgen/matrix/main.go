// Command matrix generates the AVX2+FMA assembly for the kernel package's matrix tiles and
// element-wise functions. Run it through go generate in internal/kernel.
package main

import "github.com/mmcloughlin/avo/build"

func main() {
	build.ConstraintExpr("amd64,!noasm")
	emitProductTile()
	emitDistanceTiles()
	emitDistanceRow()
	emitDot()
	emitAxpy()
	emitExp()
	emitLog()
	emitSqrt()
	build.Generate()
}
