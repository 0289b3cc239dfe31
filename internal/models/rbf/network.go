package rbf

import (
	"slices"
	"sync"

	"gonum.org/v1/gonum/blas/blas64"

	"github.com/radialine/radialine/internal/kernel"
)

// hiddenLayer maps inputs to rows of the design matrix G.
type hiddenLayer struct {
	basis   basis
	metric  distanceMetric
	centers blas64.General
	tail    bool
	// points holds z(c_j) as its columns.
	points *kernel.PackedMatrix
}

func newHiddenLayer(b basis, s distanceMetric, centers blas64.General, tail bool) hiddenLayer {
	l := hiddenLayer{basis: b, metric: s, centers: centers, tail: tail, points: new(kernel.PackedMatrix)}
	l.points.PackTransposed(s.project(centers, new(kernel.Buffer)))
	return l
}

// width is the number of columns of G: the centers, the inputs if there is a tail, and the bias.
func (l hiddenLayer) width() int {
	if l.tail {
		return l.centers.Rows + l.centers.Cols + 1
	}
	return l.centers.Rows + 1
}

// scratch is working memory for one goroutine.
type scratch struct{ x, z, g kernel.Buffer }

var scratchPool = sync.Pool{New: func() any { return new(scratch) }}

// activate returns the rows of G for x. They are valid until s is used again.
func (l hiddenLayer) activate(x blas64.General, s *scratch) blas64.General {
	m := l.centers.Rows
	g := s.g.PaddedMatrix(x.Rows, l.width())
	l.points.SquaredDistances(g, l.metric.project(x, &s.z))
	// One call over the whole buffer is faster than a call per row, unless it wastes much on the other columns.
	const maxExtraColumns = 24
	isSinglePass := g.Stride-m <= maxExtraColumns
	if isSinglePass {
		l.basis.apply(g.Data[:g.Rows*g.Stride])
	}
	for i := range x.Rows {
		row := kernel.Row(g, i)
		if !isSinglePass {
			l.basis.apply(row[:m])
		}
		copy(row[m:len(row)-1], kernel.Row(x, i))
		row[len(row)-1] = 1
	}
	return g
}

// blockRows returns the number of rows of G to compute at once, which trades cache residency against the
// cost of rereading the centers.
func (l hiddenLayer) blockRows() int { return min(max(16, 4096/l.width()&^3), 256) }

// network is a trained two-stage network.
type network struct {
	hiddenLayer
	// w has a row for each output.
	w blas64.General
	// packed is wᵀ, where there are enough outputs for a matrix product to be faster than dot products.
	packed *kernel.PackedMatrix
}

// newNetwork takes weights with a row for each column of G.
func newNetwork(l hiddenLayer, weights blas64.General) *network {
	n := &network{hiddenLayer: l, w: kernel.NewMatrix(weights.Cols, weights.Rows)}
	kernel.Transpose(n.w, weights)
	if n.w.Rows > 3 {
		n.packed = new(kernel.PackedMatrix)
		n.packed.Pack(weights)
	}
	return n
}

func (n *network) Dims() (inputs, outputs int) { return n.centers.Cols, n.w.Rows }

func (n *network) Scores(dst, x []float64) {
	inputs, outputs := n.Dims()
	s := scratchPool.Get().(*scratch)
	defer scratchPool.Put(s)
	for from, rows := 0, len(x)/inputs; from < rows; from += n.blockRows() {
		count := min(n.blockRows(), rows-from)
		g := n.activate(kernel.Matrix(x[from*inputs:], count, inputs), s)
		n.applyOutputLayer(kernel.Matrix(dst[from*outputs:], count, outputs), g)
	}
}

// applyOutputLayer is the output layer: scores = G·W.
func (n *network) applyOutputLayer(scores, g blas64.General) {
	if n.packed != nil {
		clear(scores.Data)
		n.packed.AddProduct(scores, g)
		return
	}
	for i := range g.Rows {
		for k := range n.w.Rows {
			kernel.Row(scores, i)[k] = kernel.Dot(kernel.Row(g, i), kernel.Row(n.w, k))
		}
	}
}

func (n *network) Weights() map[string]any {
	m, outputs := n.centers.Rows, n.w.Rows
	bias := make([]float64, outputs)
	for k := range bias {
		bias[k] = kernel.Row(n.w, k)[n.w.Cols-1]
	}
	weights := map[string]any{
		"basis":   n.basis.Name,
		"spread":  nil,
		"centers": copyRows(n.centers),
		"weights": copyRows(kernel.Slice(n.w, 0, 0, outputs, m)),
		"bias":    bias,
	}
	if n.basis.usesSpread() {
		weights["spread"] = n.basis.Spread
	}
	if n.basis.usesExponent() {
		weights["exponent"] = n.basis.Exponent
	}
	if n.tail {
		weights["linear_weights"] = copyRows(kernel.Slice(n.w, 0, m, outputs, n.centers.Cols))
	}
	n.metric.addToWeights(weights)
	return weights
}

func copyRows(a blas64.General) [][]float64 {
	rows := make([][]float64, a.Rows)
	for i := range rows {
		rows[i] = slices.Clone(kernel.Row(a, i))
	}
	return rows
}
