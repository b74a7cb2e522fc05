// Package lines splits a history's file into lines of bounded length, and refuses text that would not decode faithfully.
package lines

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// Max is the most bytes in a line. A set's final read is one line, so lines may be long.
const Max = 64 << 20

// Error is a fault in one line.
type Error struct {
	Line int
	Err  error
}

func (e *Error) Error() string { return fmt.Sprintf("line %d: %v", e.Line, e.Err) }
func (e *Error) Unwrap() error { return e.Err }

// Text returns in as UTF-8, going by its byte-order mark if it has one.
func Text(in io.Reader) io.Reader { return transform.NewReader(in, unicode.BOMOverride(transform.Nop)) }

// Scanner scans a history's file, with the limit on line length.
type Scanner struct {
	scanner    *bufio.Scanner
	number     int
	unfinished bool
}

// NewScanner returns a scanner of the lines of in.
func NewScanner(in io.Reader) *Scanner {
	l := &Scanner{scanner: bufio.NewScanner(Text(in))}
	l.scanner.Buffer(make([]byte, 64<<10), Max)
	searched := 0 // Without it a long line that arrives in small pieces takes quadratic time.
	l.scanner.Split(func(data []byte, atEOF bool) (int, []byte, error) {
		if i := bytes.IndexByte(data[searched:], '\n'); i >= 0 {
			i, searched = i+searched, 0
			return i + 1, data[:i], nil
		}
		if atEOF && len(data) > 0 {
			l.unfinished, searched = true, 0
			return len(data), data, nil
		}
		searched = len(data)
		return 0, nil, nil
	})
	return l
}

// Scan moves to the next line, and reports whether there is one.
func (l *Scanner) Scan() bool {
	l.number++
	return l.scanner.Scan() && l.scanner.Err() == nil
}

// Bytes returns the line, which is good until the next Scan.
func (l *Scanner) Bytes() []byte { return l.scanner.Bytes() }

// Number returns the line's number, from 1.
func (l *Scanner) Number() int { return l.number }

// Unfinished reports whether the input ended in this line, with no line break.
func (l *Scanner) Unfinished() bool { return l.unfinished }

// Err returns what stopped the scan, unless that was the end of the input.
func (l *Scanner) Err() error {
	if errors.Is(l.scanner.Err(), bufio.ErrTooLong) {
		return &Error{l.number, fmt.Errorf("the line is longer than the limit of %d MiB", Max>>20)}
	}
	return l.scanner.Err()
}
