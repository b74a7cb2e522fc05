package nemesis

import (
	"math/rand/v2"
	"slices"
	"time"
)

// Vary makes a plan for a hunt. Where Draw has one even style, each of these
// plans has its own: a few kinds and patterns, at a pace and a scale drawn for
// it. A rare interleaving is far likelier in a run that does little else.
func Vary(profile Profile, random *rand.Rand) Plan {
	plan := Plan{}
	if len(profile.Kinds) == 0 {
		return plan
	}
	d := &drawer{Profile: profile, rand: random}
	d.stretch = oneOf(d, 0.6, 0.75, 1)
	patterns, needed, calm := d.style()
	if d.Optional && !d.Mixed {
		d.Kinds = d.someKinds(needed)
	}
	for _, kind := range d.Kinds {
		d.urn = append(d.urn, slices.Repeat([]Kind{kind}, kind.weight()*oneOf(d, 1, 1, 2, 6))...)
	}
	d.moments = append([]string{oneOf(d, d.Moments...), oneOf(d, d.Moments...)}, d.Moments[d.rand.IntN(len(d.Moments)):]...)

	// A quiet end lets clients see what the last faults did.
	d.Duration -= min(d.Timeout, d.Duration/5)
	start := min(d.scaled(0.3, 1.5), d.Duration/5)
	if first, ok := d.first(); ok && (d.rand.IntN(3) == 0 || d.Mixed) {
		plan = Plan{first}
		start += plan.end()
	}
	if !calm && d.rand.IntN(4) > 0 {
		plan = append(plan, d.weather(start)...)
	}
	for at := start; at < d.Duration; {
		burst := oneOf(d, patterns...)(at)
		plan = append(plan, burst...)
		at = burst.end() + d.scaled(0.2, 2)
	}
	plan = d.finish(plan)
	for i, w := range plan {
		plan[i].Length = min(w.Length, d.Duration-w.Start)
	}
	return plan
}

// pattern draws a few windows that begin at or soon after start.
type pattern func(start time.Duration) Plan

// style chooses a run's patterns, and the kinds that they cannot do without.
// A calm run has no weather, under which a system would owe no progress.
func (d *drawer) style() (patterns []pattern, needed []Kind, calm bool) {
	steady := slices.DeleteFunc(slices.Clone(d.Kinds), func(k Kind) bool { return k != Crash && k != Partition })
	provoking := slices.DeleteFunc(slices.Clone(d.Kinds), func(k Kind) bool { return len(d.Provoked[k]) == 0 })
	switch style := d.rand.IntN(5); {
	case d.Mixed:
	case style == 0 && len(steady) > 0 && d.siegeLength()+2*d.Timeout < d.Duration:
		return []pattern{func(start time.Duration) Plan { return d.siege(start, steady) }}, steady, true
	case style == 1 && len(provoking) > 0:
		kind := oneOf(d, provoking...)
		return []pattern{func(start time.Duration) Plan { return d.interrupt(start, kind) }}, append(steady, kind), false
	}
	choices := []pattern{d.storm, d.barrage, d.ambush, d.chase}
	if slices.Contains(d.Kinds, Partition) && (d.rand.IntN(2) == 0 || d.Mixed) {
		choices, needed = append(choices, d.coup, d.coup), []Kind{Partition}
		if len(d.Callers) > 0 {
			choices = append(choices, slices.Repeat([]pattern{d.lostReplies}, len(choices))...)
		}
	}
	if d.Mixed {
		return choices, needed, false
	}
	for range oneOf(d, 1, 1, 2, 3) {
		patterns = append(patterns, oneOf(d, choices...))
	}
	return patterns, needed, false
}

// someKinds draws the kinds of one run besides those given: mostly a few, each by its weight.
func (d *drawer) someKinds(kinds []Kind) []Kind {
	var urn []Kind
	for _, kind := range d.Kinds {
		if !slices.Contains(kinds, kind) {
			urn = append(urn, slices.Repeat([]Kind{kind}, kind.weight())...)
		}
	}
	for count := oneOf(d, 2, 3, 4, 6, len(d.Kinds)); len(kinds) < count && len(urn) > 0; {
		kind := oneOf(d, urn...)
		kinds, urn = append(kinds, kind), slices.DeleteFunc(urn, func(k Kind) bool { return k == kind })
	}
	return kinds
}

// weather draws faults that last the whole run, mild enough for the system to work under.
func (d *drawer) weather(start time.Duration) Plan {
	var plan Plan
	for _, kind := range d.Kinds {
		if kind != Delay && kind != Loss && kind != Duplicate && kind != SlowDisk && kind != Clock || d.rand.IntN(2) > 0 {
			continue
		}
		w := d.window(kind, start)
		if w.Length = d.Duration; kind == Delay || kind == SlowDisk {
			w.Amount = min(w.Amount, d.scaled(0.02, 0.4).Seconds())
		} else if kind == Loss {
			w.Amount /= 3
		}
		plan = append(plan, w)
	}
	return plan
}

// coup cuts the leader off for about as long as it takes to elect another.
func (d *drawer) coup(start time.Duration) Plan { return Plan{d.cutLeader(start, 1.2, 3)} }

// lostReplies lets callers' requests take effect unanswered, for about as long as they wait before they ask again.
func (d *drawer) lostReplies(start time.Duration) Plan {
	w := d.window(Partition, start)
	w.Role, w.Shape, w.Period, w.Target, w.Length = oneOf(d, d.Callers...), Inbound, 0, oneOf(d, Majority, All), d.scaled(1, 3)
	return Plan{w}
}

// barrage is many short windows, close together.
func (d *drawer) barrage(start time.Duration) Plan {
	plan := make(Plan, 3+d.rand.IntN(8))
	pace := d.logUniform(0.2, 1.5)
	for i := range plan {
		plan[i] = d.window(oneOf(d, d.urn...), start)
		plan[i].Length = d.scaled(0.1*pace, 4*pace)
		start += d.scaled(0.05*pace, 2*pace)
	}
	return plan
}

// ambush stirs the cluster with one window, and aims others at what the nodes do next.
func (d *drawer) ambush(start time.Duration) Plan {
	plan := Plan{d.window(oneOf(d, d.urn...), start)}
	for range 1 + d.rand.IntN(4) {
		start += d.scaled(0.01, 1.5)
		plan = append(plan, d.aimed(oneOf(d, d.urn...), start, oneOf(d, d.moments...)))
	}
	return plan
}

// chase hits one node after another as each reaches the same moment, so that none finishes what it began.
func (d *drawer) chase(start time.Duration) Plan {
	first := d.window(oneOf(d, d.urn...), start)
	if first.Kind.BuiltIn() && first.Target != All && first.Kind != Corrupt {
		first.Target = d.target(Leader, LeaderSide)
	}
	plan := Plan{first}
	next := d.aimed(oneOf(d, d.urn...), start, oneOf(d, d.moments...))
	for i := range 2 + d.rand.IntN(5) {
		if d.rand.IntN(3) == 0 {
			next = d.aimed(oneOf(d, d.urn...), start, next.After)
		}
		next.Start, next.Pick = start+time.Duration(i)*next.Length/2, d.rand.Uint32()
		plan = append(plan, next)
	}
	return plan
}

// interrupt has an operator begin something just after a fault, or strikes at the steps that the nodes take for it.
func (d *drawer) interrupt(start time.Duration, kind Kind) Plan {
	plan := Plan{d.window(kind, start)}
	others := slices.DeleteFunc(slices.Clone(d.urn), func(k Kind) bool { return !k.BuiltIn() })
	if len(others) > 0 && d.rand.IntN(2) == 0 {
		earlier := d.window(oneOf(d, others...), start)
		if earlier.Target == Leader {
			earlier.Target = oneOf(d, Leader, Follower)
		}
		plan[0].Start += d.scaled(0.01, 0.5)
		return append(plan, earlier)
	}
	for i := 0; i < oneOf(d, 1, 1, 2, 3) && len(others) > 0; i++ {
		plan = append(plan, d.aimed(oneOf(d, others...), start, oneOf(d, d.Provoked[kind]...)))
	}
	return plan
}

// siege holds one steady fault or two for longer than the system may take to get over them.
func (d *drawer) siege(start time.Duration, steady []Kind) Plan {
	length := d.siegeLength()
	if start+length > d.Duration {
		return d.ambush(start)
	}
	long := d.window(oneOf(d, steady...), start)
	if long.Length = length; long.Shape == Isolate || long.Shape == Flap {
		// A clean split is soon over; it is the lopsided ones that keep a cluster from settling.
		long.Shape, long.Period = oneOf(d, Isolate, Inbound, Outbound, Partial), 0
	}
	other := d.window(oneOf(d, steady...), start+d.scaled(0.1, 4))
	switch d.rand.IntN(5) {
	case 0:
		other.Length = length
	case 1:
		other = d.aimed(other.Kind, start, oneOf(d, d.moments...))
		other.Length = length
	case 2, 3:
		// A node that fell behind returns to a cluster that now needs it.
		other.Start, other.Length, other.Target = start, d.scaled(3, 6), d.target(One, Leader)
		long.Start, long.Target = start+other.Length*9/10, One
		for _, w := range []*Window{&other, &long} {
			if w.Kind == Partition {
				w.Shape, w.Period = Isolate, 0
			}
		}
	default:
		return Plan{long}
	}
	return Plan{long, other}
}

func (d *drawer) siegeLength() time.Duration { return d.Recovery + 3*d.Timeout }

// aimed draws a window that opens at a moment, mostly on the node that had it.
func (d *drawer) aimed(kind Kind, start time.Duration, moment string) Window {
	w := d.window(kind, start)
	w.After = moment
	if d.rand.IntN(2) == 0 {
		w.Lag = time.Duration(d.logUniform(1, 200) * float64(d.Timeout) / 1000).Round(time.Microsecond)
	}
	if d.rand.IntN(4) == 0 {
		w.Length = d.scaled(0.002, 0.3)
	}
	if kind.BuiltIn() && kind != Corrupt && w.Shape != Ring && d.rand.IntN(4) > 0 {
		if w.Target = Subject; kind == Partition && w.Shape != Bridge {
			w.Target = oneOf(d, Subject, SubjectSide)
		}
	}
	return w
}

// Sparse makes the plan of a plain random nemesis: one fault at a time, on for
// the given period and then off for as long. It is the yardstick for the others.
func Sparse(profile Profile, period time.Duration, random *rand.Rand) Plan {
	d := &drawer{Profile: profile, rand: random}
	d.Leaderless = true
	plan := Plan{}
	for at := period; at < d.Duration && len(d.Kinds) > 0; at += 2 * period {
		w := d.window(oneOf(d, d.Kinds...), at)
		w.Length = period
		plan = append(plan, w)
	}
	return plan
}

// Window draws one window of the given kind, for a caller that makes its own plan.
func (p Profile) Window(kind Kind, random *rand.Rand) Window {
	return (&drawer{Profile: p, rand: random}).window(kind, 0)
}
