package kernel

import (
	"context"

	"gonum.org/v1/gonum/blas/blas64"

	"github.com/radialine/radialine/internal/parallel"
)

// PackedMatrix is a matrix in the private layout that the tile kernels read: panels of panelWidth columns,
// each row-major, the last one padded. The zero value is empty; Reshape reuses its memory.
type PackedMatrix struct {
	Rows, Cols int
	data       []float64
}

// padToPanels rounds cols up to a multiple of panelWidth.
func padToPanels(cols int) int { return (cols + panelWidth - 1) / panelWidth * panelWidth }

// Reshape sets the size, and leaves the contents undefined.
func (p *PackedMatrix) Reshape(rows, cols int) {
	size := rows * padToPanels(cols)
	if cap(p.data) < size {
		p.data = make([]float64, size)
	}
	p.Rows, p.Cols, p.data = rows, cols, p.data[:size]
}

// panel returns the panel that starts at column j, a multiple of panelWidth.
func (p *PackedMatrix) panel(j int) []float64 { return p.data[j*p.Rows:][:p.Rows*panelWidth] }

// Set stores v at row i, column j.
func (p *PackedMatrix) Set(i, j int, v float64) {
	p.data[(j-j%panelWidth)*p.Rows+i*panelWidth+j%panelWidth] = v
}

// ScaleRow multiplies row i by factor.
func (p *PackedMatrix) ScaleRow(i int, factor float64) {
	for j := 0; j < p.Cols; j += panelWidth {
		values := p.panel(j)[i*panelWidth:][:panelWidth]
		for k := range values {
			values[k] *= factor
		}
	}
}

// Pack copies a into p.
func (p *PackedMatrix) Pack(a blas64.General) { p.pack(newView(a)) }

// PackTransposed copies the transpose of a into p.
func (p *PackedMatrix) PackTransposed(a blas64.General) { p.pack(newView(a).transposed()) }

func (p *PackedMatrix) pack(a view) {
	p.Reshape(a.rows, a.cols)
	for j := 0; j < a.cols; j += panelWidth {
		panel, width := p.panel(j), min(panelWidth, a.cols-j)
		if width < panelWidth {
			clear(panel)
		}
		if width == panelWidth && a.colStride == 1 {
			copyPanel(panel, a.data[j:], a.rowStride)
			continue
		}
		for c := range width {
			column := a.data[(j+c)*a.colStride:]
			for i := range a.rows {
				panel[i*panelWidth+c] = column[i*a.rowStride]
			}
		}
	}
}

// copyPanel fills panel from rows that are stride apart. Copying through an array value makes the compiler
// emit inline moves instead of a memmove call per row.
func copyPanel(panel, rows []float64, stride int) {
	for i := range len(panel) / panelWidth {
		row := *(*[panelWidth]float64)(rows[i*stride:])
		*(*[panelWidth]float64)(panel[i*panelWidth:]) = row
	}
}

// SquaredDistances sets dst[i][j] = |x_i − p_j|² for the rows x_i of x and the columns p_j of p. It sums
// squared differences instead of expanding the square, so it is exact at distance zero and accurate far from
// the origin. dst must be a padded matrix with at least p.Cols columns; columns from p.Cols on may be
// overwritten. A row's result does not depend on the other rows.
func (p *PackedMatrix) SquaredDistances(dst, x blas64.General) {
	tiledRows := x.Rows - x.Rows%tileRows
	for j := 0; j < p.Cols && tiledRows > 0; j += panelWidth {
		kernels.distanceTiles(tiledRows, x.Cols, x.Data, x.Stride, p.panel(j), dst.Data[j:], dst.Stride)
	}
	for i := tiledRows; i < x.Rows; i++ {
		kernels.distanceRow(dst.Data[i*dst.Stride:][:padToPanels(p.Cols)], Row(x, i), p.data)
	}
}

// SetRadial sets p[i][j] = basis(|x_i − point_j|²) for j < points.Cols, where basis works in place. It may
// overwrite later columns, so set those afterwards.
func (p *PackedMatrix) SetRadial(ctx context.Context, x blas64.General, points *PackedMatrix, basis func([]float64)) error {
	const panelsPerTask = 32
	return parallel.ForBlocks(ctx, points.Cols, panelsPerTask*panelWidth, func(from, to int) {
		for j := from; j < to; j += panelWidth {
			pointPanel := PackedMatrix{Rows: points.Rows, Cols: panelWidth, data: points.panel(j)}
			pointPanel.SquaredDistances(Matrix(p.panel(j), p.Rows, panelWidth), x)
			basis(p.panel(j))
		}
	})
}

// RadialUpper sets the upper triangle of the padded matrix dst to basis(|x_i − x_j|²), where p holds xᵀ.
func (p *PackedMatrix) RadialUpper(ctx context.Context, dst, x blas64.General, basis func([]float64)) error {
	const panelsPerTask = 4
	return parallel.ForBlocks(ctx, x.Rows, panelsPerTask*panelWidth, func(from, to int) {
		trailing := PackedMatrix{Rows: p.Rows, Cols: p.Cols - from, data: p.data[from*p.Rows:]}
		trailing.SquaredDistances(Slice(dst, from, from, to-from, trailing.Cols), Slice(x, from, 0, to-from, x.Cols))
		for i := from; i < to; i++ {
			basis(Row(dst, i)[i:])
		}
	})
}

// AddProduct computes dst += x·p on the calling goroutine. A result does not depend on the other rows.
func (p *PackedMatrix) AddProduct(dst, x blas64.General) {
	product{alpha: 1, a: newView(x).asLeftOperand(), b: p, c: dst}.addBlock(0, dst.Rows, 0, dst.Cols)
}
