package nemesis

import (
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"
	"time"
)

// Plan is the faults of one run.
type Plan []Window

// Kinds lists the kinds of fault in the plan, in the order in which they first come.
func (p Plan) Kinds() []Kind {
	var kinds []Kind
	for _, w := range p {
		if !slices.Contains(kinds, w.Kind) {
			kinds = append(kinds, w.Kind)
		}
	}
	return kinds
}

// Window is one fault together with its repair.
type Window struct {
	Kind Kind `json:"kind"`
	// Shape is the variety of a partition or a clock fault.
	Shape Shape `json:"shape,omitempty"`
	// Target says whom it hits. It is resolved when the window opens.
	Target Target `json:"target,omitempty"`
	// Role, if set, confines the target to nodes of that role.
	Role string `json:"role,omitempty"`
	// Start counts from when the cluster is ready.
	Start  time.Duration `json:"start_ns"`
	Length time.Duration `json:"length_ns"`
	// After, if set, holds the window back from Start until Lag after that
	// moment next happens in some node, which becomes the Subject.
	After string        `json:"after,omitempty"`
	Lag   time.Duration `json:"lag_ns,omitempty"`
	// Amount is seconds for a jump, strobe, delay or slow disk, a factor for a
	// rate, and a share of packets for loss and duplication.
	Amount float64 `json:"amount,omitempty"`
	// Period is how long each phase of a flapping link or strobing clock lasts.
	Period time.Duration `json:"period_ns,omitempty"`
	// Pick seeds the choices that Target and Shape leave open, so that they do
	// not depend on the other windows.
	Pick uint32 `json:"pick"`
}

// Shape is a variety of one kind of fault.
type Shape string

// A window may follow these, besides the moments that nodes report.
const (
	// Acknowledged is when a client hears that its write happened.
	Acknowledged = "ack"
	// AnyMoment is whatever a node reports next.
	AnyMoment = "moment"
)

// Limits on a window that was written by hand.
const (
	// minPeriod keeps flapping and strobing slow enough to be applied and seen.
	minPeriod = time.Millisecond
	// MaxRate is the most times too fast or slow that a clock can be made to run.
	MaxRate = 100
	// maxSeconds keeps sums of times far from overflow.
	maxSeconds = 365 * 24 * 3600
)

// Validate reports why a window cannot be applied. Whether a kind that is not
// built in exists is for its system to say.
func (w Window) Validate() error {
	for _, d := range []time.Duration{w.Start, w.Length, w.Lag, w.Period} {
		if d < 0 || d.Seconds() > maxSeconds {
			return errors.New("its times must lie between 0 and a year")
		}
	}
	definition := w.Kind.definition()
	if definition == nil {
		return nil
	}
	switch {
	case !slices.Contains(targets, w.Target):
		return fmt.Errorf("target %q is not one of %v", w.Target, targets)
	case (w.Shape != "" || definition.shapes != nil) && !slices.Contains(definition.shapes, w.Shape):
		return fmt.Errorf("shape %q is not one of %v", w.Shape, definition.shapes)
	case (w.Shape == Flap || w.Shape == Strobe) && w.Period < minPeriod:
		return fmt.Errorf("its period must be at least %v", minPeriod)
	case (w.Shape == Rate || w.Shape == Spread) && !(w.Amount >= 1.0/MaxRate && w.Amount <= MaxRate):
		return fmt.Errorf("a clock rate must lie between 1/%d and %d", MaxRate, MaxRate)
	case (w.Kind == Loss || w.Kind == Duplicate) && w.Amount > 1:
		return errors.New("a share of packets cannot be over 1")
	case !(math.Abs(w.Amount) <= maxSeconds), w.Amount < 0 && w.Kind != Clock:
		return fmt.Errorf("amount %v is out of range", w.Amount)
	}
	return nil
}

// String gives the window as one line of a fault list.
func (w Window) String() string {
	var line strings.Builder
	fmt.Fprintf(&line, "at %.2f s", w.Start.Seconds())
	if w.After != "" {
		fmt.Fprintf(&line, ", after the next %s,", w.After)
	}
	fmt.Fprintf(&line, " for %.2f s: %s", w.Length.Seconds(), w.Kind)
	for _, word := range []string{string(w.Shape), string(w.Target), w.Role} {
		if word != "" {
			line.WriteString(" " + word)
		}
	}
	if w.Amount != 0 {
		fmt.Fprintf(&line, " (%.3g)", w.Amount)
	}
	return line.String()
}

func (w Window) seconds() time.Duration { return time.Duration(w.Amount * float64(time.Second)) }
