package agent

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"github.com/mutiny/mutiny/harness/agent/internal/network"
	"github.com/mutiny/mutiny/nemesis"
	"github.com/mutiny/mutiny/proto/agentpb"
)

// node is one node with all the means of breaking it.
type node struct {
	name, home string
	// again says that another run may follow in the same place.
	again   bool
	program *program
	log     *nodeLog
	report  func(*agentpb.Report)
	links   *network.Links
	disk    *nodeDisk
	// clock is nil unless the run has clock faults.
	clock *nodeClock

	// process is nil while the node is down. A node that died by itself keeps its own.
	process *process
	paused  bool
}

func newNode(setup *agentpb.Setup, report func(*agentpb.Report)) (*node, error) {
	uses := func(kind nemesis.Kind) bool { return slices.Contains(setup.Faults, string(kind)) }
	n := &node{name: setup.Peers[setup.Index].Name, home: setup.Home, again: setup.Again, report: report}
	n.log = newNodeLog(func(lines []byte) { report(&agentpb.Report{What: &agentpb.Report_Log{Log: lines}}) })
	var err error
	if n.program, err = install(setup); err != nil {
		return nil, err
	}
	if n.links, err = network.Open(setup.Peers, int(setup.Index), Port, uses); err != nil {
		return nil, err
	}
	mounted := uses(nemesis.Power) || uses(nemesis.SlowDisk)
	if n.disk, err = newNodeDisk(setup.Home, n.log, mounted); err != nil {
		return nil, err
	}
	if mounted && !builtIn(setup.Command) {
		n.program.hooks.Sync = n.disk.syncAll
	}
	if uses(nemesis.Clock) {
		if n.clock, err = newNodeClock(setup.Home, n.program, builtIn(setup.Command)); err != nil {
			return nil, err
		}
	}
	return n, nil
}

// apply carries out an order. It returns what the probes missed, or an error if the agent itself failed.
func (n *node) apply(ctx context.Context, order *agentpb.Order) ([]*agentpb.Failure, error) {
	var failures []*agentpb.Failure
	probed := func(kind nemesis.Kind, miss error) {
		if miss != nil {
			failures = append(failures, &agentpb.Failure{Kind: string(kind), Text: fmt.Sprintf("%s %v", n.name, miss)})
		}
	}

	// Everything is set before the slower probes run, so that short faults stay short.
	if order.Down && n.process != nil {
		probed(nemesis.Crash, n.process.kill(n.disk.halt))
		n.process, n.paused = nil, false
		n.log.note("killed")
	}
	if err := n.links.Set(order.Links); err != nil {
		return nil, err
	}
	if err := n.disk.apply(order, probed); err != nil {
		return nil, err
	}
	skewed := n.clock != nil && n.clock.set(order)
	if !order.Down && n.process == nil {
		skewed = n.clock != nil && n.clock.restart() || skewed
		if err := n.start(); err != nil {
			return nil, err
		}
	}
	if n.process != nil && order.Paused != n.paused {
		n.paused = order.Paused
		if n.paused {
			probed(nemesis.Pause, n.process.pause())
			n.log.note("paused")
		} else {
			n.log.note("resumed")
			probed(nemesis.Pause, n.process.resume())
		}
	}

	if skewed {
		probed(nemesis.Clock, n.clock.probe(n.paused))
	}
	missed, err := n.links.Probe(ctx)
	return append(failures, missed...), err
}

func (n *node) start() (err error) {
	if err := n.disk.resume(); err != nil {
		return err
	}
	n.log.note("started")
	n.process, err = startProcess(n.program, n.log, func(how string, lastLines []byte) {
		n.log.note("%s", how)
		n.report(&agentpb.Report{What: &agentpb.Report_Died{Died: fmt.Appendf(nil, "%s\n%s", how, lastLines)}})
	})
	return err
}

func (n *node) close() error {
	if n.process == nil {
		return nil
	}
	return n.process.kill(n.disk.halt)
}

// clear removes all that would outlast the agent's own process, once the node is closed.
func (n *node) clear() error {
	if err := errors.Join(n.links.RemoveRules(), n.disk.unmount()); err != nil {
		return err
	}
	entries, err := os.ReadDir(n.home)
	for _, entry := range entries {
		err = errors.Join(err, os.RemoveAll(filepath.Join(n.home, entry.Name())))
	}
	return err
}
