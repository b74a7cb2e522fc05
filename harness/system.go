package harness

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"github.com/mutiny/mutiny/checkers/history"
	"github.com/mutiny/mutiny/harness/cluster"
	"github.com/mutiny/mutiny/nemesis"
	"github.com/mutiny/mutiny/nodes"
	"github.com/mutiny/mutiny/workloads"
)

// System describes something to test: how to start it, how to talk to it, and what it promises.
type System struct {
	Name    string
	Summary string
	// File is the absolute path of the system file that it was read from, if any.
	// A saved run names it in place of Name.
	File string

	// Roles and Connect run it on the docker and local runtimes.
	Roles   []cluster.Role
	Connect cluster.Connect
	// ClientRole names the role whose nodes clients ask. It defaults to the first.
	ClientRole string
	// Redirects says that a client may ask any one node, which serves it or names the leader. Hunts then try Scenario.Sticky.
	Redirects bool
	// Algorithm runs it in the simulator.
	Algorithm *nodes.Algorithm

	// Nodes is the size of the cluster unless the scenario says otherwise.
	Nodes int
	// Workloads are the ones that it can serve, and DefaultWorkloads run unless the scenario names others.
	Workloads, DefaultWorkloads []string
	// SafeWorkloads are those in which it keeps its promises, for a hunt to vary among. They default to DefaultWorkloads.
	SafeWorkloads []string
	// OwnWorkloads add to Workloads, or replace the built-in ones of the same names.
	OwnWorkloads []workloads.Workload
	// Faults are the kinds under which it keeps its promises. DefaultFaults, or
	// else all of Faults, are used unless the scenario names others.
	Faults, DefaultFaults []nemesis.Kind
	// FaultRoles confines a kind of fault to nodes of the listed roles.
	FaultRoles map[nemesis.Kind][]string
	// CallerRoles are those whose nodes are clients of the others. Half of the partitions
	// that FaultRoles aims at one are one-way, and mostly lose replies while requests still arrive.
	CallerRoles []string
	// FirstFaults are the faults that try it hardest. The first of them whose kind
	// the run uses opens the plan, on a healthy cluster and with no other fault
	// open, whatever the seed. A clock rate with no Amount takes the run's drift.
	FirstFaults []nemesis.Window
	// Procedures are faults of its own. Like the others, they are part of "all" if Faults lists them.
	Procedures []cluster.Procedure
	Promises   history.Promises
	// FailureTimeout is about how long its nodes take to give up on a silent
	// peer. The lengths of faults are drawn around it.
	FailureTimeout time.Duration
	// OpTimeout is how long a client waits for one operation.
	OpTimeout time.Duration
	// ClockDrift is how many times too fast or slow its clocks may run.
	ClockDrift float64
	// MaxDelay, if not 0, is the longest delay of packets that it bears.
	MaxDelay time.Duration
	// StartTimeout bounds the wait for its nodes to be ready.
	StartTimeout time.Duration
	// Heavy says that its nodes keep a core busy for seconds as they start, as JVMs do.
	// A hunt then runs one cluster at a time, and does more in each run.
	Heavy bool

	// Settings and Bugs are what a scenario may choose. Configure, if set,
	// adapts a copy of the system to the choice.
	Settings  []Setting
	Bugs      []nodes.Bug
	Configure func(system *System, choice Choice) error
}

// Setting is one of a system's own options, given as --set NAME=VALUE.
type Setting struct {
	Name    string
	Summary string
	Default string
	// Choices, if any, are the only values allowed.
	Choices []string
	// Safe are values under which the system keeps its promises, for a hunt to vary among.
	Safe []string
	// Quick, if set, replaces Safe in live hunts, where a short time-out makes room for more runs.
	Quick []string
}

// Choice is what a scenario chose for a system.
type Choice struct {
	// Settings has a value for each of the system's settings.
	Settings map[string]string
	// Bug is one of the system's bugs, or empty.
	Bug string
}

// Configured returns the system as a scenario chose it, with defaults for what
// its description leaves out, and the value of every setting.
func (s System) Configured(settings map[string]string, bug string) (System, map[string]string, error) {
	for name := range settings {
		if _, err := find("setting of "+s.Name, name, s.Settings, func(s Setting) string { return s.Name }); err != nil {
			return s, nil, err
		}
	}
	choice := Choice{Settings: map[string]string{}, Bug: bug}
	for _, setting := range s.Settings {
		value, given := settings[setting.Name]
		if !given {
			value = setting.Default
		} else if len(setting.Choices) > 0 && !slices.Contains(setting.Choices, value) {
			return s, nil, unknown("value of "+setting.Name, value, setting.Choices)
		}
		choice.Settings[setting.Name] = value
	}
	if bug != "" {
		if _, err := find("bug of "+s.Name, bug, s.Bugs, func(b nodes.Bug) string { return b.Name }); err != nil {
			return s, nil, err
		}
	}
	if s.Configure != nil {
		s.Roles = slices.Clone(s.Roles)
		if err := s.Configure(&s, choice); err != nil {
			return s, nil, fmt.Errorf("settings of %s: %w", s.Name, err)
		}
	}

	s.Nodes = cmp.Or(s.Nodes, 3)
	s.FailureTimeout = cmp.Or(s.FailureTimeout, time.Second)
	s.OpTimeout = cmp.Or(s.OpTimeout, 2*s.FailureTimeout)
	s.StartTimeout = cmp.Or(s.StartTimeout, 30*time.Second)
	s.Promises.Recovery = cmp.Or(s.Promises.Recovery, 20*s.FailureTimeout)
	s.Promises.MaxStall = cmp.Or(s.Promises.MaxStall, s.FailureTimeout)
	if s.Faults == nil {
		s.Faults = []nemesis.Kind{nemesis.Partition, nemesis.Crash, nemesis.Pause}
	}
	if s.DefaultFaults == nil {
		s.DefaultFaults = s.Faults
	}
	if s.Workloads == nil && s.OwnWorkloads == nil {
		s.Workloads = []string{"register"}
	}
	served := s.servedWorkloads()
	if len(served) == 0 {
		return s, nil, fmt.Errorf("%s names no workload that exists", s.Name)
	}
	if s.DefaultWorkloads == nil {
		s.DefaultWorkloads = []string{served[0].Name}
	}
	if s.SafeWorkloads == nil {
		s.SafeWorkloads = s.DefaultWorkloads
	}
	return s, choice.Settings, nil
}

// servedWorkloads lists the workloads that the system can run.
func (s System) servedWorkloads() []workloads.Workload {
	served := slices.Clone(s.OwnWorkloads)
	for _, name := range s.Workloads {
		named := func(w workloads.Workload) bool { return w.Name == name }
		if at := slices.IndexFunc(builtInWorkloads, named); at >= 0 && !slices.ContainsFunc(served, named) {
			served = append(served, builtInWorkloads[at])
		}
	}
	return served
}

var builtInWorkloads = workloads.All()
