package bully

import "fmt"

// Election asks each higher node whether it is alive. From no node, it is an
// operator's order to hold an election.
type Election struct{}

// OK answers an Election: the sender is alive, and sees to it that there is a leader.
type OK struct{}

// Coordinator tells each lower node to step down and follow the sender. It is also the heartbeat.
type Coordinator struct {
	Reign uint64
	// Acting says that the sender leads already, and needs no Yield.
	Acting bool
}

// Yield answers a Coordinator: the sender does not lead, and has given up any election.
type Yield struct{ Reign uint64 }

// Register tells a node that the sender is a member from now on.
type Register struct{}

// String describes the message for traces.
func (Election) String() string { return "election" }

// String describes the message for traces.
func (OK) String() string { return "ok" }

// String describes the message for traces.
func (Register) String() string { return "register" }

// String describes the message for traces.
func (y Yield) String() string { return fmt.Sprintf("yield reign=%d", y.Reign) }

// String describes the message for traces.
func (c Coordinator) String() string {
	if c.Acting {
		return fmt.Sprintf("heartbeat reign=%d", c.Reign)
	}
	return fmt.Sprintf("coordinator reign=%d", c.Reign)
}
