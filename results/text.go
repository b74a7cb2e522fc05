package results

import (
	"strconv"
	"strings"
	"unicode"
)

// Printable replaces the characters that could steer a terminal with their Go
// escapes. Line breaks and tabs stay.
func Printable(text string) string { return escape(text, "\n\t") }

// OneLine is Printable for text that must not start a line of its own.
func OneLine(text string) string { return escape(text, "") }

func escape(text, but string) string {
	var b strings.Builder
	b.Grow(len(text))
	for _, r := range text {
		if unicode.IsGraphic(r) || strings.ContainsRune(but, r) {
			b.WriteRune(r)
		} else {
			b.WriteString(strings.Trim(strconv.QuoteRune(r), "'"))
		}
	}
	return b.String()
}

// clip shortens text to at most limit characters.
func clip(text string, limit int) string {
	seen := 0
	for offset := range text {
		if seen++; seen > limit {
			return text[:offset] + "…"
		}
	}
	return text
}

// Plural gives a count with its noun: "1 fault", "2 faults".
func Plural(n int, thing string) string {
	if n != 1 {
		thing += "s"
	}
	return strconv.Itoa(n) + " " + thing
}
