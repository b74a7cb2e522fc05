package live_test

import (
	"testing"

	"github.com/mutiny/mutiny/harness/cluster"
	"github.com/mutiny/mutiny/harness/docker"
	"github.com/mutiny/mutiny/nemesis"
	"github.com/mutiny/mutiny/nodes"
)

func inYard(t *testing.T) runtime {
	onDocker.require(t)
	yard := new(docker.Yard)
	t.Cleanup(func() {
		if err := yard.Close(); err != nil {
			t.Error(err)
		}
	})
	return runtime{start: yard.Start}
}

func TestAKeptContainerShowsNothingOfTheRunBefore(t *testing.T) {
	yard, role := inYard(t), specimenRole("specimen")
	role.Contained = true
	role.Env = func(cluster.Member, []cluster.Member) map[string]string { return map[string]string{"RUN": "first"} }
	first := yard.rig(t, specOf(role, 2, nemesis.Partition, nemesis.Power))
	// This file breaks the role's promise, and so tells a kept container from a new one.
	equal(t, "marking the container", first.ask(1, "touch", "/mark"), "<nil>")
	first.ask(1, "fork")
	first.apply(func(s nemesis.State) { s.Link(1, 2).Cut = true })
	first.log(1)

	role.Env = nil
	second := yard.rig(t, specOf(role, 3))
	equal(t, "the mark", second.ask(1, "exists", "/mark"), "true")
	equal(t, "lives in the data folder", second.number(1, "lives"), 1)
	equal(t, "processes", second.number(1, "processes"), 2)
	equal(t, "the variable", second.ask(1, "env", "RUN"), "")
	equal(t, "packets over the link that was cut", second.delivered(1, 2, 10), 10)
	equal(t, "packets to the new node", second.delivered(1, 3, 10), 10)
	second.log(1)

	role.Contained = false
	equal(t, "the mark, of a role that is not contained", yard.rig(t, specOf(role, 1)).ask(1, "exists", "/mark"), "false")
}

func TestALoggedTextIsAMoment(t *testing.T) {
	onLocal.require(t)
	role := specimenRole("specimen")
	role.Moments = map[nodes.Moment]string{"boot": "listening"}
	r := onLocal.rig(t, specOf(role, 2))
	r.apply(func(s nemesis.State) { s.Node(2).Down = true })
	r.apply(nil)
	for _, node := range []int{1, 2, 2} {
		equal(t, "the moment", r.await(cluster.Happened, func(e cluster.Event) bool { return e.Node == node }).Moment, "boot")
	}
}
