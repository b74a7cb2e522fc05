package harness

import (
	"fmt"
	"strings"
	"time"

	"github.com/mutiny/mutiny/nemesis"
	"github.com/mutiny/mutiny/results"
)

// The runtimes.
const (
	// Auto takes Docker when an engine answers, else Local, else Sim.
	Auto   = "auto"
	Docker = "docker"
	Local  = "local"
	Sim    = "sim"
)

// The words that stand for a whole list of faults.
const (
	AllFaults = "all"
	NoFaults  = "none"
)

// Unlimited is the Rate at which clients go as fast as they can.
const Unlimited = -1

// Scenario is one run of a system. Fields left at zero take the system's
// defaults. The copy saved in a run's folder has them all filled in.
type Scenario struct {
	Runtime string `json:"runtime"`
	Seed    uint64 `json:"seed"`
	Nodes   int    `json:"nodes"`
	Clients int    `json:"clients"`
	// Rate is operations a second over the whole cluster, or Unlimited.
	Rate      float64       `json:"rate"`
	Duration  time.Duration `json:"duration_ns"`
	Workloads []string      `json:"workloads"`
	// Faults names kinds of fault, or is just AllFaults or NoFaults.
	Faults   []string          `json:"faults"`
	Settings map[string]string `json:"settings,omitempty"`
	Bug      string            `json:"bug,omitempty"`
	// ClockDrift is how many times too fast or slow clocks may run.
	ClockDrift float64 `json:"clock_drift"`
	// Busy and Idle, if set, have the clients work and fall silent in turns of these lengths.
	Busy time.Duration `json:"busy_ns,omitempty"`
	Idle time.Duration `json:"idle_ns,omitempty"`
	// Linger lets the work go on for up to this long past Duration, while some kind of operation has yet to succeed.
	Linger time.Duration `json:"linger_ns,omitempty"`
	// Patience is how long, in all, the plan may stand still while the system fails to serve. The
	// next fault might free a system that is stuck for good. The run lasts that much longer.
	Patience time.Duration `json:"patience_ns,omitempty"`
	// Sticky sends all operations on a key to one node, and from there only where that redirects them.
	Sticky bool `json:"sticky,omitempty"`
	// NoInvariants judges a simulated run as a live one is, without looking inside the nodes.
	NoInvariants bool `json:"no_invariants,omitempty"`
	// Plan, if not nil, is used in place of one drawn from Seed and Faults.
	Plan nemesis.Plan `json:"plan"`
}

// On returns the scenario moved to another runtime. A simulated one that goes live
// gets at least the usual load, since a shrunk run's few operations hit their mark only by exact timing.
func (s Scenario) On(runtime string) Scenario {
	if s.Runtime == Sim && runtime != Sim {
		if s.Clients = max(s.Clients, defaultClients); s.Rate != Unlimited {
			s.Rate = max(s.Rate, defaultRate)
		}
	}
	s.Runtime = runtime
	return s
}

func (s Scenario) size() string {
	return fmt.Sprintf("%s, %s and %s for %v",
		results.Plural(len(s.Plan), "fault"), results.Plural(s.Nodes, "node"), results.Plural(s.Clients, "client"), s.Duration)
}

// Describe gives the size of a prepared scenario, and its faults a line each.
func (s Scenario) Describe() string {
	var text strings.Builder
	fmt.Fprintf(&text, "%s and %s run %s for %v", results.Plural(s.Nodes, "node"), results.Plural(s.Clients, "client"),
		strings.Join(s.Workloads, ", "), s.Duration)
	if len(s.Plan) == 0 {
		return text.String() + ", with no fault."
	}
	text.WriteString(", under these faults:")
	for _, w := range s.Plan {
		text.WriteString("\n  " + w.String())
	}
	return text.String()
}
