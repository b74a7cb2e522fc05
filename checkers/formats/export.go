package formats

import (
	"bufio"
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"maps"
	"slices"
	"strconv"
	"time"

	"github.com/mutiny/mutiny/checkers/history"
)

// The keys under which an export keeps what Jepsen has no place for.
const (
	headerKey   = ":mutiny/header"
	noteKey     = ":mutiny/note"
	workloadKey = ":mutiny/workload"
	resultKey   = ":mutiny/result"
)

type exportHeader struct {
	Version int `json:"version"`
	history.Header
}

// WriteEDN writes h as Jepsen's history.edn, one map a line, with values
// [key value] if it has keys. The header and notes become the nemesis's
// operations, which Jepsen's checkers pass over and Read restores.
func WriteEDN(out io.Writer, h *history.History) error {
	x := &exporter{out: bufio.NewWriter(out), h: h, retired: map[int32]int64{}, process: map[int]int64{}, waiting: map[int32]bool{}}
	for i := range h.Ops {
		x.keyed = x.keyed || h.Ops[i].Key != ""
		x.stride = max(x.stride, int64(h.Ops[i].Process)+1)
	}
	if len(h.Header.Workloads) > 0 {
		x.nemesis("start-run", 0, h.Header.System, headerKey, exportHeader{history.Version, h.Header})
	}
	h.Events(x.invoked, x.completed, func(note *history.Note) {
		summary := note.Text
		if note.Fault != nil {
			summary = note.Fault.Summary
		}
		x.nemesis(string(note.Kind), note.Time, summary, noteKey, note)
	})
	if x.err != nil {
		return x.err
	}
	return x.out.Flush()
}

type exporter struct {
	out   *bufio.Writer
	h     *history.History
	keyed bool
	index int
	err   error
	// Jepsen never uses a process again after an unknown outcome, so a client then moves up by stride.
	stride  int64
	retired map[int32]int64
	waiting map[int32]bool
	process map[int]int64
}

func (x *exporter) begin(kind, f string, at time.Duration) []byte {
	line := strconv.AppendInt(append(x.out.AvailableBuffer(), "{:index "...), int64(x.index), 10)
	line = strconv.AppendInt(append(line, ", :time "...), int64(at), 10)
	line = append(append(append(line, ", :type :"...), kind...), ", :f "...)
	x.index++
	if !plainWord(f) {
		return appendString(line, f)
	}
	return append(append(line, ':'), f...)
}

func (x *exporter) end(line []byte) {
	_, _ = x.out.Write(append(line, "}\n"...)) // Flush returns the error.
}

func (x *exporter) nemesis(f string, at time.Duration, summary, key string, whole any) {
	text, err := json.Marshal(whole)
	if err != nil {
		x.err = err
	}
	line := appendString(append(x.begin("info", f, at), ", :process :nemesis, :value "...), summary)
	x.end(appendString(append(line, ", "+key+" "...), string(text)))
}

func (x *exporter) invoked(i int) {
	op := &x.h.Ops[i]
	if x.waiting[op.Process] {
		x.retired[op.Process]++
	}
	x.process[i], x.waiting[op.Process] = int64(op.Process)+x.retired[op.Process]*x.stride, true
	line := x.operation("invoke", i, op.Start, argument(op))
	if op.Workload != 0 {
		line = fmt.Appendf(line, ", %s %d", workloadKey, op.Workload)
	}
	x.end(line)
}

func (x *exporter) completed(i int) {
	op := &x.h.Ops[i]
	value, result := argument(op), op.Result
	if op.Outcome == history.OK && (op.F == history.Read || op.F == history.ReadAt || op.F == history.Lead) {
		value, result = result, history.Null
	}
	line := x.operation(op.Outcome.String(), i, op.End, value)
	if !result.IsNull() {
		line = appendEDN(append(line, ", "+resultKey+" "...), result)
	}
	if op.Error != "" {
		line = appendString(append(line, ", :error "...), op.Error)
	}
	x.end(line)
	x.waiting[op.Process] = op.Outcome == history.Info
	delete(x.process, i)
}

func argument(op *history.Op) history.Value {
	if op.F == history.CAS {
		return history.List(op.Old, op.Value)
	}
	return op.Value
}

func (x *exporter) operation(kind string, i int, at time.Duration, value history.Value) []byte {
	op := &x.h.Ops[i]
	line := strconv.AppendInt(append(x.begin(kind, op.F, at), ", :process "...), x.process[i], 10)
	if line = append(line, ", :value "...); x.keyed {
		line = append(appendEDN(append(appendString(append(line, '['), op.Key), ' '), value), ']')
	} else {
		line = appendEDN(line, value)
	}
	if op.Node != 0 {
		line = strconv.AppendInt(append(line, ", :node "...), int64(op.Node), 10)
	}
	return line
}

// appendString relies on Clojure reading every escape that Go's JSON writes.
func appendString(line []byte, s string) []byte { return history.String(s).AppendJSON(line) }

func appendEDN(line []byte, v history.Value) []byte {
	if v.IsNull() {
		return append(line, "nil"...)
	}
	if v.IsList() {
		line = append(line, '[')
		for item := range v.Items {
			line = append(appendEDN(line, item), ' ')
		}
		return append(bytes.TrimSuffix(line, []byte(" ")), ']')
	}
	start := len(line)
	line = v.AppendJSON(line)
	switch text := line[start:]; text[0] {
	case '{':
		var object map[string]history.Value
		_ = json.Unmarshal(text, &object) // It is JSON by construction.
		line = line[:start+1]
		for _, key := range slices.Sorted(maps.Keys(object)) {
			line = append(appendEDN(append(appendString(line, key), ' '), object[key]), ' ')
		}
		return append(bytes.TrimSuffix(line, []byte(" ")), '}')
	case '"', 't', 'f':
	default:
		if _, small := v.Int(); !small && !bytes.ContainsAny(text, ".eE") {
			return append(line, 'N')
		}
	}
	return line
}
