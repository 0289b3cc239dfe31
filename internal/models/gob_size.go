package models

// The most memory that one decoded value takes, apart from the values that it refers to.
const (
	// bytesPerGobScalar and bytesPerGobSlice include a network's transposed and packed copies, and their padding.
	bytesPerGobScalar, bytesPerGobSlice = 24, 48
	// bytesPerGobStruct exceeds the size of every stored struct, since a stream may omit all of its fields.
	bytesPerGobStruct = 512
)

// The ids of gob's predefined types. Those from bool to float are encoded as one unsigned integer.
const gobBool, gobFloat, gobBytes, gobString = 1, 4, 5, 6

// These exceed the needs of every stored type, and bound the memory of type definitions.
const maxGobDepth, maxGobTypes, maxGobFields = 32, 256, 256

// gobType holds the type ids of a struct's fields, of a slice's or array's element, or of a map's key and element.
type gobType struct {
	partIDs  []int
	isStruct bool
}

// gobScanner walks a gob stream without decoding it. The format is in the documentation of encoding/gob.
type gobScanner struct {
	data  []byte
	types map[int]gobType
	bytes int64
	// isInvalid is also set for a kind of type that no model stores.
	isInvalid bool
}

// estimateGobBytes bounds the memory of the first value in a gob stream, and of the streams in its byte slices. The
// decoder has no such limit, and one byte can encode an empty struct. Invalid data counts as a struct per byte.
func estimateGobBytes(data []byte, depth int) (bytes int64, isValid bool) {
	s := &gobScanner{data: data, types: map[int]gobType{}}
	for !s.isInvalid {
		message := s.readBytes()
		rest := s.data
		s.data = message
		id := s.readInt()
		if id >= 0 {
			s.scanValue(id, depth)
			break
		}
		if len(s.types) == maxGobTypes {
			s.abort()
		}
		s.types[-id] = s.readType()
		s.data = rest
	}
	if s.isInvalid {
		return bytesPerGobStruct * int64(len(data)), false
	}
	return s.bytes, true
}

func (s *gobScanner) abort() {
	s.isInvalid = true
	s.data = nil
}

// readUint returns 0 for invalid data, which ends every struct and slice.
func (s *gobScanner) readUint() (value uint64) {
	const maxOneByteValue, maxLength = 0x7f, 8
	if len(s.data) == 0 {
		s.abort()
		return 0
	}
	first := s.data[0]
	if first <= maxOneByteValue {
		s.data = s.data[1:]
		return uint64(first)
	}
	length := int(-first)
	if length > min(maxLength, len(s.data)-1) {
		s.abort()
		return 0
	}
	for _, b := range s.data[1:][:length] {
		value = value<<8 | uint64(b)
	}
	s.data = s.data[1+length:]
	return value
}

// readInt truncates to 32 bits, as the decoder does with a type id.
func (s *gobScanner) readInt() int {
	value := s.readUint()
	return int(int32(value>>1) ^ -int32(value&1))
}

// readCount returns a length, which cannot exceed the remaining bytes.
func (s *gobScanner) readCount() int {
	count := s.readUint()
	if count > uint64(len(s.data)) {
		s.abort()
		return 0
	}
	return int(count)
}

func (s *gobScanner) readBytes() []byte {
	count := s.readCount()
	content := s.data[:count]
	s.data = s.data[count:]
	return content
}

// readStruct calls readField with the index of each field that is present.
func (s *gobScanner) readStruct(fieldCount int, readField func(index int)) {
	for index := -1; ; {
		delta := s.readUint()
		if delta == 0 {
			return
		}
		if delta >= uint64(fieldCount-index) {
			s.abort()
			return
		}
		index += int(delta)
		readField(index)
	}
}

// readNameAndID reads a CommonType or a fieldType, and returns its id.
func (s *gobScanner) readNameAndID() (id int) {
	s.readStruct(2, func(index int) {
		if index == 0 {
			s.readBytes()
		} else {
			id = s.readInt()
		}
	})
	return id
}

func (s *gobScanner) readFieldIDs() (ids []int) {
	count := s.readCount()
	if count > maxGobFields {
		s.abort()
		return nil
	}
	for range count {
		ids = append(ids, s.readNameAndID())
	}
	return ids
}

// readType reads a wireType, of which one field is set.
func (s *gobScanner) readType() (t gobType) {
	const arrayKind, structKind, kindCount = 0, 2, 4 // the others are a slice and a map
	definitionCount := 0
	s.readStruct(kindCount, func(kind int) {
		definitionCount++
		t.isStruct = kind == structKind
		s.readStruct(3, func(index int) {
			switch {
			case index == 0:
				s.readNameAndID()
			case kind == arrayKind && index == 2:
				s.readInt() // the length, which each value repeats
			case t.isStruct:
				t.partIDs = s.readFieldIDs()
			default:
				t.partIDs = append(t.partIDs, s.readInt())
			}
		})
	})
	if definitionCount != 1 {
		s.abort()
	}
	return t
}

func (s *gobScanner) scanValue(id, depth int) {
	t := s.types[id]
	switch {
	case depth > maxGobDepth:
		s.abort()
	case id >= gobBool && id <= gobFloat:
		s.readUint()
		s.bytes += bytesPerGobScalar
	case id == gobString:
		s.bytes += bytesPerGobSlice + int64(len(s.readBytes()))
	case id == gobBytes:
		content := s.readBytes()
		nestedBytes, _ := estimateGobBytes(content, depth+1) // It may be other data.
		s.bytes += bytesPerGobSlice + int64(len(content)) + nestedBytes
	case t.isStruct:
		s.bytes += bytesPerGobStruct
		s.readStruct(len(t.partIDs), func(index int) { s.scanValue(t.partIDs[index], depth+1) })
	case len(t.partIDs) == 0:
		s.abort()
	default:
		s.bytes += bytesPerGobSlice
		for i, count := 0, s.readCount()*len(t.partIDs); i < count && !s.isInvalid; i++ {
			s.scanValue(t.partIDs[i%len(t.partIDs)], depth+1)
		}
	}
}
