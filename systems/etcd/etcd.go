// Package etcd describes an unmodified etcd, version 3.4 or later, to the harness.
package etcd

import (
	"errors"
	"fmt"
	"os/exec"
	"strings"
	"time"

	"github.com/mutiny/mutiny/checkers/history"
	"github.com/mutiny/mutiny/harness"
	"github.com/mutiny/mutiny/harness/cluster"
	"github.com/mutiny/mutiny/nemesis"
	"github.com/mutiny/mutiny/workloads"
)

const (
	clientPort = 2379
	peerPort   = 2380
	// Half of etcd's own defaults, so that a short run sees many elections.
	heartbeat       = 50 * time.Millisecond
	electionTimeout = 500 * time.Millisecond
)

// System returns the description.
func System() harness.System {
	system := harness.System{
		Name:             "etcd",
		Summary:          "the installed etcd: linearizable, unless asked for serializable reads or trusted as a lock",
		Workloads:        []string{"register", "set"},
		DefaultWorkloads: []string{"register", "set"},
		Faults: []nemesis.Kind{
			nemesis.Partition, nemesis.Crash, nemesis.Pause, nemesis.Clock,
			nemesis.Delay, nemesis.Loss, nemesis.Duplicate, nemesis.Power, nemesis.SlowDisk,
		},
		DefaultFaults: []nemesis.Kind{nemesis.Partition, nemesis.Crash, nemesis.Pause},
		// A new leader extends every lease, so it is a follower's clients that lose theirs soonest.
		FirstFaults: []nemesis.Window{
			{Kind: nemesis.Power, Target: nemesis.All, Start: time.Second, Length: electionTimeout},
			{Kind: nemesis.Partition, Shape: nemesis.Isolate, Target: nemesis.Follower, Start: time.Second, Length: leaseTTL + time.Second},
			{Kind: nemesis.Pause, Target: nemesis.Follower, Start: time.Second, Length: leaseTTL + time.Second},
			{Kind: nemesis.Clock, Shape: nemesis.Rate, Target: nemesis.All, Start: time.Second, Length: leaseTTL + time.Second},
			{Kind: nemesis.Crash, Target: nemesis.All, Start: time.Second, Length: electionTimeout},
		},
		Promises:       history.Promises{Elects: history.ByMajority, Recovery: 15 * time.Second},
		FailureTimeout: electionTimeout,
		ClockDrift:     3,
		Settings: []harness.Setting{
			{
				Name: "reads", Default: "linearizable", Choices: []string{"linearizable", "serializable"},
				Summary: "serializable reads of a register are answered by any member from its own copy",
			},
			{
				Name: "fsync", Default: "true", Choices: []string{"true", "false"},
				Summary: "false starts etcd with --unsafe-no-fsync",
			},
			{
				Name: "fencing", Default: "false", Choices: []string{"true", "false"},
				Summary: "holders in the lock workload write to a resource that checks their tokens",
			},
			{Name: "image", Summary: "a Docker image with etcd on its PATH, in place of the installed program"},
		},
		Configure: func(system *harness.System, choice harness.Choice) error {
			describe(system, choice.Settings)
			if _, err := exec.LookPath("etcd"); err != nil && choice.Settings["image"] == "" {
				return errors.New("etcd is not on the PATH: install it (Debian: apt install etcd-server), or name an image with --set image=NAME")
			}
			return nil
		},
	}
	describe(&system, nil)
	return system
}

func describe(system *harness.System, settings map[string]string) {
	system.Connect = connector(settings["reads"] == "serializable")
	system.OwnWorkloads = []workloads.Workload{locks(settings["fencing"] == "true")}
	system.Roles = []cluster.Role{{
		Name: "server", Image: settings["image"], Ports: []int{clientPort}, Ready: ready, Observe: observe, Contained: true,
		Command: func(self cluster.Member, all []cluster.Member) []string {
			if settings["fsync"] == "false" {
				return append(command(self, all), "--unsafe-no-fsync")
			}
			return command(self, all)
		},
	}}
}

func command(self cluster.Member, all []cluster.Member) []string {
	peers := make([]string, len(all))
	for i, member := range all {
		peers[i] = member.Name + "=" + url(member.IP, peerPort)
	}
	return []string{
		"etcd", "--name", self.Name, "--data-dir", self.Dir + "/etcd", "--initial-cluster", strings.Join(peers, ","),
		"--listen-peer-urls", url(self.IP, peerPort), "--initial-advertise-peer-urls", url(self.IP, peerPort),
		"--listen-client-urls", url("0.0.0.0", clientPort), "--advertise-client-urls", url(self.IP, clientPort),
		"--heartbeat-interval", fmt.Sprint(heartbeat.Milliseconds()), "--election-timeout", fmt.Sprint(electionTimeout.Milliseconds()),
		// The default from 3.5 on.
		"--pre-vote",
	}
}

func url(ip string, port int) string { return fmt.Sprintf("http://%s:%d", ip, port) }
