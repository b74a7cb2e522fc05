// Package live is the part of a running cluster that the docker and local
// runtimes share: clients on goroutines, orders to agents, status and logs.
package live

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"net"
	"slices"

	"github.com/mutiny/mutiny/harness/agent"
	"github.com/mutiny/mutiny/harness/cluster"
)

// Site is what a runtime has built: an agent for each node, waiting for orders.
type Site struct {
	Hosts []Host
	// Token is the secret that the agents were given.
	Token string
	// Remove takes the site down. It is called once.
	Remove func() error
	// Keep, if set, is called in place of Remove when the run has ended in good
	// order. Its agents then wait for the next, with empty folders.
	Keep func()
}

// Host is the container or namespace of one node.
type Host struct {
	IP string
	// Home is the agent's folder, as the node sees it.
	Home string
	// Env is added to the node's environment before its role's own.
	Env []string
	// Program, if set, is the path that takes the place of the command's first word.
	Program string
	// User is who runs the node, if not root.
	User string
	// Addr and Dial lead to the agent's port and the role's ports.
	Addr func(port int) string
	Dial func(ctx context.Context, port int) (net.Conn, error)
}

// Validate refuses a spec that no runtime could start.
func Validate(spec cluster.Spec) error {
	if len(spec.Nodes) < 1 || len(spec.Nodes) > cluster.MaxNodes {
		return fmt.Errorf("a live cluster has 1 to %d nodes, not %d", cluster.MaxNodes, len(spec.Nodes))
	}
	if spec.Connect == nil {
		return errors.New("the system has no client")
	}
	for i, node := range spec.Nodes {
		role := node.Role
		switch {
		case role == nil || role.Command == nil || Program(spec, i) == "":
			return fmt.Errorf("%s has no command", node.Name)
		case role.Image != "" && role.Dockerfile != "":
			return fmt.Errorf("%s has both an image and a Dockerfile", node.Name)
		case slices.Contains(slices.Collect(maps.Values(role.Moments)), ""):
			return fmt.Errorf("%s has a moment with no text to look for in its log", node.Name)
		case slices.ContainsFunc(role.Ports, func(port int) bool { return port < 1 || port > 65535 || port == agent.Port }):
			return fmt.Errorf("%s has ports %v; each must be from 1 to 65535, and %d is the agent's", node.Name, role.Ports, agent.Port)
		}
	}
	return nil
}

// Program returns the first word of a node's command, which must be known before the node has an address.
func Program(spec cluster.Spec, index int) string {
	standIns := make([]Host, len(spec.Nodes))
	for i := range standIns {
		standIns[i] = Host{IP: fmt.Sprintf("192.0.2.%d", i+1), Home: StandInHome}
	}
	all := members(spec, standIns)
	if command := spec.Nodes[index].Role.Command(all[index], all); len(command) > 0 {
		return command[0]
	}
	return ""
}

// StandInHome begins a result of Program that is one of the role's own Files.
const StandInHome = "/mutiny/node"

func members(spec cluster.Spec, hosts []Host) []cluster.Member {
	all := make([]cluster.Member, len(spec.Nodes))
	for i, node := range spec.Nodes {
		all[i] = cluster.Member{
			ID: i + 1, Name: node.Name, IP: hosts[i].IP,
			Dir: agent.DataDir(hosts[i].Home), ConfigDir: agent.ConfigDir(hosts[i].Home),
		}
		if node.Role != nil {
			all[i].Role = node.Role.Name
		}
	}
	return all
}

func endpoints(spec cluster.Spec, hosts []Host) []cluster.Endpoint {
	all := make([]cluster.Endpoint, len(hosts))
	for i, member := range members(spec, hosts) {
		all[i] = cluster.Endpoint{Member: member, Addr: hosts[i].Addr, Dial: hosts[i].Dial, All: all}
	}
	return all
}
