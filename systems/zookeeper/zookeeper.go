// Package zookeeper describes Apache ZooKeeper, unmodified, to the harness.
package zookeeper

import (
	"context"
	"time"

	"github.com/mutiny/mutiny/checkers/history"
	"github.com/mutiny/mutiny/harness"
	"github.com/mutiny/mutiny/harness/cluster"
	"github.com/mutiny/mutiny/nemesis"
	"github.com/mutiny/mutiny/workloads"
)

// System returns the description.
func System() harness.System {
	return harness.System{
		Name:    "zookeeper",
		Summary: "Apache ZooKeeper: writes are linearizable, and reads may be stale",
		// With no ClockDrift, only the wall clock moves. A JVM bears nothing more.
		Faults:        []nemesis.Kind{nemesis.Partition, nemesis.Crash, nemesis.Pause, nemesis.Clock},
		DefaultFaults: []nemesis.Kind{nemesis.Partition, nemesis.Crash, nemesis.Pause},
		// Clients get time to open their sessions, which a server that is cut off cannot give.
		FirstFaults: []nemesis.Window{
			{Kind: nemesis.Partition, Shape: nemesis.Isolate, Target: nemesis.Follower, Start: 2 * syncLimit, Length: 2 * syncLimit},
		},
		FailureTimeout: syncLimit,
		OpTimeout:      syncLimit,
		StartTimeout:   StartTimeout,
		// Recovery allows for three JVMs that start at once on a busy machine.
		Promises: history.Promises{Recovery: 30 * time.Second},
		Heavy:    true,
		Settings: []harness.Setting{
			{
				Name: "reads", Default: "ordered", Choices: []string{"ordered", "follower", "none"}, Safe: []string{"ordered", "none"},
				Summary: "ordered reads follow a write; follower reads take whatever their server has, with no sync",
			},
			ImageSetting,
		},
		Configure: configure,
	}
}

func configure(system *harness.System, choice harness.Choice) error {
	reads := choice.Settings["reads"]
	system.Connect = func(_ context.Context, node cluster.Endpoint) (cluster.Client, error) {
		return &client{node: node, ordered: reads == "ordered"}, nil
	}
	if reads == "none" {
		writes := workloads.Register(workloads.RegisterMix{Writes: 1, CAS: 1})
		system.OwnWorkloads = []workloads.Workload{writes}
	}
	servers, err := Servers(choice)
	servers.Observe = observe
	system.Roles = []cluster.Role{servers}
	return err
}
