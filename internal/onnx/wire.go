package onnx

import (
	"encoding/binary"

	"google.golang.org/protobuf/encoding/protowire"
)

// message is an encoded protocol buffer. Each method appends a field.
type message []byte

func (m message) appendInt(field protowire.Number, value int) message {
	return protowire.AppendVarint(protowire.AppendTag(m, field, protowire.VarintType), uint64(value))
}

func (m message) appendString(field protowire.Number, value string) message {
	return protowire.AppendString(protowire.AppendTag(m, field, protowire.BytesType), value)
}

func (m message) appendMessage(field protowire.Number, value message) message {
	return protowire.AppendBytes(protowire.AppendTag(m, field, protowire.BytesType), value)
}

// The field numbers of onnx.proto, each named after its message and field.
const (
	modelIRVersion, modelProducerName, modelProducerVersion = 1, 2, 3
	modelVersion, modelGraph, modelOpset, modelMetadata     = 5, 7, 8, 14

	opsetDomain, opsetVersion = 1, 2
	entryKey, entryValue      = 1, 2

	graphNode, graphName, graphInitializer, graphInput, graphOutput = 1, 2, 5, 11, 12
	nodeInput, nodeOutput, nodeOperator, nodeAttribute, nodeDomain  = 1, 2, 4, 5, 7
	tensorDims, tensorType, tensorStrings, tensorName, tensorRaw    = 1, 2, 6, 8, 9

	attributeName, attributeInt, attributeGraph    = 1, 3, 6
	attributeInts, attributeStrings, attributeType = 8, 9, 20

	valueName, valueType, typeTensor, typeElement, typeShape = 1, 2, 1, 1, 2
	shapeDimension, dimensionValue, dimensionParameter       = 1, 1, 2
)

// The members of AttributeProto.AttributeType.
const (
	attributeTypeInt     = 2
	attributeTypeGraph   = 5
	attributeTypeInts    = 7
	attributeTypeStrings = 8
)

// Attribute is a named parameter of an operator.
type Attribute message

func newAttribute(name string, valueKind int) message {
	return message{}.appendString(attributeName, name).appendInt(attributeType, valueKind)
}

// Int returns an attribute that holds an integer.
func Int(name string, value int) Attribute {
	return Attribute(newAttribute(name, attributeTypeInt).appendInt(attributeInt, value))
}

func newIntsAttribute(name string, values []int) Attribute {
	m := newAttribute(name, attributeTypeInts)
	for _, value := range values {
		m = m.appendInt(attributeInts, value)
	}
	return Attribute(m)
}

func newStringsAttribute(name string, values []string) Attribute {
	m := newAttribute(name, attributeTypeStrings)
	for _, value := range values {
		m = m.appendString(attributeStrings, value)
	}
	return Attribute(m)
}

// encodeTensor returns a TensorProto of values, which are of a type that TypeOf supports.
func encodeTensor(name Value, values any, shape []int) message {
	m := message{}.appendString(tensorName, string(name)).appendInt(tensorType, int(TypeOf(values)))
	for _, size := range shape {
		m = m.appendInt(tensorDims, size)
	}
	if texts, ok := values.([]string); ok {
		for _, text := range texts {
			m = m.appendString(tensorStrings, text)
		}
		return m
	}
	m = protowire.AppendVarint(protowire.AppendTag(m, tensorRaw, protowire.BytesType), uint64(binary.Size(values)))
	m, _ = binary.Append(m, binary.LittleEndian, values) // The other types all have a fixed size.
	return m
}

// encodeValueInfo describes a tensor of a shape, in which Rows is the dynamic dimension N.
func encodeValueInfo(name Value, elementType Type, shape ...int) message {
	var dimensions message
	for _, size := range shape {
		dimension := message{}.appendInt(dimensionValue, size)
		if size == Rows {
			dimension = message{}.appendString(dimensionParameter, "N")
		}
		dimensions = dimensions.appendMessage(shapeDimension, dimension)
	}
	tensor := message{}.appendInt(typeElement, int(elementType)).appendMessage(typeShape, dimensions)
	return message{}.appendString(valueName, string(name)).appendMessage(valueType, message{}.appendMessage(typeTensor, tensor))
}
