package kernel

import (
	"context"
	"sync"

	"gonum.org/v1/gonum/blas/blas64"

	"github.com/radialine/radialine/internal/parallel"
)

// Cache blocking of the matrix product. One task's block of the right operand, BlockDepth × blockCols
// values, stays in the L2 cache while rows of the left operand stream through.
const (
	// BlockDepth is the number of terms summed in one pass, and so the optimal row count of a PackedMatrix.
	BlockDepth = 192
	blockRows  = 16 * panelWidth
	blockCols  = 16 * panelWidth
	// minParallelWork is the multiplication count below which starting a goroutine costs more than it saves.
	minParallelWork = 1 << 21
	// maxPackedSpan bounds the rows or columns of an operand that are packed at once.
	maxPackedSpan = 32 * blockCols
)

// view is a matrix with any strides, one of which is 1.
type view struct {
	data                 []float64
	rows, cols           int
	rowStride, colStride int
}

func newView(a blas64.General) view { return view{a.Data, a.Rows, a.Cols, a.Stride, 1} }

func (v view) transposed() view { return view{v.data, v.cols, v.rows, v.colStride, v.rowStride} }

func (v view) slice(i, j, rows, cols int) view {
	return view{v.data[i*v.rowStride+j*v.colStride:], rows, cols, v.rowStride, v.colStride}
}

// leftOperand is the left side of a product: the rows of a view, or the columns of a PackedMatrix.
type leftOperand struct {
	data                               []float64
	panelStride, rowStride, termStride int
}

func (v view) asLeftOperand() leftOperand {
	return leftOperand{v.data, panelWidth * v.rowStride, v.rowStride, v.colStride}
}

func (p *PackedMatrix) asTransposedOperand() leftOperand {
	return leftOperand{p.data, p.Rows * panelWidth, 1, panelWidth}
}

func (o leftOperand) row(i int) []float64 {
	return o.data[i/panelWidth*o.panelStride+i%panelWidth*o.rowStride:]
}

// product is the update c += alpha·a·b, of the upper triangle alone if upper is set.
type product struct {
	alpha float64
	a     leftOperand
	b     *PackedMatrix
	c     blas64.General
	upper bool
}

func (p product) add(ctx context.Context) error {
	colBlocks, rowBlocks := (p.c.Cols+blockCols-1)/blockCols, (p.c.Rows+blockRows-1)/blockRows
	block := func(n int) {
		i, j := n%rowBlocks*blockRows, n/rowBlocks*blockCols
		p.addBlock(i, min(i+blockRows, p.c.Rows), j, min(j+blockCols, p.c.Cols))
	}
	if p.c.Rows*p.c.Cols*p.b.Rows >= minParallelWork {
		return parallel.For(ctx, colBlocks*rowBlocks, block)
	}
	for n := range colBlocks * rowBlocks {
		block(n)
	}
	return ctx.Err()
}

func (p product) addBlock(rowFrom, rowTo, colFrom, colTo int) {
	for i := rowFrom; i < rowTo; i += tileRows {
		a, first := p.a.row(i), colFrom
		if p.upper {
			first = max(first, i-i%panelWidth)
		}
		for j := first; j < colTo; j += panelWidth {
			if i+tileRows > rowTo || j+panelWidth > colTo || p.upper && j < i+tileRows {
				p.addEdgeTile(i, j, min(tileRows, rowTo-i), min(panelWidth, colTo-j))
				continue
			}
			kernels.productTile(p.b.Rows, p.alpha, a, p.a.rowStride, p.a.termStride, p.b.panel(j), p.c.Data[i*p.c.Stride+j:], p.c.Stride)
		}
	}
}

// edgeTiles is the scratch memory of addEdgeTile.
type edgeTiles [2][tileRows * panelWidth]float64

var edgeTilePool = sync.Pool{New: func() any { return new(edgeTiles) }}

// addEdgeTile updates a tile that extends past the result, through a copy, so that each element undergoes
// the same operations as in a full tile.
func (p product) addEdgeTile(i, j, rows, cols int) {
	buffers := edgeTilePool.Get().(*edgeTiles)
	defer edgeTilePool.Put(buffers)
	tile, singleRow := buffers[0][:], buffers[1][:]
	clear(tile)
	getValidRange := func(r int) (tileRow, resultRow []float64) {
		from := 0
		if p.upper {
			from = min(max(i+r-j, 0), cols)
		}
		return tile[r*panelWidth:][from:cols], p.c.Data[(i+r)*p.c.Stride+j:][from:cols]
	}
	for r := range rows {
		copy(getValidRange(r))
	}
	if rows == tileRows {
		kernels.productTile(p.b.Rows, p.alpha, p.a.row(i), p.a.rowStride, p.a.termStride, p.b.panel(j), tile, panelWidth)
	}
	for r := range rows {
		tileRow, resultRow := getValidRange(r)
		if rows < tileRows {
			clear(singleRow)
			copy(singleRow, tile[r*panelWidth:][:panelWidth])
			kernels.productTile(p.b.Rows, p.alpha, p.a.row(i+r), 0, p.a.termStride, p.b.panel(j), singleRow, panelWidth)
			copy(tile[r*panelWidth:][:panelWidth], singleRow)
		}
		copy(resultRow, tileRow)
	}
}

var packedPool = sync.Pool{New: func() any { return new(PackedMatrix) }}

// addProduct computes c += alpha·a·b.
func addProduct(ctx context.Context, alpha float64, a, b view, c blas64.General) error {
	left, right := packedPool.Get().(*PackedMatrix), packedPool.Get().(*PackedMatrix)
	defer packedPool.Put(left)
	defer packedPool.Put(right)
	for k := 0; k < a.cols; k += BlockDepth {
		depth := min(BlockDepth, a.cols-k)
		for j := 0; j < c.Cols; j += maxPackedSpan {
			right.pack(b.slice(k, j, depth, min(maxPackedSpan, c.Cols-j)))
			for i := 0; i < c.Rows; i += maxPackedSpan {
				rows := a.slice(i, k, min(maxPackedSpan, c.Rows-i), depth)
				step := product{alpha: alpha, a: rows.asLeftOperand(), b: right, c: Slice(c, i, j, rows.rows, right.Cols)}
				if rows.colStride != 1 {
					left.pack(rows.transposed())
					step.a = left.asTransposedOperand()
				}
				if err := step.add(ctx); err != nil {
					return err
				}
			}
		}
	}
	return nil
}
