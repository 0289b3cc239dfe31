package onnx

// This file holds the operators that take constants or attributes, and composite ones. They use only
// operators that ONNX Runtime implements in double precision.

// Scalar adds a constant number.
func (g *Graph) Scalar(value float64) Value { return g.Constant([]float64{value}) }

// Vector adds a constant that broadcasts over the rows of a matrix.
func (g *Graph) Vector(values []float64) Value { return g.Constant(values, len(values)) }

// Integers adds a constant list of sizes or indices.
func (g *Graph) Integers(values ...int64) Value { return g.Constant(values, len(values)) }

// Dense returns x·weightsᵀ + bias, where weights is row-major with a row for each bias. It is a
// Gemm, since ONNX Runtime folds a scale beside a MatMul into a single-precision factor.
func (g *Graph) Dense(x Value, weights, bias []float64) Value {
	matrix := g.Constant(weights, len(bias), len(weights)/len(bias))
	return g.OpWith("Gemm", []Value{x, matrix, g.Vector(bias)}, Int("transB", 1))
}

// Concat concatenates matrices along axis 1.
func (g *Graph) Concat(parts ...Value) Value { return g.OpWith("Concat", parts, Int("axis", 1)) }

// Gather returns the slices of x at indices along axis. A scalar index drops the axis.
func (g *Graph) Gather(x Value, axis int, indices Value) Value {
	return g.OpWith("Gather", []Value{x, indices}, Int("axis", axis))
}

// GatherAt returns the slice of x at index along axis, without that axis.
func (g *Graph) GatherAt(x Value, axis, index int) Value {
	return g.Gather(x, axis, g.Constant([]int64{int64(index)}))
}

// Lookup replaces each string in x by the value of the same key, or else by fallback.
func (g *Graph) Lookup(x Value, keys []string, values []int, fallback int) Value {
	output := g.generateName("LabelEncoder")
	g.addNode(mlDomain, "LabelEncoder", []Value{x}, []Value{output},
		newStringsAttribute("keys_strings", keys), newIntsAttribute("values_int64s", values), Int("default_int64", fallback))
	return output
}

// KthLargest returns the k-th largest element along an axis, without that axis.
func (g *Graph) KthLargest(x Value, axis, k int) Value {
	sorted := g.generateName("TopK")
	g.addNode("", "TopK", []Value{x, g.Integers(int64(k))}, []Value{sorted, g.generateName("positions")}, Int("axis", axis))
	return g.GatherAt(sorted, axis, k-1)
}

// Asinh returns sign(x)·ln(|x| + √(x² + 1)). ONNX Runtime has the operator of that name only for float32.
func (g *Graph) Asinh(x Value) Value {
	root := g.Op("Sqrt", g.Op("Add", g.Op("Mul", x, x), g.Scalar(1)))
	return g.Op("Mul", g.Op("Sign", x), g.Op("Log", g.Op("Add", g.Op("Abs", x), root)))
}

// SquaredDistances returns |x_i − p_j|² for each row i of x and each of count points. coordinates
// has a row for each column of x, with the points as its columns.
//
// It sums the squared differences one coordinate at a time, so it holds only rows × count values. The faster
// |x|² − 2x·p + |p|² would lose half its digits near a point, and all of them far from the origin.
func (g *Graph) SquaredDistances(x Value, coordinates []float64, count int) Value {
	step := &Graph{fields: message{}.appendString(graphName, "add_squared_difference"), names: g.names}
	sum := step.Input("sum", Double, Rows, count)
	difference := step.Op("Sub", step.Input("column", Double, Rows, 1), step.Input("coordinate", Double, count))
	step.Output("next_sum", step.Op("Add", sum, step.Op("Mul", difference, difference)), Double, Rows, count)

	columns := g.Op("Unsqueeze", g.Op("Transpose", x), g.Integers(2))
	shape := g.OpWith("Concat", []Value{g.OpWith("Shape", []Value{x}, Int("end", 1)), g.Integers(int64(count))}, Int("axis", 0))
	zeros := g.Op("Expand", g.Scalar(0), shape)
	body := Attribute(newAttribute("body", attributeTypeGraph).appendMessage(attributeGraph, step.fields))
	return g.OpWith("Scan", []Value{zeros, columns, g.Constant(coordinates, len(coordinates)/count, count)}, body, Int("num_scan_inputs", 2))
}
