package fleet

// A reply's length says little about the memory that it takes: two bytes in a list become a whole Pod.
// The type that it is decoded into is unknown here, so each part counts as the most that it could become.
const (
	// elementBytes is for an element of a list. The largest are Pods.
	elementBytes = 1280
	// structBytes is for a JSON object, which becomes a struct or a map.
	structBytes = 384
	// entryBytes is for a member of a JSON object, which may become an entry of a map.
	entryBytes = 160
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
