package nemesis

import (
	"fmt"
	"slices"
)

// The shapes of a partition.
const (
	// Isolate cuts the target off from the rest.
	Isolate Shape = "isolate"
	// Flap isolates the target in every other period.
	Flap Shape = "flap"
	// Inbound drops only what the target is sent, and Outbound only what it sends.
	Inbound  Shape = "inbound"
	Outbound Shape = "outbound"
	// Partial cuts the target off from some of the rest.
	Partial Shape = "partial"
	// Bridge splits the rest in two halves that both still reach the target.
	Bridge Shape = "bridge"
	// Ring leaves every node in reach of a majority, and no two of the same one.
	Ring Shape = "ring"
)

var partition = Definition{
	Kind:    Partition,
	Summary: "drop packets between nodes: one node, the leader, a minority, a bridge, a ring, one way, or flapping",
	weight:  5,
	shapes:  []Shape{Isolate, Flap, Inbound, Outbound, Partial, Bridge, Ring},
	draw: func(d *drawer, w *Window) {
		w.Shape = oneOf(d, Isolate, Isolate, Isolate, Isolate, Isolate, Flap, Inbound, Outbound, Partial, Bridge, Ring)
		switch {
		case w.Shape == Ring && d.Nodes >= minRing:
			w.Target = All
		case w.Shape == Bridge && d.Nodes >= 3:
			w.Target = d.target(One, Leader)
		case w.Shape == Ring || w.Shape == Bridge:
			w.Shape = Isolate
			fallthrough
		default:
			w.Target = d.target(One, Leader, Leader, Leader, Minority, LeaderSide)
		}
		if slices.Contains(d.Callers, w.Role) && d.rand.IntN(2) == 0 {
			// Callers form no quorum, so any number of them may be hit.
			w.Shape, w.Target = oneOf(d, Inbound, Inbound, Inbound, Outbound), oneOf(d, Minority, Majority, All)
		}
		if w.Shape == Flap {
			w.Period = max(d.scaled(0.2, 1.5), 20*minPeriod)
		}
	},
	aim:    partitionLinks,
	impose: onLinks(func(_ Window, link *LinkState) { link.Cut = true }),
	describe: func(f *Fault, whom string) string {
		switch f.Window.Shape {
		case Flap:
			return fmt.Sprintf("cut %s off and on every %s", whom, brief(f.Window.Period))
		case Inbound:
			return "drop all that is sent to " + whom
		case Outbound:
			return "drop all that is sent by " + whom
		case Partial:
			return "cut " + whom + " off from some of the rest"
		case Bridge:
			return "split the cluster in two, bridged by " + whom
		case Ring:
			return "cut the cluster into a ring of majorities"
		}
		return "cut " + whom + " off from the rest"
	},
}

// minRing is the smallest cluster in which a ring leaves some link cut.
const minRing = 4

func partitionLinks(w Window, pick selection) [][2]int {
	switch w.Shape {
	case Inbound:
		return oneWay(pick.rest, pick.hit)
	case Outbound:
		return oneWay(pick.hit, pick.rest)
	case Partial:
		if len(pick.rest) > 1 {
			return bothWays(pick.hit, pick.rest[:1+pick.rand.IntN(len(pick.rest)-1)])
		}
	case Bridge:
		half := len(pick.rest) / 2
		return bothWays(pick.rest[:half], pick.rest[half:])
	case Ring:
		return ringOfMajorities(slices.Concat(pick.hit, pick.rest))
	}
	return bothWays(pick.hit, pick.rest)
}

func oneWay(senders, receivers []int) [][2]int {
	var links [][2]int
	for _, from := range senders {
		for _, to := range receivers {
			links = append(links, [2]int{from, to})
		}
	}
	return links
}

func bothWays(some, others []int) [][2]int {
	return append(oneWay(some, others), oneWay(others, some)...)
}

// ringOfMajorities keeps just enough neighbours on each side of a node to make a majority.
func ringOfMajorities(ring []int) [][2]int {
	n := len(ring)
	reach := (n/2 + 1) / 2
	var links [][2]int
	for i, from := range ring {
		for step := reach + 1; step < n-reach; step++ {
			links = append(links, [2]int{from, ring[(i+step)%n]})
		}
	}
	return links
}
