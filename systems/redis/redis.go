// Package redis describes unmodified Redis servers under Sentinel, version 7 or later, to the harness.
package redis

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
)

const (
	serverRole, sentinelRole = "server", "sentinel"
	serverPort, sentinelPort = 6379, 26379
	sentinels                = 3
	// group is the name under which sentinels know the servers.
	group = "mutiny"
	// downAfter leaves room for the second that a sentinel waits between pings, and before it dials again.
	downAfter = 1500 * time.Millisecond
)

// System returns the description.
func System() harness.System {
	return harness.System{
		Name:       "redis-sentinel",
		Summary:    "the installed Redis under Sentinel: it replicates after it answers, so a failover can lose writes",
		Roles:      roles(""),
		Connect:    connect,
		ClientRole: sentinelRole,
		Workloads:  []string{"set", "register"},
		// It promises nothing across a failover, so these are faults that cause none.
		Faults:   []nemesis.Kind{nemesis.Delay, nemesis.Duplicate},
		MaxDelay: downAfter / 20,
		// Long enough for sentinels to split their votes twice and still promote a replica.
		FirstFaults: []nemesis.Window{
			{Kind: nemesis.Partition, Shape: nemesis.Isolate, Target: nemesis.Leader, Start: 500 * time.Millisecond, Length: 13 * time.Second},
		},
		// A primary that the machine starves is replaced like one that is cut off.
		Promises:       history.Promises{Timed: true},
		FailureTimeout: downAfter,
		OpTimeout:      downAfter,
		Settings:       []harness.Setting{{Name: "image", Summary: "a Docker image with redis-server on its PATH, in place of the installed program"}},
		Configure: func(system *harness.System, choice harness.Choice) error {
			system.Roles = roles(choice.Settings["image"])
			if _, err := exec.LookPath("redis-server"); err != nil && choice.Settings["image"] == "" {
				return errors.New("redis-server is not on the PATH: install it (Debian: apt install redis-server), or name an image with --set image=NAME")
			}
			return nil
		},
	}
}

func roles(image string) []cluster.Role {
	// Both rewrite their file as their view changes, and read it again after a crash.
	command := func(flags ...string) func(cluster.Member, []cluster.Member) []string {
		return func(self cluster.Member, _ []cluster.Member) []string {
			return append([]string{"redis-server", self.ConfigDir + "/redis.conf"}, flags...)
		}
	}
	return []cluster.Role{
		{
			Name: serverRole, Image: image, Ports: []int{serverPort},
			Command: command(), Files: serverFiles, Ready: serverReady, Observe: observe, Contained: true,
		},
		{
			Name: sentinelRole, Count: sentinels, Image: image, Ports: []int{sentinelPort},
			Command: command("--sentinel"), Files: sentinelFiles, Ready: sentinelReady, Contained: true,
		},
	}
}

// serverFiles makes the first node the primary. Every write is synced, so that replication alone is to blame for a loss.
func serverFiles(self cluster.Member, all []cluster.Member) map[string]string {
	lines := []string{"protected-mode no", `save ""`, "appendonly yes", "appendfsync always", "repl-diskless-sync-delay 0"}
	if self.ID != all[0].ID {
		lines = append(lines, fmt.Sprintf("replicaof %s %d", all[0].IP, serverPort))
	}
	return configFile(lines)
}

// sentinelFiles lists every other node, which a sentinel would take up to ten seconds to discover.
func sentinelFiles(self cluster.Member, all []cluster.Member) map[string]string {
	lines := []string{
		"protected-mode no",
		fmt.Sprintf("sentinel myid %040d", self.ID),
		fmt.Sprintf("sentinel monitor %s %s %d %d", group, all[0].IP, serverPort, sentinels/2+1),
		fmt.Sprintf("sentinel down-after-milliseconds %s %d", group, downAfter.Milliseconds()),
		// A failover that is not won is tried again after twice this time.
		fmt.Sprintf("sentinel failover-timeout %s 2000", group),
	}
	for _, other := range all[1:] {
		if other.Role == serverRole {
			lines = append(lines, fmt.Sprintf("sentinel known-replica %s %s %d", group, other.IP, serverPort))
		} else if other.ID != self.ID {
			lines = append(lines, fmt.Sprintf("sentinel known-sentinel %s %s %d %040d", group, other.IP, sentinelPort, other.ID))
		}
	}
	return configFile(lines)
}

func configFile(lines []string) map[string]string {
	return map[string]string{"redis.conf": strings.Join(lines, "\n") + "\n"}
}
