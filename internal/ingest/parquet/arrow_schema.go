package parquet

import (
	"encoding/base64"

	"github.com/radialine/radialine/internal/table"
)

// readArrowZones returns the time zone of each timestamp column, by name. encoded is the value of ARROW:schema: an
// Arrow IPC message in base64. Only three fields are needed, so it is read without the Arrow library.
func readArrowZones(encoded string) map[string]string {
	const (
		prefixLength = 8 // the continuation marker and the message length
		// Field ids and the Type union's tag, from Arrow's Message.fbs and Schema.fbs.
		messageHeader                      = 2
		schemaFields                       = 1
		fieldName, fieldTypeTag, fieldType = 0, 2, 3
		timestampTag                       = 10
		timestampZone                      = 1
	)
	data, err := base64.StdEncoding.DecodeString(encoded)
	if err != nil || len(data) < prefixLength {
		return nil
	}
	b := flatBuffer(data[prefixLength:])
	schema := b.dereference(b.findField(b.readUint(0, 4), messageHeader))
	vector := b.dereference(b.findField(schema, schemaFields))
	zones := map[string]string{}
	for i := range min(b.readUint(vector, 4), len(b)/4) {
		field := b.dereference(vector + 4 + 4*i)
		if b.readUint(b.findField(field, fieldTypeTag), 1) == timestampTag {
			timestamp := b.dereference(b.findField(field, fieldType))
			zones[b.readString(b.findField(field, fieldName))] = b.readString(b.findField(timestamp, timestampZone))
		}
	}
	return zones
}

// A flatBuffer reads the FlatBuffers format. The offset -1 denotes an absent value, and a read at an invalid
// offset returns a zero value.
type flatBuffer []byte

// readUint reads a little-endian integer of size bytes.
func (b flatBuffer) readUint(offset, size int) (value int) {
	if offset < 0 || offset > len(b)-size {
		return 0
	}
	for i := range size {
		value |= int(b[offset+i]) << (8 * i)
	}
	return value
}

// dereference returns the target of the relative pointer at offset.
func (b flatBuffer) dereference(offset int) int {
	distance := b.readUint(offset, 4)
	if distance == 0 {
		return -1
	}
	return offset + distance
}

// findField returns the offset of a table's field. A table starts with the signed distance back to its vtable,
// which holds its own size, the table's size, and then each field's offset in the table.
func (b flatBuffer) findField(tableOffset, id int) int {
	vtable := tableOffset - int(int32(b.readUint(tableOffset, 4)))
	entry := 4 + 2*id
	offset := b.readUint(vtable+entry, 2)
	if tableOffset < 0 || entry >= b.readUint(vtable, 2) || offset == 0 {
		return -1
	}
	return tableOffset + offset
}

// readString returns the string that the pointer at offset refers to. It aliases b.
func (b flatBuffer) readString(offset int) string {
	const maxLength = 1024 // Many fields can share one string, which is hashed for each.
	start := b.dereference(offset)
	length := b.readUint(start, 4)
	if length == 0 || length > min(maxLength, len(b)-start-4) {
		return ""
	}
	return table.UnsafeString(b[start+4:][:length])
}
