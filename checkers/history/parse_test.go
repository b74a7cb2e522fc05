package history

import (
	"encoding/json"
	"strings"
	"testing"
)

func TestParseSpellsEachValueInOneWay(t *testing.T) {
	for text, want := range map[string]string{
		` [ 1.0, -0.0, 2e0, 1.50, 1e30 ] `:                  `[1,0,2,1.5,1e+30]`,
		`{"b": {"d": null, "c": true}, "\u0061": "\u00e9"}`: `{"a":"é","b":{"c":true,"d":null}}`,
		`["\uD83D\ude00", "\\ud800"]`:                       `["😀","\\ud800"]`,
		`{"a": 1, "a": 2}`:                                  `{"a":2}`,
		`[123456789012345678901234567890, 1e400]`:           `[123456789012345678901234567890,1e400]`,
	} {
		if v, err := Parse(text); err != nil || v.String() != want {
			t.Errorf("%s: got %s, %v; want %s", text, v, err, want)
		}
	}
	for _, half := range []string{`"\ud800\u0041"`, `"\udc80\udc81"`, `{"\\\uD800":1}`} {
		if v, err := Parse(half); err == nil {
			t.Errorf("%s was read as %s", half, v)
		}
	}
	deep := strings.Repeat("[", MaxNesting+1) + strings.Repeat("]", MaxNesting+1)
	if _, err := Parse(deep); err == nil || !strings.Contains(err.Error(), "nested deeper") {
		t.Errorf("deep nesting: %.200v", err)
	}
}

// FuzzParse holds Parse to the standard library's idea of JSON, and to its own output.
func FuzzParse(f *testing.F) {
	for _, text := range []string{``, `NaN`, `01`, `1-2`, `[1,]`, `"\q"`, `{"\q":1}`, "\"a\nb\"", "\"\\b\x00\"", `1 2`, `{"a":[-1.5e3,"\ud83d\ude00\ud800"]}`} {
		f.Add(text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		v, err := Parse(text)
		if half := err != nil && strings.Contains(err.Error(), "half of a character"); !half && len(text) < MaxNesting && (err == nil) != json.Valid([]byte(text)) {
			t.Fatalf("got %s, %v", v, err)
		}
		if again, err := Parse(v.String()); err != nil || again != v {
			t.Fatalf("%s reads back as %s, %v", v, again, err)
		}
	})
}
