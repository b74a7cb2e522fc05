package raft

import (
	"fmt"
	"strconv"
	"time"

	"github.com/mutiny/mutiny/harness"
	"github.com/mutiny/mutiny/nodes/raft"
)

// offeredSettings lists the settings of Raft. The small sizes among the safe ones
// bring paths that are rare in service within reach of a short run.
func offeredSettings() []harness.Setting {
	defaults := raft.DefaultConfig()
	reads := []string{string(raft.LeaderReads), string(raft.LeaseReads), string(raft.FollowerReads)}
	return []harness.Setting{
		{
			Name: "heartbeat", Default: defaults.Heartbeat.String(), Safe: []string{"30ms", "50ms", "100ms"}, Quick: []string{"15ms", "20ms"},
			Summary: "how often a leader speaks; followers wait 5 to 10 times as long",
		},
		{
			Name: "reads", Default: string(defaults.Reads), Choices: reads, Safe: reads,
			Summary: "who serves reads: the leader after asking a majority, the leader under a lease, or any follower",
		},
		{
			Name: "batch", Default: strconv.Itoa(defaults.Batch), Safe: []string{"1", "2", "8", "256"},
			Summary: "the most log entries in one message",
		},
		{
			Name: "snapshot-every", Default: strconv.Itoa(defaults.SnapshotEvery), Safe: []string{"5", "30", "200", "10000"},
			Summary: "how many entries a node applies between snapshots, at least",
		},
		{
			Name: "chunk", Default: strconv.Itoa(defaults.Chunk), Safe: []string{"256", "4096", "262144"},
			Summary: "the most bytes of a snapshot in one message",
		},
		{
			Name: "spare", Default: "1", Choices: []string{"0", "1"}, Safe: []string{"0", "1"},
			Summary: "how many more nodes the fault rolling must be able to lose while it restarts one",
		},
	}
}

// ParseConfig applies a choice among the settings and bugs of System to config.
func ParseConfig(config raft.Config, choice harness.Choice) (raft.Config, error) {
	config.Bug, config.Reads = choice.Bug, raft.ReadMode(choice.Settings["reads"])
	var err error
	if config.Heartbeat, err = time.ParseDuration(choice.Settings["heartbeat"]); err != nil || config.Heartbeat <= 0 {
		return config, fmt.Errorf("heartbeat is %q; it must be a duration such as 50ms", choice.Settings["heartbeat"])
	}
	for _, size := range []struct {
		name  string
		field *int
	}{{"batch", &config.Batch}, {"snapshot-every", &config.SnapshotEvery}, {"chunk", &config.Chunk}} {
		if *size.field, err = strconv.Atoi(choice.Settings[size.name]); err != nil || *size.field <= 0 {
			return config, fmt.Errorf("%s is %q; it must be a whole number above 0", size.name, choice.Settings[size.name])
		}
	}
	return config, config.Validate()
}
