package fleet

import (
	"google.golang.org/protobuf/encoding/protowire"
)

// A reply's length says little about the memory that it takes: two bytes in a list become a whole Pod.
// The type that it is decoded into is unknown here, so each part counts as the most that it could become.
const (
	// elementBytes is for an element of a list. The largest are Pods.
	elementBytes = 1280
	// structBytes is for a JSON object or a protobuf message, which becomes a struct or a map.
	structBytes = 384
	// entryBytes is for a member of a JSON object, which may become an entry of a map.
	entryBytes = 160
	// numberBytes is for a number in a protobuf message.
	numberBytes = 16

	// maxProtobufDepth is deeper than any of Kubernetes' messages, so whatever lies below is plain text.
	maxProtobufDepth = 32
)

// jsonScanner estimates what a stream of JSON values decodes to, one value at a time.
type jsonScanner struct {
	// open has a bracket or brace for each list and object that has begun and not ended.
	open              []byte
	inString, escaped bool
}

// scan returns what the next byte adds, and whether it ends a value of the stream.
func (s *jsonScanner) scan(next byte) (size int, ends bool) {
	if s.inString {
		s.inString, s.escaped = s.escaped || next != '"', !s.escaped && next == '\\'
		return 1, false
	}
	depth := len(s.open)
	switch next {
	case '"':
		s.inString = true
	case ':':
		return entryBytes, false
	case '{':
		s.open = append(s.open, next)
		return structBytes, false
	case '[':
		s.open = append(s.open, next)
		return elementBytes, false
	case ',':
		if depth > 0 && s.open[depth-1] == '[' {
			return elementBytes, false
		}
	case '}', ']':
		s.open = s.open[:max(depth-1, 0)]
		return 0, depth == 1
	}
	return 0, false
}

// protobufSize estimates what a message decodes to. Without its schema a string looks like a message, so
// it counts every field that can be parsed. A decoder, too, allocates up to the first fault.
func protobufSize(message []byte) int { return len(message) + fieldsSize(message, 0) }

func fieldsSize(message []byte, depth int) (size int) {
	// seen has a bit for each field number. A field that occurs again is a list.
	for seen := uint64(0); len(message) > 0 && depth < maxProtobufDepth; {
		tag, rest := cutVarint(message)
		switch message = rest; protowire.Type(tag & 7) {
		case protowire.BytesType:
			length, rest := cutVarint(rest)
			if length > uint64(len(rest)) {
				return size
			}
			field, own := uint64(1)<<(tag>>3&63), structBytes
			if seen&field != 0 {
				own = elementBytes
			}
			size += own + fieldsSize(rest[:length], depth+1)
			message, seen = rest[length:], seen|field
		case protowire.VarintType:
			_, message = cutVarint(rest)
			size += numberBytes
		case protowire.Fixed32Type:
			message = rest[min(4, len(rest)):]
		case protowire.Fixed64Type:
			message = rest[min(8, len(rest)):]
		case protowire.StartGroupType, protowire.EndGroupType:
		default:
			return size
		}
	}
	return size
}

// cutVarint ignores an overflow, as Kubernetes' decoders do. protowire would refuse what they accept.
func cutVarint(data []byte) (value uint64, rest []byte) {
	for i, b := range data {
		if value |= uint64(b&0x7f) << (7 * i); b < 0x80 {
			return value, data[i+1:]
		}
	}
	return value, nil
}
