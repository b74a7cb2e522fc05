package history

import (
	"math"
	"strings"
	"time"
)

// The functions that built-in workloads ask for.
const (
	// Read returns the key's value, or null if it has none.
	Read = "read"
	// Write stores Value.
	Write = "write"
	// CAS stores Value if the key holds Old, and fails otherwise.
	CAS = "cas"
	// Append adds the string Value to the end of the key's string.
	Append = "append"
	// Add puts Value into the key's set, which reads as a list.
	Add = "add"
	// Increment adds the integer Value to the key's counter.
	Increment = "increment"
	// Acquire takes the key's lock for the owner named by Value, and fails if
	// it is held. It may return a fencing token.
	Acquire = "acquire"
	// Release frees the key's lock, and fails unless the owner named by Value holds it.
	Release = "release"
	// Lead asks one node to act as leader. A node that agrees returns the
	// number of its reign: a term, a sequence number or a count of wins.
	Lead = "lead"
	// ReadAt reads the key as of the timestamp in Value or, if that is null, as of
	// one that the node chooses. It returns the list of the timestamp and the value.
	// Where it is used, a Write returns its own timestamp.
	ReadAt = "read-at"
)

// Input is what a client is asked to do.
type Input struct {
	// F names the function, such as Read.
	F   string
	Key string
	// Value is the argument, if F takes one.
	Value Value
	// Old is the value that a CAS expects.
	Old Value
}

// Outcome says what is known about whether an operation took effect.
type Outcome uint8

const (
	// Info means that no one knows. The operation may still happen later.
	Info Outcome = iota
	// OK means that it happened.
	OK
	// Fail means that it certainly did not happen and never will.
	Fail
)

// String returns info, ok or fail.
func (o Outcome) String() string { return [...]string{"info", "ok", "fail"}[o] }

// Completion is how an operation ended.
type Completion struct {
	Outcome Outcome
	// Result is what an OK operation returned.
	Result Value
	// Error is the client's explanation of any other outcome.
	Error string
}

// ClientFailure is part of the Error of an operation that says nothing of the
// system, because its client hung, died or made no sense.
const ClientFailure = "client failure"

// Reads reports whether the operation only reads.
func (op *Op) Reads() bool { return op.F == Read || op.F == ReadAt }

// ClientFailed reports whether the operation's error is a ClientFailure.
func (op *Op) ClientFailed() bool { return strings.Contains(op.Error, ClientFailure) }

// Never is the Return of an operation that has no completion.
const Never = math.MaxInt32

// Op is one operation, from its invocation to its completion.
type Op struct {
	Input
	Result Value
	Error  string
	// Start and End are times on the driver's clock. They are for people:
	// no check takes order from them.
	Start, End time.Duration
	// Call and Return are the positions of the invocation and the completion
	// in the history's one sequence of events. An Info operation may take
	// effect after its Return.
	Call, Return int32
	// Process is the client that asked. It has one operation open at a time.
	Process int32
	// Node is the id of the node that was asked first, or 0 if not known.
	Node int16
	// Workload indexes Header.Workloads.
	Workload uint8
	Outcome  Outcome
}
