package history

import (
	"encoding/json"
	"math"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"
)

// Value is an argument or result of an operation: null, an integer, a string,
// or any other JSON value in canonical form. The zero Value is null. Values
// compare with == and serve as map keys.
type Value struct {
	// tag is an integer shifted by 2^63, so that the tags below firstInt are
	// free to name the other kinds and an operation stays small.
	tag  uint64
	text string
}

const (
	nullTag = iota
	stringTag
	jsonTag
	firstInt
)

// Null is the value of a key that was never written.
var Null Value

// Int returns n as a Value.
func Int(n int64) Value {
	if n < math.MinInt64+firstInt {
		return Value{tag: jsonTag, text: strconv.FormatInt(n, 10)}
	}
	return Value{tag: uint64(n) ^ 1<<63}
}

// String returns s as a Value. JSON cannot hold a byte that is not UTF-8, so
// each becomes a private-use character of its own, and such strings stay distinct.
func String(s string) Value {
	if utf8.ValidString(s) {
		return Value{tag: stringTag, text: s}
	}
	const firstStandIn = 0x10FE00
	var text strings.Builder
	for len(s) > 0 {
		r, size := utf8.DecodeRuneInString(s)
		if r == utf8.RuneError && size == 1 {
			r = firstStandIn + rune(s[0])
		}
		text.WriteRune(r)
		s = s[size:]
	}
	return Value{tag: stringTag, text: text.String()}
}

// List returns the JSON array of items.
func List(items ...Value) Value {
	text := append(make([]byte, 0, 64), '[')
	for i, item := range items {
		if i > 0 {
			text = append(text, ',')
		}
		text = item.AppendJSON(text)
	}
	return Value{tag: jsonTag, text: string(append(text, ']'))}
}

// IsNull reports whether v is null.
func (v Value) IsNull() bool { return v.tag == nullTag }

// Int returns the integer that v holds, if it holds one.
func (v Value) Int() (int64, bool) {
	if v.tag < firstInt {
		return 0, false
	}
	return int64(v.tag ^ 1<<63), true
}

// Text returns the string that v holds, if it holds one.
func (v Value) Text() (string, bool) {
	if v.tag != stringTag {
		return "", false
	}
	return v.text, true
}

// IsList reports whether v is an array.
func (v Value) IsList() bool { return v.tag == jsonTag && v.text[0] == '[' }

// List returns the items of v, if it is an array.
func (v Value) List() ([]Value, bool) {
	if !v.IsList() {
		return nil, false
	}
	return slices.AppendSeq([]Value{}, v.Items), true
}

// Pair returns the items of v, if it is an array of two.
func (v Value) Pair() (first, second Value, ok bool) {
	count := 0
	for item := range v.Items {
		if first, second, count = second, item, count+1; count > 2 {
			break
		}
	}
	if count != 2 {
		return Null, Null, false
	}
	return first, second, true
}

// Items yields the items of v, if it is an array. It allocates nothing for integers and plain strings.
func (v Value) Items(yield func(Value) bool) {
	if !v.IsList() || v.text == "[]" {
		return
	}
	// The text is canonical, so it is enough to find the commas that are outside everything else.
	start, depth, inString := 1, 0, false
	for i := 1; i < len(v.text); i++ {
		switch c := v.text[i]; {
		case c == '\\':
			i++
		case c == '"':
			inString = !inString
		case inString:
		case c == '[' || c == '{':
			depth++
		case depth == 0 && (c == ',' || c == ']'):
			if !yield(canonical(v.text[start:i])) {
				return
			}
			start = i + 1
		case c == ']' || c == '}':
			depth--
		}
	}
}

// canonical returns the Value whose JSON is text.
func canonical(text string) Value {
	switch c := text[0]; {
	case c == 'n':
		return Null
	case c == '"' && !strings.Contains(text, `\`):
		return String(text[1 : len(text)-1])
	case c == '"':
		v, _ := Parse(text) // It was written by AppendJSON.
		return v
	case c == '-' || '0' <= c && c <= '9':
		if n, err := strconv.ParseInt(text, 10, 64); err == nil {
			return Int(n)
		}
	}
	return Value{tag: jsonTag, text: text}
}

// Hash returns a well-mixed hash of v that is the same in every process.
func (v Value) Hash() uint64 { return uint64(digest(0).value(v)) }

// Brief is String, with the middle of a long value left out.
func (v Value) Brief() string {
	const kept = 28
	text := []rune(v.String())
	if len(text) <= 2*kept+1 {
		return string(text)
	}
	return string(text[:kept]) + "…" + string(text[len(text)-kept:])
}

// String returns v as JSON. Parse reverses it.
func (v Value) String() string { return string(v.AppendJSON(nil)) }

// AppendJSON appends v as JSON to buf.
func (v Value) AppendJSON(buf []byte) []byte {
	switch v.tag {
	case nullTag:
		return append(buf, "null"...)
	case stringTag:
		return appendQuoted(buf, v.text)
	case jsonTag:
		return append(buf, v.text...)
	}
	n, _ := v.Int()
	return strconv.AppendInt(buf, n, 10)
}

func appendQuoted(buf []byte, s string) []byte {
	for i := range len(s) {
		if c := s[i]; c < ' ' || c > '~' || c == '"' || c == '\\' || c == '<' || c == '>' || c == '&' {
			quoted, _ := json.Marshal(s) // A string always marshals.
			return append(buf, quoted...)
		}
	}
	return append(append(append(buf, '"'), s...), '"')
}

// MarshalJSON implements json.Marshaler.
func (v Value) MarshalJSON() ([]byte, error) { return v.AppendJSON(nil), nil }
