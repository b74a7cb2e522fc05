package checkers

import (
	"errors"
	"fmt"
	"slices"

	"github.com/mutiny/mutiny/checkers/history"
	"github.com/mutiny/mutiny/checkers/internal/model"
)

// ErrNoModel says that neither the history nor the options name a model.
var ErrNoModel = errors.New("the history does not name its model")

// stream is the operations of one workload.
type stream struct {
	workload, modelName string
	// model is nil for one of the caller's own.
	model *model.Model
	// keys holds the indexes of each key's operations, in the order in which keys first appear.
	keys      [][]int32
	succeeded bool
	// observed says that some operation that succeeded was more than a blind update.
	observed bool
}

// of names the workload, if there is a choice, for use after a noun.
func (s *stream) of() string {
	if s.workload == "" {
		return ""
	}
	return " of the " + s.workload + " workload"
}

// ops returns all of the stream's operations in order of call.
func (s *stream) ops(h *history.History) []*history.Op {
	indexes := slices.Concat(s.keys...)
	slices.Sort(indexes)
	ops := make([]*history.Op, len(indexes))
	for n, i := range indexes {
		ops[n] = &h.Ops[i]
	}
	return ops
}

// split sorts the operations by workload and key, and sees that each fits its model.
func split(h *history.History, opts *Options) ([]*stream, error) {
	streams, err := newStreams(h, opts)
	if err != nil {
		return nil, err
	}
	type group struct {
		stream *stream
		// end counts the group's operations, and then is where its next one goes.
		end int32
	}
	var groups []group
	merged := opts.Overrides(h.Header)
	groupOf := make([]int32, len(h.Ops))
	byKey := make([]map[string]int32, len(streams))
	for n := range byKey {
		byKey[n] = map[string]int32{}
	}
	for i := range h.Ops {
		op, n := &h.Ops[i], 0
		if !merged {
			n = int(op.Workload)
		}
		if n >= len(streams) {
			return nil, &history.LineError{Line: h.Line(op.Call), Err: fmt.Errorf("the header has no workload %d", n)}
		}
		s := streams[n]
		if s.model != nil {
			if err := s.model.Accepts(op); err != nil {
				return nil, &history.LineError{Line: h.Line(op.Call), Err: err}
			}
		}
		if op.Outcome == history.OK && !s.observed {
			s.succeeded, s.observed = true, !slices.Contains([]string{history.Write, history.Append, history.Increment, history.Add}, op.F)
		}
		g, known := byKey[n][op.Key]
		if !known {
			g, groups = int32(len(groups)), append(groups, group{stream: s})
			byKey[n][op.Key] = g
		}
		groupOf[i] = g
		groups[g].end++
	}
	indexes, start := make([]int32, len(h.Ops)), int32(0)
	for n := range groups {
		g := &groups[n]
		g.stream.keys = append(g.stream.keys, indexes[start:start+g.end])
		g.end, start = start, start+g.end
	}
	for i, g := range groupOf {
		indexes[groups[g].end] = int32(i)
		groups[g].end++
	}
	return streams, nil
}

func newStreams(h *history.History, opts *Options) ([]*stream, error) {
	if err := opts.Validate(); err != nil {
		return nil, err
	}
	workloads := h.Header.Workloads
	if opts.Overrides(h.Header) {
		workloads = []history.Workload{{Model: opts.Model}}
	}
	if len(workloads) == 0 {
		return nil, ErrNoModel
	}
	streams := make([]*stream, len(workloads))
	for n, w := range workloads {
		m, err := opts.lookUp(w.Model)
		if err != nil {
			return nil, err
		}
		streams[n] = &stream{workload: w.Name, modelName: w.Model, model: m}
	}
	return streams, nil
}
