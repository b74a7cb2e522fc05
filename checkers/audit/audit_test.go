package audit

import (
	"cmp"
	"strings"
	"testing"
	"time"

	"github.com/mutiny/mutiny/checkers"
	"github.com/mutiny/mutiny/checkers/history"
)

// script writes the history of a three-node run, a step at a time.
type script struct {
	history.History
	now     time.Duration
	written int64
	key     string
	// only, if set, is the node that all writes go to.
	only int16
}

func newScript(rule history.Election) *script {
	s := &script{key: "k"}
	s.Header = history.Header{
		Nodes:     []history.Node{{Name: "n1"}, {Name: "n2"}, {Name: "n3"}},
		Workloads: []history.Workload{{Name: "register", Model: "cas-register"}},
		Promises:  history.Promises{Elects: rule, ServesMajority: rule == history.ByMajority, Recovery: time.Second, MaxStall: 100 * time.Millisecond},
	}
	s.follow(3, 1, 2, 3)
	s.phase(history.Working)
	s.writes(time.Second, history.OK)
	return s
}

func (s *script) note(note history.Note) {
	note.Time = s.now
	s.Note(note)
}

func (s *script) phase(name string) { s.note(history.Note{Kind: history.PhaseBegan, Text: name}) }

func (s *script) follow(leader int, nodes ...int) {
	for _, id := range nodes {
		status := history.Status{Role: history.Follower, Leader: leader}
		if id == leader {
			status.Role = history.Leader
		}
		s.note(history.Note{Kind: history.StatusChanged, Node: id, Status: &status})
	}
}

func (s *script) writes(length time.Duration, outcome history.Outcome) {
	for end := s.now + length; s.now < end; s.now += 50 * time.Millisecond {
		s.written++
		op := history.Op{Input: history.Input{F: history.Write, Key: s.key, Value: history.Int(s.written)}, Start: s.now, Node: cmp.Or(s.only, int16(1+s.written%3))}
		s.Complete(s.Invoke(op), s.now+time.Millisecond, history.Completion{Outcome: outcome})
	}
}

func (s *script) under(fault history.Fault, meanwhile func()) {
	s.note(history.Note{Kind: history.FaultOpened, Fault: &fault})
	s.note(history.Note{Kind: history.Settled})
	meanwhile()
	s.note(history.Note{Kind: history.FaultClosed, Fault: &fault})
	s.note(history.Note{Kind: history.Settled})
}

func (s *script) finish(outcome history.Outcome) {
	s.phase(history.Recovering)
	s.writes(2*time.Second, outcome)
	s.phase(history.FinalReads)
	s.phase(history.Finished)
}

func TestVerdicts(t *testing.T) {
	outageUnder := func(fault history.Fault) func(*script) {
		return func(s *script) {
			s.under(fault, func() { s.writes(2*time.Second, history.Fail) })
			s.writes(100*time.Millisecond, history.OK)
			s.finish(history.OK)
		}
	}
	stallThenOutage := func(length, before time.Duration) func(*script) {
		return func(s *script) {
			s.note(history.Note{Kind: history.Stalled, Length: length})
			s.writes(before, history.OK)
			s.finish(history.Fail)
		}
	}
	// The range from "k" fails now and then, while another serves throughout.
	rangeFails := func(times int) func(*script) {
		return func(s *script) {
			s.Header.Promises.Ranges = []string{"", "k"}
			for range times {
				s.key = "a"
				s.writes(2*time.Second, history.OK)
				s.key = "k"
				s.writes(500*time.Millisecond, history.Fail)
			}
			s.finish(history.OK)
		}
	}
	elections := func(count int, gap time.Duration, promised bool) func(*script) {
		return func(s *script) {
			s.Header.Promises.Stable = promised
			for term := range count {
				s.note(history.Note{Kind: history.StatusChanged, Node: 3, Status: &history.Status{Role: history.Leader, Leader: 3, Term: uint64(term + 1)}})
				s.writes(gap, history.OK)
			}
			s.finish(history.OK)
		}
	}
	// n2 cannot reach the leader, n3, and is the only node that is asked.
	askOnlyN2 := func(links ...[2]int) func(*script) {
		return func(s *script) {
			s.only = 2
			outageUnder(history.Fault{Kind: "partition", Links: links})(s)
		}
	}
	lostAfterStall := func(timed bool) func(*script) {
		return func(s *script) {
			s.Header.Promises.Timed = timed
			s.note(history.Note{Kind: history.Stalled, Length: time.Second})
			s.writes(5*time.Second, history.OK)
			s.Complete(s.Invoke(history.Op{Input: history.Input{F: history.Read, Key: "k"}, Start: s.now}), s.now, history.Completion{Outcome: history.OK, Result: history.Int(1)})
			s.phase(history.Finished)
		}
	}
	isolated := [][2]int{{1, 2}, {1, 3}}
	for _, c := range []struct {
		name string
		rule history.Election
		play func(*script)
		want checkers.Verdict
		says string
	}{
		{"healthy", history.ByMajority, func(s *script) { s.finish(history.OK) }, checkers.Valid, ""},
		{"no service after healing", history.ByMajority, func(s *script) { s.finish(history.Info) }, checkers.Invalid, "no write succeeded from"},
		{"a short outage", history.ByMajority, func(s *script) {
			s.writes(900*time.Millisecond, history.Fail)
			s.finish(history.OK)
		}, checkers.Valid, ""},
		{"an idle range wakes slowly", history.ByMajority, rangeFails(1), checkers.Valid, ""},
		{"a range does not wake", history.ByMajority, rangeFails(2), checkers.Invalid, `no write in the range of keys from "k"`},
		{"outage with a minority down", history.ByMajority, outageUnder(history.Fault{Kind: "crash", Nodes: []int{1}}), checkers.Invalid, "no write"},
		{"outage with a majority down", history.ByMajority, outageUnder(history.Fault{Kind: "crash", Nodes: []int{1, 2}}), checkers.Valid, ""},
		{"outage under a pause", history.ByMajority, outageUnder(history.Fault{Kind: "pause", Nodes: []int{1}}), checkers.Valid, ""},
		{"outage with a connected majority", history.ByMajority, outageUnder(history.Fault{Kind: "partition", Links: isolated}), checkers.Invalid, "no write"},
		{"one node of a majority refuses", history.ByMajority, askOnlyN2([2]int{2, 3}, [2]int{1, 3}), checkers.Invalid, "no write"},
		{"it may not know the leader of another", history.ByMajority, askOnlyN2([2]int{2, 3}), checkers.Valid, ""},
		{"all nodes refuse under a bridge", history.ByMajority, outageUnder(history.Fault{Kind: "partition", Links: [][2]int{{2, 3}}}), checkers.Invalid, "no write"},
		{"outage with none", history.ByMajority, outageUnder(history.Fault{Kind: "partition", Links: append(isolated, [2]int{3, 2})}), checkers.Valid, ""},
		{"outage under a partition that was not promised", history.ByHighestID, outageUnder(history.Fault{Kind: "partition", Links: isolated}), checkers.Valid, ""},
		{"following a dead leader", history.ByMajority, func(s *script) {
			s.under(history.Fault{Kind: "crash", Nodes: []int{3}}, func() { s.writes(2*time.Second, history.OK) })
			s.finish(history.OK)
		}, checkers.Invalid, "n1 named n3"},
		{"one election after another", history.ByMajority, elections(4, 200*time.Millisecond, true), checkers.Invalid, "4 leaders"},
		{"a few elections", history.ByMajority, elections(3, 200*time.Millisecond, true), checkers.Valid, ""},
		{"elections far apart", history.ByMajority, elections(9, 400*time.Millisecond, true), checkers.Valid, ""},
		{"elections that were not ruled out", history.ByMajority, elections(9, 200*time.Millisecond, false), checkers.Valid, ""},
		{"a lower id leads", history.ByHighestID, func(s *script) {
			s.follow(2, 1, 2, 3)
			s.finish(history.OK)
		}, checkers.Invalid, "highest live node"},
		{"a long stall just before", history.ByMajority, stallThenOutage(time.Second, 0), checkers.Unknown, "stood still"},
		{"a short stall just before", history.ByMajority, stallThenOutage(50*time.Millisecond, 0), checkers.Invalid, "no write"},
		{"a long stall long before", history.ByMajority, stallThenOutage(time.Second, 5*time.Second), checkers.Invalid, "no write"},
		{"a lost write long after a stall", history.ByMajority, lostAfterStall(false), checkers.Invalid, "read"},
		{"the same where safety rests on timing", history.ByMajority, lostAfterStall(true), checkers.Unknown, "stood still"},
		{"a lost increment where safety rests on timing", history.ByMajority, func(s *script) {
			s.Header.Workloads[0].Model = "counter"
			lostAfterStall(true)(s)
			for i := range s.Ops[:len(s.Ops)-1] {
				s.Ops[i].F = history.Increment
			}
		}, checkers.Unknown, "stood still"},
		{"short stalls of one node after another", history.ByMajority, func(s *script) {
			s.phase(history.Recovering)
			for node := 1; node <= 3; node++ {
				s.writes(100*time.Millisecond, history.Fail)
				s.note(history.Note{Kind: history.Stalled, Node: node, Length: 60 * time.Millisecond})
			}
			s.writes(2*time.Second, history.Fail)
		}, checkers.Unknown, "stood still for 120ms"},
		{"one short stall that all nodes saw", history.ByMajority, func(s *script) {
			for node := 1; node <= 3; node++ {
				s.note(history.Note{Kind: history.Stalled, Node: node, Length: 60 * time.Millisecond})
			}
			s.finish(history.Fail)
		}, checkers.Invalid, "no write"},
		{"a death", history.ByMajority, func(s *script) {
			s.note(history.Note{Kind: history.Stalled, Length: time.Second})
			s.note(history.Note{Kind: history.NodeDied, Node: 1, Text: "panic"})
			s.finish(history.OK)
		}, checkers.Invalid, "n1 died"},
		{"a death after damage", history.ByMajority, func(s *script) {
			s.under(history.Fault{Kind: "corrupt", Nodes: []int{1}}, func() {})
			s.note(history.Note{Kind: history.NodeDied, Node: 1})
			s.follow(0, 1)
			s.finish(history.OK)
		}, checkers.Valid, ""},
		{"reads of the past do not make up for writes", history.ByMajority, func(s *script) {
			s.Header.Workloads[0].Model, s.Ops, s.key = "as-of", nil, "t"
			for range 40 {
				read := history.Op{Input: history.Input{F: history.ReadAt, Key: "t", Value: history.Int(1)}, Start: s.now, Node: 1}
				s.Complete(s.Invoke(read), s.now, history.Completion{Outcome: history.OK, Result: history.List(history.Null, history.Int(1))})
				s.writes(50*time.Millisecond, history.Fail)
			}
			s.finish(history.OK)
		}, checkers.Invalid, "no write succeeded from"},
		{"nothing worked from the first fault on", history.ByMajority, func(s *script) {
			s.under(history.Fault{Kind: "pause", Nodes: []int{1}}, func() { s.writes(2*time.Second, history.Fail) })
			s.finish(history.OK)
		}, checkers.Unknown, "while faults were injected"},
		{"a key that cannot be read back", history.ByMajority, func(s *script) {
			s.phase(history.Recovering)
			s.writes(time.Second, history.OK)
			s.phase(history.FinalReads)
			s.Complete(s.Invoke(history.Op{Input: history.Input{F: history.Read, Key: "k"}, Start: s.now}), s.now, history.Completion{Outcome: history.Info})
			s.phase(history.Finished)
		}, checkers.Unknown, "could not be read back"},
		{"a range that takes no write after healing", history.ByMajority, func(s *script) {
			s.Header.Promises.Ranges = []string{"", "k"}
			s.phase(history.Recovering)
			s.writes(200*time.Millisecond, history.Fail)
			s.key = "a"
			s.writes(100*time.Millisecond, history.OK)
			s.phase(history.FinalReads)
			s.phase(history.Finished)
		}, checkers.Unknown, "not seen to recover"},
		{"no fault had a target", history.ByMajority, func(s *script) {
			s.note(history.Note{Kind: history.FaultSkipped, Fault: &history.Fault{}, Text: "no node fits"})
			s.finish(history.OK)
		}, checkers.Unknown, "no node fits"},
		{"a failed probe", history.ByMajority, func(s *script) {
			s.note(history.Note{Kind: history.FaultFailed, Fault: &history.Fault{}, Text: "n1 still reaches n2"})
			s.finish(history.OK)
		}, checkers.Unknown, "still reaches"},
		{"a kind of operation that never worked", history.ByMajority, func(s *script) {
			s.Complete(s.Invoke(history.Op{Input: history.Input{F: history.Read, Key: "k"}, Start: s.now}), s.now, history.Completion{Outcome: history.Fail})
			s.finish(history.OK)
		}, checkers.Unknown, "no read"},
		{"a client that mostly fails", history.ByMajority, func(s *script) {
			for range 30 {
				op := history.Op{Input: history.Input{F: history.Write, Key: "k"}, Start: s.now}
				s.Complete(s.Invoke(op), s.now, history.Completion{Outcome: history.Fail, Error: history.ClientFailure + ": oops"})
			}
			s.finish(history.OK)
		}, checkers.Unknown, "the client failed in 30 of 50"},
	} {
		t.Run(c.name, func(t *testing.T) {
			s := newScript(c.rule)
			c.play(s)
			report := Check(t.Context(), &s.History, checkers.Options{})
			words := report.Reasons
			if len(report.Findings) > 0 {
				words = []string{report.Findings[0].Summary}
			}
			if said := strings.Join(words, "\n"); report.Verdict() != c.want || !strings.Contains(said, c.says) {
				t.Errorf("got %s %q, want %s with %q", report.Verdict(), said, c.want, c.says)
			}
		})
	}
}
