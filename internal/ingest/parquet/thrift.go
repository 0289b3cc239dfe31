package parquet

import (
	"github.com/parquet-go/parquet-go/encoding/thrift"

	"github.com/radialine/radialine/internal/table"
)

// decodeThrift decodes the struct at the start of data and returns its length. It validates the bytes first,
// because the decoder does not check declared sizes or nesting depth.
func decodeThrift(data []byte, into any, m *table.MemoryTracker) (int, error) {
	const bytesPerListedStruct = 640
	protocol := &thrift.CompactProtocol{}
	walker := thriftWalker{Reader: protocol.NewReaderFromBytes(data), size: len(data)}
	if err := walker.skip(thrift.STRUCT, 0); err != nil {
		return 0, errCorrupt
	}
	if err := m.Add(bytesPerListedStruct*walker.structs + 16*walker.others); err != nil {
		return 0, err
	}
	if err := thrift.NewDecoder(protocol.NewReaderFromBytes(data)).Decode(into); err != nil {
		return 0, errCorrupt
	}
	return walker.BytesRead(), nil
}

type thriftWalker struct {
	thrift.Reader
	size            int
	structs, others int64 // list element counts
}

func (w *thriftWalker) skip(t thrift.Type, depth int) (err error) {
	const maxDepth = 16
	switch {
	case depth > maxDepth:
		return errCorrupt
	case t == thrift.TRUE || t == thrift.FALSE:
	case t == thrift.I8:
		_, err = w.ReadInt8()
	case t == thrift.I16 || t == thrift.I32 || t == thrift.I64:
		_, err = w.ReadInt64()
	case t == thrift.DOUBLE:
		_, err = w.ReadFloat64()
	case t == thrift.BINARY:
		_, err = w.ReadBytes()
	case t == thrift.LIST:
		return w.skipList(depth)
	case t == thrift.STRUCT:
		return w.skipStruct(depth)
	default:
		return errCorrupt
	}
	return err
}

func (w *thriftWalker) skipList(depth int) error {
	list, err := w.ReadList()
	if err != nil || int(list.Size) > w.size-w.BytesRead() || list.Size > 0 && list.Type < thrift.I8 {
		return errCorrupt
	}
	if list.Type == thrift.STRUCT {
		w.structs += int64(list.Size)
	} else {
		w.others += int64(list.Size)
	}
	for i := int32(0); i < list.Size && err == nil; i++ {
		err = w.skip(list.Type, depth+1)
	}
	return err
}

func (w *thriftWalker) skipStruct(depth int) error {
	for {
		field, err := w.ReadField()
		if err != nil || field.Type == thrift.STOP {
			return err
		}
		if err := w.skip(field.Type, depth+1); err != nil {
			return err
		}
	}
}
