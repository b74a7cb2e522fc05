package main

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/mutiny/mutiny/checkers/history"
	"github.com/mutiny/mutiny/nodes"
	"github.com/mutiny/mutiny/nodes/host/client"
	"github.com/mutiny/mutiny/nodes/multiraft"
	"github.com/mutiny/mutiny/nodes/raft"
	"github.com/mutiny/mutiny/proto/nodepb"
	"github.com/mutiny/mutiny/systems/raft/operate"
)

// rollingPatience is how many times --timeout a rolling update waits for a cluster to be healthy.
const rollingPatience = 10

var operatorVerbs = []ctlVerb{
	{"members", "Show the leader and the voters", 0, 0, (*ctl).members},
	{"reconfigure ID,ID,...", "Make these nodes the voters, by joint consensus", 1, 1, (*ctl).reconfigure},
	{"transfer [ID]", "Hand leadership to a node, by default the fittest", 0, 1, (*ctl).transfer},
	{"rolling", "Drain and restart each node in turn, from its program's file", 0, 0, (*ctl).rolling},
}

// access lets package operate work through ctl's connections.
type access struct {
	*ctl
	began time.Time
}

func (a access) Now() time.Duration    { return time.Since(a.began) }
func (a access) Sleep(d time.Duration) { time.Sleep(d) }
func (a access) Ending() bool          { return a.cmd.Context().Err() != nil }

func (a access) Call(node int, input history.Input) history.Completion {
	// After Ctrl-C, a drain must still be called off.
	ctx, cancel := context.WithTimeout(context.WithoutCancel(a.cmd.Context()), a.timeout)
	defer cancel()
	result, err := a.client.Do(ctx, a.place(node), nodes.Pinned, input)
	if err != nil {
		return history.Completion{Error: err.Error()}
	}
	return history.Completion{Outcome: history.OK, Result: result}
}

func (c *ctl) place(node int) int {
	return slices.IndexFunc(c.conns, func(conn *client.Conn) bool { return conn.ID == node })
}

// cluster asks any node how many groups there are.
func (c *ctl) cluster() (*operate.Cluster, error) {
	result, err := c.do(history.Input{F: raft.Members})
	if err != nil {
		return nil, err
	}
	report, err := raft.ParseReport(result)
	if err != nil || report.Groups < 1 || report.Groups > multiraft.MaxGroups {
		return nil, fmt.Errorf("the answer %s is not that of a Raft node", result.Brief())
	}
	cluster := &operate.Cluster{Access: access{c, time.Now()}, Groups: multiraft.Split(report.Groups), Pause: electionPause}
	for _, conn := range c.conns {
		cluster.Nodes = append(cluster.Nodes, conn.ID)
	}
	return cluster, nil
}

// eachGroup prints what do says of the group of --key, or else of every group, up to the first error.
func (c *ctl) eachGroup(do func(cluster *operate.Cluster, group string) (string, error)) error {
	cluster, err := c.cluster()
	if err != nil {
		return err
	}
	if c.key != "" {
		cluster.Groups = []string{c.key}
	}
	for _, group := range cluster.Groups {
		label := ""
		if len(cluster.Groups) > 1 {
			label = fmt.Sprintf("keys from %q: ", group)
		}
		line, err := do(cluster, group)
		if err != nil {
			return fmt.Errorf("%s%w", label, err)
		}
		c.say("%s%s", label, line)
	}
	return nil
}

func (c *ctl) members([]string) error {
	return c.eachGroup(func(cluster *operate.Cluster, group string) (string, error) {
		report, err := cluster.AwaitLeader(group, c.timeout)
		if err != nil {
			return "", notDone(err)
		}
		line := fmt.Sprintf("n%d leads term %d; voters %s", report.Node, report.Term, operate.Names(report.Voters))
		if len(report.Outgoing) > 0 {
			line += "; joint with " + operate.Names(report.Outgoing)
		}
		if len(report.Learners) > 0 {
			line += "; learners " + operate.Names(report.Learners)
		}
		return line, nil
	})
}

func parseID(text string) (int, error) {
	id, err := strconv.Atoi(strings.TrimPrefix(strings.TrimSpace(text), "n"))
	if err != nil {
		return 0, fmt.Errorf("%q is not a node's id", text)
	}
	return id, nil
}

func (c *ctl) reconfigure(args []string) error {
	var voters []int
	for _, field := range strings.FieldsFunc(args[0], func(r rune) bool { return r == ',' }) {
		id, err := parseID(field)
		if err != nil {
			return err
		}
		voters = append(voters, id)
	}
	return c.eachGroup(func(_ *operate.Cluster, group string) (string, error) {
		_, err := c.do(operate.Reconfigure(group, voters))
		return "the voters are " + operate.Names(voters), err
	})
}

func (c *ctl) transfer(args []string) error {
	target := history.Null
	if len(args) > 0 {
		id, err := parseID(args[0])
		if err != nil {
			return err
		}
		target = history.Int(int64(id))
	}
	return c.eachGroup(func(_ *operate.Cluster, group string) (string, error) {
		leader, err := c.do(history.Input{F: raft.Transfer, Key: group, Value: target})
		return fmt.Sprintf("n%v leads", leader), err
	})
}

func (c *ctl) rolling([]string) error {
	if c.node != 0 || c.key != "" {
		return errors.New("a rolling update concerns every node and group, so it takes neither --node nor --key")
	}
	cluster, err := c.cluster()
	if err != nil {
		return err
	}
	var begun []int
	restarted, err := cluster.Roll(operate.Rolling{Spare: c.spare, Patience: rollingPatience * c.timeout, Restart: func(node int) error {
		c.say("n%d is drained; restarting it", node)
		begun = append(begun, node)
		ctx, cancel := c.context()
		defer cancel()
		_, err := nodepb.NewAdminClient(c.conns[c.place(node)]).Restart(ctx, &nodepb.RestartRequest{})
		return err
	}})
	if err != nil && len(begun) > 0 {
		return &client.Error{Code: nodes.Uncertain, Reason: fmt.Sprintf("it told %s to restart, but %v", operate.Names(begun), err)}
	} else if err != nil {
		return notDone(err)
	}
	c.say("restarted %s; the cluster is healthy", operate.Names(restarted))
	return nil
}

func notDone(err error) error { return &client.Error{Code: nodes.Refused, Reason: err.Error()} }
