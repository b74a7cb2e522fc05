package history

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"math"
	"os"
	"slices"
	"time"

	"github.com/valyala/fastjson"

	"github.com/mutiny/mutiny/checkers/internal/lines"
)

// Limits on what is read: the bytes in a line, and the depth of a value.
const (
	MaxLine    = lines.Max
	MaxNesting = fastjson.MaxDepth
)

// LineError is a fault in one line of a history's file: Line counts from 1, and Err is the cause.
type LineError = lines.Error

// Load reads the history file at path.
func Load(path string) (*History, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer func() { _ = file.Close() }()
	h, err := Decode(file)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	return h, nil
}

// Decode reads what a Writer wrote. A last line that was cut off is left out
// and recorded in CutOff. Any other fault in a line is a *LineError.
func Decode(in io.Reader) (*History, error) {
	d := decoder{h: &History{}, names: map[string]string{}}
	if err := d.makeRoom(in); err != nil {
		return nil, err
	}
	scanner := lines.NewScanner(in)
	for scanner.Scan() {
		line := bytes.TrimSpace(scanner.Bytes())
		if len(line) == 0 {
			continue
		}
		if scanner.Unfinished() && d.begun && line[0] == '{' && fastjson.ValidateBytes(line) != nil {
			d.h.CutOff = scanner.Number()
			break
		}
		if err := d.line(line, scanner.Number()); err != nil {
			return nil, &LineError{Line: scanner.Number(), Err: err}
		}
	}
	if err := scanner.Err(); err != nil {
		return nil, err
	}
	if !d.begun {
		return nil, errors.New("the history is empty")
	}
	return d.h, nil
}

type decoder struct {
	h      *History
	begun  bool
	parser fastjson.Parser
	// names holds one copy of each function, key and error.
	names map[string]string

	// The fields of the line being read.
	op                    Op
	index                 int64
	invoke, typed, isNote bool
	err                   error
}

// makeRoom counts the invocations of an input that can be read twice. Letting a
// long history's operations grow as they come would take over twice the memory.
func (d *decoder) makeRoom(in io.Reader) error {
	file, ok := in.(io.ReadSeeker)
	if !ok {
		return nil
	}
	start, err := file.Seek(0, io.SeekCurrent)
	if err != nil {
		return nil //nolint:nilerr // It is a pipe.
	}
	count := 0
	for scanner := lines.NewScanner(file); scanner.Scan(); {
		if bytes.HasPrefix(scanner.Bytes(), []byte(invocationStart)) {
			count++
		}
	}
	d.h.Ops = slices.Grow(d.h.Ops, count)
	_, err = file.Seek(start, io.SeekStart)
	return err
}

func (d *decoder) line(line []byte, number int) error {
	if !d.begun {
		d.begun = true
		return d.header(line)
	}
	if err := lines.CheckCharacters(line); err != nil {
		return err
	}
	parsed, err := d.parser.ParseBytes(line)
	if err != nil {
		return syntaxError(line, err)
	}
	object, err := parsed.Object()
	if err != nil {
		return errors.New("the line is not a JSON object")
	}
	d.op, d.index, d.invoke, d.typed, d.isNote = Op{}, -1, false, false, false
	object.Visit(d.field)
	d.h.NextOnLine(number)
	switch {
	case d.err != nil:
		return d.err
	case d.isNote:
		var note Note
		if err := json.Unmarshal(line, &note); err != nil {
			return err
		}
		d.h.Note(note)
		return nil
	case !d.typed:
		return errors.New(`the line has neither "type" nor "note"`)
	case d.index < 0:
		return errors.New(`the line has no "op"`)
	case d.invoke:
		return d.invocation()
	}
	return d.completion()
}

func (d *decoder) header(line []byte) error {
	var first headerLine
	if err := json.Unmarshal(line, &first); err != nil {
		return fmt.Errorf("reading the header: %w", err)
	}
	if first.Format != Format {
		return fmt.Errorf(`the first line is not a header with "format":%q`, Format)
	}
	if first.Version != Version {
		return fmt.Errorf("the history has format version %d, and this release reads version %d", first.Version, Version)
	}
	d.h.Header = first.Header
	return nil
}

func (d *decoder) invocation() error {
	switch workloads := len(d.h.Header.Workloads); {
	case d.index != int64(len(d.h.Ops)):
		return fmt.Errorf("operation %d is invoked where %d should be: lines are missing or repeated", d.index, len(d.h.Ops))
	case d.op.F == "":
		return errors.New(`the invocation has no "f"`)
	case int(d.op.Workload) >= max(workloads, 1):
		return fmt.Errorf("the header has no workload %d", d.op.Workload)
	}
	d.op.Result, d.op.Error = Null, ""
	d.h.Invoke(d.op)
	return nil
}

func (d *decoder) completion() error {
	if d.index >= int64(len(d.h.Ops)) {
		return fmt.Errorf("operation %d completes but was never invoked", d.index)
	}
	if d.h.Ops[d.index].Return != Never {
		return fmt.Errorf("operation %d completes twice", d.index)
	}
	d.h.Complete(int(d.index), d.op.Start, Completion{d.op.Outcome, d.op.Result, d.op.Error})
	return nil
}

func (d *decoder) field(name []byte, v *fastjson.Value) {
	var err error
	var n int64
	switch string(name) {
	case "type":
		kind := v.GetStringBytes()
		d.typed, d.invoke = true, string(kind) == "invoke"
		if !d.invoke && d.op.Outcome.UnmarshalText(kind) != nil {
			err = fmt.Errorf("%.40s is not invoke, ok, fail or info", v)
		}
	case "op":
		d.index, err = integer(v, 0, math.MaxInt32)
	case "time":
		n, err = integer(v, math.MinInt64, math.MaxInt64)
		d.op.Start = time.Duration(n)
	case "process":
		n, err = integer(v, math.MinInt32, math.MaxInt32)
		d.op.Process = int32(n)
	case "node":
		n, err = integer(v, 0, math.MaxInt16)
		d.op.Node = int16(n)
	case "workload":
		n, err = integer(v, 0, math.MaxUint8)
		d.op.Workload = uint8(n)
	case "f":
		d.op.F, err = d.name(v)
	case "key":
		d.op.Key, err = d.name(v)
	case "error":
		d.op.Error, err = d.name(v)
	case "value":
		d.op.Value, err = valueOf(v)
	case "old":
		d.op.Old, err = valueOf(v)
	case "result":
		d.op.Result, err = valueOf(v)
	case "note":
		d.isNote = true
	}
	if err != nil && d.err == nil {
		d.err = fmt.Errorf("%q: %w", string(name), err)
	}
}

func integer(v *fastjson.Value, least, most int64) (int64, error) {
	n, err := v.Int64()
	if err != nil || n < least || n > most {
		return 0, fmt.Errorf("%.40s is not a whole number from %d to %d", v, least, most)
	}
	return n, nil
}

func (d *decoder) name(v *fastjson.Value) (string, error) {
	text, err := v.StringBytes()
	if err != nil {
		return "", fmt.Errorf("%.40s is not a string", v)
	}
	name, known := d.names[string(text)]
	if !known {
		name = string(text)
		d.names[name] = name
	}
	return name, nil
}
