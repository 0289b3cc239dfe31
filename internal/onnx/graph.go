// Package onnx builds ONNX models. It implements only the file format. ONNX publishes
// no Go types for its messages, so the few fields in use are written with protowire.
package onnx

import (
	"fmt"
	"maps"
	"slices"
	"strconv"
)

// The format and operator sets are those of ONNX 1.10, so that older runtimes load the result.
const (
	irVersion    = 8
	defaultOpset = 15
	mlDomain     = "ai.onnx.ml"
	mlOpset      = 2
)

// Type is the type of a tensor's elements.
type Type int

// The members of TensorProto.DataType that this package uses.
const (
	Int64  Type = 7
	String Type = 8
	Bool   Type = 9
	Double Type = 11
)

// TypeOf returns the element type of a []float64, []int64, []bool or []string.
func TypeOf(values any) Type {
	switch values.(type) {
	case []float64:
		return Double
	case []int64:
		return Int64
	case []bool:
		return Bool
	case []string:
		return String
	}
	panic(fmt.Sprintf("onnx: unsupported tensor element type %T", values))
}

// Rows is the dynamic batch dimension in a shape.
const Rows = -1

// Value names a tensor in a graph.
type Value string

// Graph is a computation graph under construction. Declare its inputs first, so that they keep their exact
// names: a later duplicate name gets a suffix.
type Graph struct {
	// fields holds the GraphProto so far.
	fields message
	// names is shared with the bodies of loops, which may not reuse a name.
	names map[Value]bool
}

// NewGraph returns an empty graph.
func NewGraph(name string) *Graph {
	return &Graph{fields: message{}.appendString(graphName, name), names: map[Value]bool{}}
}

// reserveName registers name and returns it, with underscores appended until it is unique.
func (g *Graph) reserveName(name string) Value {
	for g.names[Value(name)] {
		name += "_"
	}
	g.names[Value(name)] = true
	return Value(name)
}

func (g *Graph) generateName(kind string) Value {
	return g.reserveName(kind + "_" + strconv.Itoa(len(g.names)))
}

// Input declares an input.
func (g *Graph) Input(name string, elementType Type, shape ...int) Value {
	input := g.reserveName(name)
	g.fields = g.fields.appendMessage(graphInput, encodeValueInfo(input, elementType, shape...))
	return input
}

// Output declares value as an output. Inputs and outputs share one namespace, so an underscore is appended
// to a name that an input already has.
func (g *Graph) Output(name string, value Value, elementType Type, shape ...int) {
	output := g.reserveName(name)
	g.addNode("", "Identity", []Value{value}, []Value{output})
	g.fields = g.fields.appendMessage(graphOutput, encodeValueInfo(output, elementType, shape...))
}

// Constant adds a row-major tensor of any type that TypeOf supports. With no shape it is a scalar.
func (g *Graph) Constant(values any, shape ...int) Value {
	name := g.generateName("constant")
	g.fields = g.fields.appendMessage(graphInitializer, encodeTensor(name, values, shape))
	return name
}

// Op applies a standard operator that has one output.
func (g *Graph) Op(operator string, inputs ...Value) Value { return g.OpWith(operator, inputs) }

// OpWith is Op with attributes.
func (g *Graph) OpWith(operator string, inputs []Value, attributes ...Attribute) Value {
	output := g.generateName(operator)
	g.addNode("", operator, inputs, []Value{output}, attributes...)
	return output
}

func (g *Graph) addNode(domain, operator string, inputs, outputs []Value, attributes ...Attribute) {
	node := message{}.appendString(nodeDomain, domain).appendString(nodeOperator, operator)
	for _, input := range inputs {
		node = node.appendString(nodeInput, string(input))
	}
	for _, output := range outputs {
		node = node.appendString(nodeOutput, string(output))
	}
	for _, attribute := range attributes {
		node = node.appendMessage(nodeAttribute, message(attribute))
	}
	g.fields = g.fields.appendMessage(graphNode, node)
}

// Origin identifies the producer and the model in a model file's header.
type Origin struct {
	Producer, ProducerVersion string
	// Name and Version identify the model.
	Name    string
	Version int
}

// Model returns the graph as the bytes of a model file.
func (g *Graph) Model(origin Origin, metadata map[string]string) []byte {
	m := message{}.appendInt(modelIRVersion, irVersion).appendInt(modelVersion, origin.Version).
		appendString(modelProducerName, origin.Producer).appendString(modelProducerVersion, origin.ProducerVersion).
		appendMessage(modelOpset, message{}.appendString(opsetDomain, "").appendInt(opsetVersion, defaultOpset)).
		appendMessage(modelOpset, message{}.appendString(opsetDomain, mlDomain).appendInt(opsetVersion, mlOpset))
	for _, key := range slices.Sorted(maps.Keys(metadata)) {
		m = m.appendMessage(modelMetadata, message{}.appendString(entryKey, key).appendString(entryValue, metadata[key]))
	}
	return m.appendMessage(modelGraph, g.fields)
}
