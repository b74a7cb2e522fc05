// Package multiraft describes the built-in store of many Raft groups to the harness.
package multiraft

import (
	"fmt"
	"strconv"

	"github.com/mutiny/mutiny/harness"
	"github.com/mutiny/mutiny/nodes/multiraft"
	"github.com/mutiny/mutiny/nodes/raft"
	single "github.com/mutiny/mutiny/systems/raft"
)

const defaultGroups = 8

// System returns the description.
func System() harness.System {
	system := single.System()
	system.Name, system.Summary = "multiraft", "the Raft store, sharded by range over many groups that sleep when idle"
	system.Settings = append(system.Settings, harness.Setting{
		Name: "groups", Default: strconv.Itoa(defaultGroups), Safe: []string{"1", "2", "8", "24"}, Summary: "how many Raft groups share the keys",
	})
	system.Bugs, system.Configure = raft.HibernationBugs, configure
	describe(&system, raft.DefaultConfig(), defaultGroups, harness.Choice{})
	return system
}

func configure(system *harness.System, choice harness.Choice) error {
	groups, err := strconv.Atoi(choice.Settings["groups"])
	if err != nil || groups < 1 || groups > multiraft.MaxGroups {
		return fmt.Errorf("groups is %q; it must be a number from 1 to %d", choice.Settings["groups"], multiraft.MaxGroups)
	}
	config, err := single.ParseConfig(raft.DefaultConfig(), choice)
	describe(system, config, groups, choice)
	return err
}

func describe(system *harness.System, config raft.Config, groups int, choice harness.Choice) {
	ranges := multiraft.Split(groups)
	single.Describe(system, multiraft.Algorithm(config, ranges), config, choice, ranges)
	// A sleeping group goes on naming a dead leader, so each is judged by what it answers.
	system.Promises.Elects, system.Promises.Stable, system.Promises.Ranges = "", false, ranges
	system.OwnWorkloads = spreadWorkloads(system.Workloads, ranges)
}
