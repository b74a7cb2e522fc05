// Package raft describes the built-in Raft key-value store to the harness.
package raft

import (
	"github.com/mutiny/mutiny/checkers/history"
	"github.com/mutiny/mutiny/harness"
	"github.com/mutiny/mutiny/nemesis"
	"github.com/mutiny/mutiny/nodes"
	"github.com/mutiny/mutiny/nodes/raft"
	"github.com/mutiny/mutiny/systems/contract"
	"github.com/mutiny/mutiny/systems/raft/operate"
)

// System returns the description.
func System() harness.System {
	system := harness.System{
		Name:             "raft",
		Summary:          "a linearizable key-value store on Mutiny's own Raft",
		Nodes:            5,
		Workloads:        []string{"register", "leader", "set", "append", "counter", "lock", "as-of"},
		SafeWorkloads:    []string{"register", "leader", "set", "append", "counter", "lock", "as-of"},
		DefaultWorkloads: []string{"register", "leader"},
		Faults: []nemesis.Kind{
			nemesis.Partition, nemesis.Crash, nemesis.Pause, nemesis.Clock,
			nemesis.Delay, nemesis.Loss, nemesis.Duplicate, nemesis.Power, nemesis.SlowDisk,
			operate.MembershipFault, operate.TransferFault, operate.RollingFault,
		},
		DefaultFaults: []nemesis.Kind{nemesis.Partition, nemesis.Crash, nemesis.Pause, nemesis.Clock},
		ClockDrift:    2,
		Settings:      offeredSettings(),
		Bugs:          raft.Bugs,
		Redirects:     true,
		Configure: func(system *harness.System, choice harness.Choice) error {
			config, err := ParseConfig(raft.DefaultConfig(), choice)
			Describe(system, raft.Algorithm(config), config, choice, oneGroup)
			return err
		},
	}
	Describe(&system, raft.Algorithm(raft.DefaultConfig()), raft.DefaultConfig(), harness.Choice{}, oneGroup)
	return system
}

var oneGroup = []string{""}

// Describe fills in what follows from the settings of a system of Raft groups, given one key of each.
func Describe(system *harness.System, algorithm nodes.Algorithm, config raft.Config, choice harness.Choice, groups []string) {
	election := config.ElectionTimeout()
	faults := operate.Faults{Groups: groups, Election: election, Spare: 1}
	if choice.Settings["spare"] == "0" {
		faults.Spare = 0
	}
	system.Procedures = faults.Procedures()
	contract.Host(system, algorithm, choice)
	// An operator needs a working cluster, which a short run under other faults may not offer again.
	system.FirstFaults = []nemesis.Window{
		{Kind: operate.RollingFault, Start: election / 2, Length: 2 * election},
		{Kind: operate.MembershipFault, Start: election / 2, Length: election},
		{Kind: operate.TransferFault, Start: election / 2, Length: election / 5},
		// A write that was never synced is surely lost only when every copy of it is.
		{Kind: nemesis.Power, Target: nemesis.All, Start: 3 * election, Length: election},
	}
	system.FailureTimeout, system.OpTimeout = election, 2*election
	system.Promises = history.Promises{OnePerTerm: true, Elects: history.ByMajority, ServesMajority: true, Stable: true, Recovery: 8 * election, MaxStall: election / 2}
	if config.Reads == raft.LeaseReads {
		system.Promises.Exclusive, system.Promises.Numbered, system.ClockDrift = true, true, raft.MaxClockDrift
	}
}
