// Package bully describes the built-in Bully election to the harness.
package bully

import (
	"fmt"
	"time"

	"github.com/mutiny/mutiny/checkers/history"
	"github.com/mutiny/mutiny/harness"
	"github.com/mutiny/mutiny/nemesis"
	"github.com/mutiny/mutiny/nodes/bully"
	"github.com/mutiny/mutiny/systems/contract"
)

// System returns the description.
func System() harness.System {
	system := harness.System{
		Name:             "bully",
		Summary:          "Bully election: the highest live id leads, alone as long as silence means a crash",
		Nodes:            5,
		Workloads:        []string{"leader"},
		DefaultWorkloads: []string{"leader"},
		Faults:           []nemesis.Kind{nemesis.Crash, nemesis.Clock, nemesis.Delay, nemesis.Power},
		DefaultFaults:    []nemesis.Kind{nemesis.Crash, nemesis.Clock},
		// It never reads the wall clock, but a changed rate would change its time-outs.
		ClockDrift: 1,
		Settings: []harness.Setting{
			{Name: "timeout", Default: bully.DefaultTimeout.String(), Summary: "how long a peer may stay silent before it counts as crashed"},
		},
		Bugs:      bully.Bugs,
		Configure: configure,
	}
	describe(&system, bully.Config{Timeout: bully.DefaultTimeout}, harness.Choice{})
	return system
}

func configure(system *harness.System, choice harness.Choice) error {
	timeout, err := time.ParseDuration(choice.Settings["timeout"])
	if err != nil || timeout <= 0 {
		return fmt.Errorf("timeout is %q; it must be a duration such as 400ms", choice.Settings["timeout"])
	}
	config := bully.Config{Timeout: timeout, Bug: choice.Bug}
	describe(system, config, choice)
	return config.Validate()
}

func describe(system *harness.System, config bully.Config, choice harness.Choice) {
	contract.Host(system, bully.Algorithm(config), choice)
	system.FailureTimeout, system.OpTimeout = config.Timeout, config.Timeout
	// A message that needs a new connection waits for five packets in turn.
	system.MaxDelay = config.MaxDelay() / 5
	system.Promises = history.Promises{
		Exclusive: true, Timed: true, Elects: history.ByHighestID,
		Recovery: config.Recovery(), MaxStall: config.MaxDelay(),
	}
}
