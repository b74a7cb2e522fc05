// Package raft is the Raft consensus algorithm and a key-value store on top of
// it, as a step function. Section numbers are those of "In Search of an
// Understandable Consensus Algorithm" (extended version) by Ongaro and
// Ousterhout; "thesis" is Ongaro's "Consensus: Bridging Theory and Practice".
//
// Start with replica.go, which holds the state of the paper's Figure 2.
package raft

import (
	"fmt"
	"math/rand/v2"
	"time"

	"github.com/mutiny/mutiny/checkers/history"
	"github.com/mutiny/mutiny/nodes"
)

// Algorithm returns Raft with the given settings.
func Algorithm(config Config) nodes.Algorithm {
	return nodes.Algorithm{
		Start: func(boot nodes.Boot, out *nodes.Output) (nodes.Node, error) {
			return start(config, boot, out)
		},
		Watch:    func() nodes.Watcher { return &watcher{} },
		Moments:  []nodes.Moment{nodes.Campaigned, nodes.Voted, FirstCommit, nodes.SteppedDown, nodes.TookSnapshot, nodes.InstalledSnapshot},
		Terms:    config.withDefaults().leaseTerms(),
		Sessions: true,
	}
}

// server is one node: its replicas, one for each Raft group, and all that they share.
type server struct {
	Config
	id       int
	rand     *rand.Rand
	replicas []*replica
	disk     disk
	drain    drain
	// pastShare is each group's part of pastBudget.
	pastShare int

	// now, out and touched belong to the latest step.
	now     nodes.Time
	out     *nodes.Output
	touched []*replica
	// wake is no later than any replica's next timer. It moves later only when
	// it is due, so that a busy node seldom asks for a new timer.
	wake time.Duration

	// Messages and entries are cut from slabs, to spare the allocator.
	messageSlab []Message
	dataSlab    []byte
}

func start(config Config, boot nodes.Boot, out *nodes.Output) (nodes.Node, error) {
	if err := config.Validate(); err != nil {
		return nil, err
	}
	if _, err := setOf(boot.ID); err != nil {
		return nil, err
	}
	voters, err := setOf(boot.Peers...)
	if err != nil {
		return nil, err
	}
	s := &server{Config: config.withDefaults(), id: boot.ID, rand: boot.Rand, now: boot.Now, out: out, wake: nodes.NoWake}
	s.pastShare = pastBudget / s.Groups
	for group := range s.Groups {
		s.replicas = append(s.replicas, newReplica(s, uint32(group), membership{voters: voters}))
	}
	if err := s.recover(boot.Files); err != nil {
		return nil, fmt.Errorf("%s: %w", logFile, err)
	}
	for _, r := range s.replicas {
		r.boot()
		s.touch(r)
	}
	s.finishStep()
	return s, nil
}

// Step implements nodes.Node.
func (s *server) Step(now nodes.Time, inputs []nodes.Input, out *nodes.Output) {
	s.now, s.out, s.touched = now, out, s.touched[:0]
	for i := range inputs {
		if in := &inputs[i]; in.Request != nil {
			s.serve(in.Request)
		} else if m, ok := in.Message.(*Message); ok && s.accepts(in.From, m) {
			s.touch(s.replicas[m.Group]).receive(in.From, m)
		}
	}
	// Timers come second, so that a node that was held up first hears what it missed.
	if now.Mono >= s.wake {
		s.runTimers()
	}
	s.finishStep()
}

// Status implements nodes.Node. With several groups it describes the first.
func (s *server) Status() history.Status { return s.replicas[0].status() }

// TermAt returns the term of the entry at index, or 0 if the node does not hold it.
func (s *server) TermAt(index uint64) uint64 {
	if log := &s.replicas[0].log; index >= log.base && index <= log.lastIndex() {
		return log.term(index)
	}
	return 0
}

func (s *server) accepts(from int, m *Message) bool {
	for i := range m.Entries {
		if !m.Entries[i].wellFormed() {
			return false
		}
	}
	return from >= 1 && from <= maxID && from != s.id && uint64(m.Group) < uint64(len(s.replicas))
}

func (s *server) touch(r *replica) *replica {
	if !r.inStep {
		r.inStep = true
		s.touched = append(s.touched, r)
	}
	return r
}

func (s *server) runTimers() {
	s.wake = nodes.NoWake
	for _, r := range s.replicas {
		if due := r.nextTimer(); due <= s.now.Mono {
			s.touch(r).runTimers()
		} else {
			s.wake = min(s.wake, due)
		}
	}
}

// finishStep turns all that the inputs changed into one batch of messages and one sync.
func (s *server) finishStep() {
	for _, r := range s.touched {
		r.flush()
		s.wake = min(s.wake, r.nextTimer())
		r.inStep = false
	}
	if len(s.drain.tickets) > 0 {
		s.advanceDrain()
	}
	s.persist()
	s.out.Wake = s.wake
}

// nextTick is the next multiple of the heartbeat, so that the heartbeats of all groups leave together.
func (s *server) nextTick() time.Duration { return s.now.Mono.Truncate(s.Heartbeat) + s.Heartbeat }

func (s *server) newMessage() *Message {
	if len(s.messageSlab) == 0 {
		s.messageSlab = make([]Message, 64)
	}
	m := &s.messageSlab[0]
	s.messageSlab = s.messageSlab[1:]
	return m
}

// newData returns an empty buffer to append an entry's data to, and keepData claims the result.
func (s *server) newData() []byte {
	if cap(s.dataSlab) < 128 {
		s.dataSlab = make([]byte, 0, 4096)
	}
	return s.dataSlab
}

func (s *server) keepData(data []byte) []byte {
	if len(data) <= cap(s.dataSlab) {
		s.dataSlab = data[len(data):]
	}
	return data[:len(data):len(data)]
}

func (s *server) note(moment nodes.Moment) { s.out.Moments = append(s.out.Moments, moment) }
