package madaline

import (
	"github.com/radialine/radialine/internal/models/learn"
	"github.com/radialine/radialine/internal/onnx"
)

func (n *network) ONNX(g *onnx.Graph, x onnx.Value) onnx.Value {
	nets := learn.NewLayer(n.firstLayer()...).ONNX(g, x)
	if n.Rule != ruleII {
		byClass := g.Op("Reshape", nets, g.Integers(onnx.Rows, int64(len(n.layers)), int64(n.Hidden[0])))
		return g.KthLargest(byClass, 2, n.quorum())
	}
	for _, units := range n.layers[1:] {
		// The operator Sign would give 0 at 0.
		signs := g.Op("Where", g.Op("Less", nets, g.Scalar(0)), g.Scalar(-1), g.Scalar(1))
		nets = learn.NewLayer(units).ONNX(g, signs)
	}
	return nets
}
