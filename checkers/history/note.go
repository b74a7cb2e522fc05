package history

import "time"

// NoteKind says what a Note records, and so which of its fields are set.
type NoteKind string

const (
	// PhaseBegan starts the phase named by Text.
	PhaseBegan NoteKind = "phase"
	// FaultOpened says that Fault was ordered.
	FaultOpened NoteKind = "fault-opened"
	// FaultVerified says that a probe saw Fault in effect.
	FaultVerified NoteKind = "fault-verified"
	// FaultFailed says that a probe did not, and Text says what it saw.
	FaultFailed NoteKind = "fault-failed"
	// FaultClosed says that the repair of Fault was ordered.
	FaultClosed NoteKind = "fault-closed"
	// FaultSkipped says that Fault was not applied, and Text says why.
	FaultSkipped NoteKind = "fault-skipped"
	// Settled says that every fault and repair ordered so far has been carried out.
	Settled NoteKind = "settled"
	// StatusChanged gives the new Status of Node.
	StatusChanged NoteKind = "status"
	// NodeDied says that Node ended of its own accord. Text has its last log lines or stack.
	NodeDied NoteKind = "died"
	// Stalled says that the machine stood still for Length, up to Time, with no fault to blame.
	Stalled NoteKind = "stall"
	// InvariantBroken says, in Text, which rule of the algorithm Node broke in simulation.
	InvariantBroken NoteKind = "invariant"
)

// The phases of a run, in order. A run that was cut short lacks the later ones.
const (
	// Working is the time under faults. It begins once the cluster is ready.
	Working = "work"
	// Recovering begins once every fault is repaired.
	Recovering = "recover"
	// FinalReads begins once the cluster has recovered, or its time to do so is up.
	FinalReads = "final"
	// Finished marks a complete run.
	Finished = "end"
)

// Note is an event in the life of the cluster.
type Note struct {
	Kind NoteKind `json:"note"`
	// Index is the note's position in the history's sequence of events.
	Index  int32         `json:"index,omitempty"`
	Time   time.Duration `json:"time"`
	Node   int           `json:"node,omitempty"`
	Text   string        `json:"text,omitempty"`
	Length time.Duration `json:"length,omitempty"`
	Fault  *Fault        `json:"fault,omitempty"`
	Status *Status       `json:"status,omitempty"`
}

// Fault is one window of the plan as it met the cluster.
type Fault struct {
	// ID is the window's position in the plan. Every note on one fault has the same.
	ID   int    `json:"id"`
	Kind string `json:"kind"`
	// Shape is the variety, such as "bridge" for a partition or "jump" for a clock.
	Shape string `json:"shape,omitempty"`
	// Summary says it in words: "cut n3 off from the rest".
	Summary string `json:"summary"`
	// Nodes are the nodes that it hit.
	Nodes []int `json:"nodes,omitempty"`
	// Links are the directed links, from and to, that it hit.
	Links [][2]int `json:"links,omitempty"`
	// Amount is seconds for a jump, strobe, delay or slow disk, a factor for a
	// rate, and a share of packets for loss and duplication.
	Amount float64 `json:"amount,omitempty"`
	// Period is how long each phase of a flapping link or strobing clock lasts.
	Period time.Duration `json:"period,omitempty"`
}

// Status is a node's own view of the election. The zero Status is that of a
// node that does not answer.
type Status struct {
	// Role is Leader, Follower, Candidate, or a word of the system's own.
	Role string `json:"role,omitempty"`
	Term uint64 `json:"term,omitempty"`
	// Leader is the id of the node that this one takes for leader, or 0.
	Leader int `json:"leader,omitempty"`
	// Commit and Last are the commit point and the end of the node's log, if it has one.
	Commit uint64 `json:"commit,omitempty"`
	Last   uint64 `json:"last,omitempty"`
}

// The usual roles.
const (
	Leader    = "leader"
	Follower  = "follower"
	Candidate = "candidate"
	// Outsider is a running node that is not a voting member just now.
	Outsider = "outsider"
)

// Phase returns the note that began the named phase, or nil if the run did not get that far.
func (h *History) Phase(name string) *Note {
	for i := range h.Notes {
		if note := &h.Notes[i]; note.Kind == PhaseBegan && note.Text == name {
			return note
		}
	}
	return nil
}
