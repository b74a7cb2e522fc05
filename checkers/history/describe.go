package history

import (
	"fmt"
	"strings"
)

// String says what was asked, such as `write 7 to "k1"`.
func (in Input) String() string {
	key := func(preposition string) string {
		if in.Key == "" {
			return ""
		}
		return preposition + " " + String(in.Key).Brief()
	}
	switch {
	case in.F == CAS:
		return fmt.Sprintf("change%s from %s to %s", key(""), in.Old.Brief(), in.Value.Brief())
	case in.F == Write, in.F == Append, in.F == Add:
		return in.F + " " + in.Value.Brief() + key(" to")
	case in.Value.IsNull():
		return in.F + key("")
	case in.F == Increment:
		return in.F + key("") + " by " + in.Value.Brief()
	case in.F == Acquire, in.F == Release:
		return in.F + key("") + " as " + in.Value.Brief()
	}
	return in.F + key("") + " " + in.Value.Brief()
}

// Brief says what was asked and what came of it, such as `read "k1" → 7`.
func (op Op) Brief() string {
	asked := op.Input.String()
	switch {
	case op.Outcome == Fail:
		return asked + " failed"
	case op.Outcome == Info:
		return asked + ", outcome unknown"
	case op.F == Read, !op.Result.IsNull():
		return asked + " → " + op.Result.Brief()
	}
	return asked
}

// String says who asked what of which node, when, and what came of it.
func (op Op) String() string {
	var text strings.Builder
	fmt.Fprintf(&text, "client %d", op.Process)
	if op.Node != 0 {
		fmt.Fprintf(&text, " at node %d", op.Node)
	}
	text.WriteString(": " + op.Brief())
	if op.Error != "" {
		fmt.Fprintf(&text, " (%s)", String(op.Error).Brief())
	}
	switch {
	case op.Start == 0 && op.End == 0:
	case op.Return == Never:
		fmt.Fprintf(&text, ", from %.4f s", op.Start.Seconds())
	default:
		fmt.Fprintf(&text, ", %.4f to %.4f s", op.Start.Seconds(), op.End.Seconds())
	}
	return text.String()
}
