package contract

import (
	"fmt"
	"maps"
	"slices"
	"strconv"

	"github.com/mutiny/mutiny/harness"
	"github.com/mutiny/mutiny/harness/cluster"
	"github.com/mutiny/mutiny/nodes"
	"github.com/mutiny/mutiny/nodes/host"
	"github.com/mutiny/mutiny/nodes/host/wire"
)

const hostedPort = 7000

// Host makes a built-in system run algorithm: directly in the simulator, and
// elsewhere as `mutiny node`, which arrives at the same one from the same choice.
// The system must have its procedures already.
func Host(system *harness.System, algorithm nodes.Algorithm, choice harness.Choice) {
	name := system.Name
	service := Service{Port: hostedPort, Pipeline: true, Sessions: algorithm.Sessions}
	system.Algorithm, system.Connect = &algorithm, service.Connect
	reported := slices.Clone(algorithm.Moments)
	for _, procedure := range system.Procedures {
		reported = append(reported, procedure.Moments...)
	}
	moments := map[nodes.Moment]string{}
	for _, moment := range reported {
		moments[moment] = host.MomentText(moment)
	}
	system.Roles = []cluster.Role{{
		Name: "node", Ports: []int{hostedPort}, Ready: service.Ready, Observe: service.Observe, Contained: true, Moments: moments,
		Command: func(self cluster.Member, all []cluster.Member) []string {
			peers := wire.Addresses{}
			for _, member := range all {
				peers[member.ID] = fmt.Sprintf("%s:%d", member.IP, hostedPort)
			}
			command := []string{
				cluster.Self, "node", name, "--id", strconv.Itoa(self.ID), "--peers", peers.String(),
				// Every interface here is the node's own, inside its container or namespace.
				"--listen", fmt.Sprintf("0.0.0.0:%d", hostedPort), "--dir", self.Dir, "--log-times=false",
			}
			for _, setting := range slices.Sorted(maps.Keys(choice.Settings)) {
				command = append(command, "--set", setting+"="+choice.Settings[setting])
			}
			if choice.Bug != "" {
				command = append(command, "--bug", choice.Bug)
			}
			return command
		},
	}}
}
