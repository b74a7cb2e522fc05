package history

import (
	"bytes"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/valyala/fastjson"

	"github.com/mutiny/mutiny/checkers/internal/lines"
)

var parsers fastjson.ParserPool

// Parse reads one JSON value, nested no deeper than MaxNesting.
func Parse(text string) (Value, error) {
	parser := parsers.Get()
	defer parsers.Put(parser)
	raw := []byte(text)
	parsed, err := parser.Parse(text)
	// The parser lets bad escapes and control characters pass.
	if err != nil || !json.Valid(raw) {
		return Null, syntaxError(raw, err)
	}
	if err := lines.CheckEscapes(raw); err != nil {
		return Null, err
	}
	return valueOf(parsed)
}

// UnmarshalJSON implements json.Unmarshaler.
func (v *Value) UnmarshalJSON(data []byte) (err error) {
	*v, err = Parse(string(data))
	return err
}

// syntaxError prefers the standard library's wording, which does not quote the whole text.
func syntaxError(text []byte, err error) error {
	var raw json.RawMessage
	if plain := json.Unmarshal(text, &raw); plain != nil {
		return plain
	}
	if bytes.Count(text, []byte("["))+bytes.Count(text, []byte("{")) >= MaxNesting {
		return fmt.Errorf("values are nested deeper than the limit of %d", MaxNesting)
	}
	return err
}

func valueOf(parsed *fastjson.Value) (Value, error) {
	switch parsed.Type() {
	case fastjson.TypeNull:
		return Null, nil
	case fastjson.TypeString:
		return String(string(parsed.GetStringBytes())), nil
	case fastjson.TypeNumber:
		if n, err := parsed.Int64(); err == nil {
			return Int(n), nil
		}
		return numberOf(parsed.String())
	case fastjson.TypeArray:
		items := make([]Value, len(parsed.GetArray()))
		for i, item := range parsed.GetArray() {
			var err error
			if items[i], err = valueOf(item); err != nil {
				return Null, err
			}
		}
		return List(items...), nil
	case fastjson.TypeObject:
		return objectOf(parsed.GetObject())
	default:
		return canonical(parsed.String()), nil
	}
}

// numberOf spells each number in one way, so that 1.0 is the same value as 1.
func numberOf(text string) (Value, error) {
	if !json.Valid([]byte(text)) {
		return Null, fmt.Errorf("%.40s is not a number of JSON", text)
	}
	if f, err := strconv.ParseFloat(text, 64); err == nil && strings.ContainsAny(text, ".eE") {
		plain, _ := json.Marshal(f) // It is finite.
		text = string(plain)
	}
	return canonical(text), nil
}

// objectOf sorts the keys. Of two that are equal it keeps the last.
func objectOf(object *fastjson.Object) (Value, error) {
	fields := make(map[string]*fastjson.Value, object.Len())
	object.Visit(func(key []byte, v *fastjson.Value) { fields[String(string(key)).text] = v })
	text := append(make([]byte, 0, 256), '{')
	for i, key := range slices.Sorted(maps.Keys(fields)) {
		v, err := valueOf(fields[key])
		if err != nil {
			return Null, err
		}
		if i > 0 {
			text = append(text, ',')
		}
		text = v.AppendJSON(append(appendQuoted(text, key), ':'))
	}
	return Value{tag: jsonTag, text: string(append(text, '}'))}, nil
}
