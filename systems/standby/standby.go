// Package standby describes the built-in election on ZooKeeper to the harness:
// gRPC contenders, and a real ensemble beside them.
package standby

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/mutiny/mutiny/checkers/history"
	"github.com/mutiny/mutiny/harness"
	"github.com/mutiny/mutiny/harness/cluster"
	"github.com/mutiny/mutiny/nemesis"
	"github.com/mutiny/mutiny/nodes"
	"github.com/mutiny/mutiny/nodes/standby"
	"github.com/mutiny/mutiny/systems/contract"
	"github.com/mutiny/mutiny/systems/zookeeper"
	"github.com/mutiny/mutiny/workloads"
)

const (
	ensembleSize  = 3
	contenderRole = "contender"
)

// victims spare the ensemble most of the time, since no one leads while it has no quorum.
var victims = []string{contenderRole, contenderRole, contenderRole, zookeeper.Role}

var service = contract.Service{Port: 7000}

// System returns the description.
func System() harness.System {
	return harness.System{
		Name:             "standby",
		Summary:          "election on a real ZooKeeper ensemble: the first in a queue of ephemeral znodes leads, alone",
		Nodes:            5,
		Workloads:        []string{"leader"},
		DefaultWorkloads: []string{"leader"},
		OwnWorkloads:     []workloads.Workload{fence},
		FaultRoles:       map[nemesis.Kind][]string{nemesis.Partition: victims, nemesis.Crash: victims, nemesis.Pause: victims},
		CallerRoles:      []string{contenderRole},
		OpTimeout:        time.Second,
		StartTimeout:     zookeeper.StartTimeout,
		Heavy:            true,
		Settings:         slices.Concat(contenderSettings, []harness.Setting{fencing, zookeeper.ImageSetting}),
		Bugs:             standby.Bugs,
		Configure:        configure,
	}
}

func configure(system *harness.System, choice harness.Choice) error {
	config, err := parse(choice)
	if err != nil {
		return err
	}
	session := config.Election.SessionTimeout
	// A contender gives up on a server after a quarter of the session time-out, and loses its place after all of it.
	system.FailureTimeout = session / 4
	system.Connect = connector(choice.Settings[fencing.Name] == "true")
	system.FirstFaults = []nemesis.Window{
		{Kind: nemesis.Partition, Shape: nemesis.Isolate, Target: nemesis.Leader, Start: session / 2, Length: 2 * session},
	}
	system.Promises = history.Promises{
		Exclusive: true, Numbered: true, Fenced: true,
		Recovery: 6*time.Second + 2*session,
	}
	servers, err := zookeeper.Servers(choice)
	servers.Count = ensembleSize
	system.Roles = []cluster.Role{contenders(choice), servers}
	return err
}

func contenders(choice harness.Choice) cluster.Role {
	return cluster.Role{
		Name: contenderRole, Ports: []int{service.Port}, Ready: ready, Observe: service.Observe, Contained: true,
		Command: func(self cluster.Member, all []cluster.Member) []string {
			command := []string{
				cluster.Self, "node", "standby", "--id", strconv.Itoa(self.ID), "--log-times=false",
				"--peers", fmt.Sprintf("%d=0.0.0.0:%d", self.ID, service.Port),
				"--zookeeper", strings.Join(zookeeper.Addresses(all), ","), "--bug", choice.Bug,
			}
			for _, setting := range contenderSettings {
				command = append(command, "--set", setting.Name+"="+choice.Settings[setting.Name])
			}
			return command
		},
	}
}

// ready has the first contender stand for all in waiting for a leader, at which faults can then be aimed.
func ready(ctx context.Context, node cluster.Endpoint) error {
	if err := service.Ready(ctx, node); err != nil || node.ID > 1 {
		return err
	}
	var contenders []cluster.Client
	for _, peer := range node.All {
		if peer.Role != contenderRole {
			continue
		}
		contender, err := service.Connect(ctx, peer)
		if err != nil {
			return err
		}
		defer func() { _ = closeClient(contender) }()
		contenders = append(contenders, contender)
	}
	for ; ctx.Err() == nil; time.Sleep(100 * time.Millisecond) {
		for _, contender := range contenders {
			if _, err := contender.Do(cluster.WithRouting(ctx, nodes.Pinned), history.Input{F: history.Lead}); err == nil {
				return nil
			}
		}
	}
	return errors.New("no contender leads")
}
