package lines

import (
	"bytes"
	"errors"
	"fmt"
	"regexp"
	"unicode/utf8"
)

// CheckCharacters refuses text in which a decoder would merge characters, making different values equal.
func CheckCharacters(text []byte) error {
	if !utf8.Valid(text) {
		return errors.New("the text is not UTF-8; convert the file, as with iconv")
	}
	return CheckEscapes(text)
}

// escape matches a pair of surrogates, a lone one as its group, or any other escape.
var escape = regexp.MustCompile(`(?i)\\ud[89ab]..\\ud[c-f]..|(\\ud[89a-f]..)|\\.`)

// CheckEscapes refuses half of a surrogate pair.
func CheckEscapes(text []byte) error {
	if !bytes.Contains(text, []byte(`\ud`)) && !bytes.Contains(text, []byte(`\uD`)) {
		return nil
	}
	for at := escape.FindSubmatchIndex(text); at != nil; at = escape.FindSubmatchIndex(text) {
		if at[2] >= 0 {
			return fmt.Errorf("%s is half of a character; write binary data as base64 or hex", text[at[2]:at[3]])
		}
		text = text[at[1]:]
	}
	return nil
}
