package formats

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"math/big"
	"slices"
	"strconv"
	"strings"

	"olympos.io/encoding/edn"

	"github.com/mutiny/mutiny/checkers/history"
	"github.com/mutiny/mutiny/checkers/internal/lines"
)

func jsonEvent(form []byte, e *event) error {
	if err := lines.CheckCharacters(form); err != nil {
		return err
	}
	err := json.Unmarshal(form, e)
	if mismatch, ok := errors.AsType[*json.UnmarshalTypeError](err); ok {
		return fmt.Errorf("an operation's %s cannot be a JSON %s", cmp.Or(mismatch.Field, "map"), mismatch.Value)
	}
	return err
}

func (b *builder) ednEvent(form []byte, e *event) error {
	open := bytes.IndexByte(form, '{')
	if open < 0 || open > 0 && (form[0] != '#' || open == 1) || form[len(form)-1] != '}' {
		return fmt.Errorf("an operation must be a map, not %.40q", form)
	}
	var value []byte
	for fields := form[open+1 : len(form)-1]; ; {
		key, rest, err := nextKept(fields)
		if err != nil {
			return err
		}
		if key == nil {
			break
		}
		text, rest, err := nextKept(rest)
		if fields = rest; err != nil || text == nil {
			return fmt.Errorf("the key %.40s has no value, or an earlier one has none", key)
		}
		if string(key) == ":value" {
			value = text
		} else if err := b.field(e, key, text); err != nil {
			return fmt.Errorf("%s: %w", key, err)
		}
	}
	e.valueless = value == nil
	// What the nemesis says is often not EDN at all.
	if _, isClient := e.Process.Int(); !isClient || value == nil || e.Type == "fail" || e.Type == "info" {
		return nil
	}
	var err error
	if e.Value, err = ednValue(value, 0); err != nil {
		return fmt.Errorf(":value: %w", err)
	}
	return nil
}

// nextKept is nextForm without the forms that #_ discards.
func nextKept(data []byte) (form, rest []byte, err error) {
	for form, rest, err = nextForm(data); bytes.HasPrefix(form, []byte("#_")); {
		form, rest, err = nextForm(rest)
	}
	return form, rest, err
}

func (b *builder) field(e *event, key, text []byte) (err error) {
	switch string(key) {
	case ":type":
		e.Type, err = b.word(text)
	case ":f":
		e.F, err = b.word(text)
	case ":process":
		e.Process, err = ednValue(text, 0)
	case ":key":
		e.Key, err = ednValue(text, 0)
	case ":time":
		e.Time, err = ednValue(text, 0)
	case ":node":
		e.Node, err = ednValue(text, 0)
	case ":error":
		e.Error = history.String(b.name(text))
		if text[0] == '"' && lines.CheckCharacters(text) == nil {
			e.Error, err = ednValue(text, 0)
		}
	case resultKey:
		e.result, err = ednValue(text, 0)
	case workloadKey:
		e.workload, err = ednValue(text, 0)
	case headerKey:
		e.header, err = ednValue(text, 0)
	case noteKey:
		e.note, err = ednValue(text, 0)
	}
	return err
}

// word returns the name in a keyword, or a string.
func (b *builder) word(text []byte) (string, error) {
	if text[0] == ':' {
		return b.name(text[1:]), nil
	}
	v, err := ednValue(text, 0)
	return b.key(v), err
}

// ednValue converts one form. Keywords become strings that start with a colon, and sets sorted lists.
func ednValue(form []byte, depth int) (history.Value, error) {
	// The library takes a microsecond to start, so what fills nearly every history is read here.
	switch c := form[0]; {
	case string(form) == "nil":
		return history.Null, nil
	case '1' <= c && c <= '9' || string(form) == "0":
		if n, err := strconv.ParseInt(string(form), 10, 64); err == nil {
			return history.Int(n), nil
		}
	case depth == 0 && lines.CheckCharacters(form) != nil:
		return history.Null, lines.CheckCharacters(form)
	case c == ':' && plainWord(string(form[1:])):
		return history.String(string(form)), nil
	case c == '"' && bytes.IndexByte(form, '\\') < 0:
		return history.String(string(form[1 : len(form)-1])), nil
	case c == '"':
		// JSON's escapes mean the same in EDN.
		if v, err := history.Parse(string(form)); err == nil {
			return v, nil
		}
	case c == '[' && depth < 2:
		items := make([]history.Value, 0, 2)
		for rest := form[1 : len(form)-1]; ; {
			item, after, err := nextKept(rest)
			if item == nil {
				return history.List(items...), err
			}
			v, err := ednValue(item, depth+1)
			if err != nil {
				return history.Null, err
			}
			items, rest = append(items, v), after
		}
	}
	return decodeEDN(form)
}

// plainWord reports whether every reader of EDN takes a colon and text for one keyword.
func plainWord(text string) bool {
	for i, c := range text {
		if letter := 'a' <= c && c <= 'z' || 'A' <= c && c <= 'Z'; !letter && (i == 0 || !strings.ContainsRune("0123456789_?!-", c)) {
			return false
		}
	}
	return text != ""
}

func decodeEDN(form []byte) (v history.Value, err error) {
	defer func() {
		if failure := recover(); failure != nil { // The library lets some of its own faults through.
			err = fmt.Errorf("cannot read %.40q: %v", form, failure)
		}
	}()
	var decoded any
	if err := edn.Unmarshal(form, &decoded); err != nil {
		return history.Null, fmt.Errorf("cannot read %.40q: %w", form, err)
	}
	return convert(decoded)
}

func convert(decoded any) (history.Value, error) {
	switch x := decoded.(type) {
	case nil:
		return history.Null, nil
	case int64:
		return history.Int(x), nil
	case string:
		return history.String(x), nil
	case edn.Keyword, edn.Symbol:
		return history.String(fmt.Sprint(x)), nil
	case rune:
		return history.String(string(x)), nil
	case big.Int:
		return history.Parse(x.String())
	case *any: // The library's way to have a collection as a key.
		return convert(*x)
	case edn.Tag:
		return convert(x.Value)
	case []any:
		items, err := convertAll(x)
		return history.List(items...), err
	case map[any]bool:
		items, err := convertAll(slices.Collect(maps.Keys(x)))
		slices.SortFunc(items, func(a, b history.Value) int { return strings.Compare(a.String(), b.String()) })
		return history.List(items...), err
	case map[any]any:
		object := make(map[string]history.Value, len(x))
		for key, value := range x {
			pair, err := convertAll([]any{key, value})
			if err != nil {
				return history.Null, err
			}
			name, isText := pair[0].Text()
			if !isText {
				// A digest, because quoting keys inside keys would double their length at each level.
				name = fmt.Sprintf("%s#%x", pair[0].Brief(), pair[0].Hash())
			}
			object[name] = pair[1]
		}
		decoded = object
	}
	text, err := json.Marshal(decoded)
	if err != nil {
		return history.Null, err
	}
	return history.Parse(string(text))
}

func convertAll(decoded []any) ([]history.Value, error) {
	items := make([]history.Value, len(decoded))
	for i, item := range decoded {
		var err error
		if items[i], err = convert(item); err != nil {
			return nil, err
		}
	}
	return items, nil
}
