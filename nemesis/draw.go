package nemesis

import (
	"cmp"
	"math"
	"math/rand/v2"
	"slices"
	"time"
)

// Profile is what a plan must know of a run and of what its system bears.
type Profile struct {
	Kinds    []Kind
	Duration time.Duration
	Nodes    int
	// Roles lists, for a kind, the roles that it may hit. A kind that is not listed hits any node.
	Roles map[Kind][]string
	// Callers lists the roles whose nodes are clients of the others.
	Callers []string
	// Leaderless says that no leader can be found, so none is aimed at.
	Leaderless bool
	// Unled lists the roles in which no leader is looked for, though others have one.
	Unled []string
	// Timeout is about how long nodes take to give up on a silent peer.
	Timeout time.Duration
	// Recovery is how long the system may take to get over a fault. A few
	// windows outlast it, so that progress during a fault can be judged.
	Recovery time.Duration
	// ClockDrift is how many times too fast or slow clocks may run.
	ClockDrift float64
	// MaxDelay, if not 0, bounds how long a packet is held.
	MaxDelay time.Duration
	// Moments are those that the run can see, at which a varied plan aims faults. It needs one at least.
	Moments []string
	// Provoked lists, for a system's own kind, the moments that it brings about.
	Provoked map[Kind][]string
	// Optional lets a varied plan leave kinds out.
	Optional bool
	// Mixed has a varied plan use all kinds and many patterns, for a system that gets too few runs to give each its own.
	Mixed bool
	// First are windows of which the first that fits the run opens the plan, alone.
	First []Window
}

// faultsPerSecond is the pace of a default plan, quiet gaps included.
const faultsPerSecond = 1.0

// maxStorm keeps a slow system, whose storms are long, from being buried in faults.
const maxStorm = 6

// Draw makes the default plan: storms of overlapping windows with quiet gaps
// between them, in which every kind comes up at least once.
func Draw(profile Profile, random *rand.Rand) Plan {
	plan := Plan{}
	if len(profile.Kinds) == 0 {
		return plan
	}
	d := &drawer{Profile: profile, rand: random}
	for _, kind := range profile.Kinds {
		d.urn = append(d.urn, slices.Repeat([]Kind{kind}, kind.weight())...)
	}
	at := min(d.scaled(1, 2), d.Duration/5)
	if first, ok := d.first(); ok {
		plan = Plan{first}
		d.alone = plan.end()
		at += d.alone
	}
	for n := 0; at < d.Duration; n++ {
		storm := d.storm(at)
		if n%3 != 2 && slices.Contains(d.Kinds, Partition) {
			storm = d.depose(storm)
			if n%3 == 0 && d.ClockDrift > 1 && slices.Contains(d.Kinds, Clock) {
				storm = append(storm, d.slowDown(storm[0]))
			}
			if n == 0 {
				d.alone = storm[0].Start + 2*d.Timeout
			}
		}
		plan = append(plan, storm...)
		at = storm.end() + d.scaled(1.5, 3)
	}
	return d.finish(plan)
}

// drawer holds the randomness and the limits from which windows are drawn.
type drawer struct {
	Profile
	rand *rand.Rand
	// urn holds each kind as often as it should come up.
	urn []Kind
	// moments holds each moment as often as faults should be aimed at it.
	moments []string
	// stretch, if not 0, scales the usual length of a window.
	stretch float64
	// alone is how long the opening window, and then the first cut of a leader, are left undisturbed.
	alone time.Duration
}

// first returns the window that opens the plan, if the system names one that fits the run.
func (d *drawer) first() (Window, bool) {
	for _, w := range d.First {
		if w.Shape == Rate && w.Amount == 0 {
			w.Amount = d.ClockDrift
		}
		if slices.Contains(d.Kinds, w.Kind) && w.Start < d.Duration && (w.Shape != Rate || w.Amount != 1) {
			w.Target, w.Pick = d.target(w.Target), d.rand.Uint32()
			return w, true
		}
	}
	return Window{}, false
}

// storm draws a few windows that begin at or soon after start.
func (d *drawer) storm(start time.Duration) Plan {
	if d.rand.IntN(12) == 0 && start+3*d.Recovery < d.Duration {
		w := d.window(oneOf(d, d.urn...), start)
		if w.Kind == Crash && w.Target != Majority && w.Target != All {
			w.Length = d.Recovery + 2*d.Timeout
			return Plan{w}
		}
	}
	span := d.scaled(2, 8)
	cycle := span + 5*d.Timeout
	storm := make(Plan, min(maxStorm, max(1, int(cycle.Seconds()*faultsPerSecond+d.rand.Float64()))))
	for i := range storm {
		storm[i] = d.window(oneOf(d, d.urn...), start)
		start += time.Duration(d.rand.Float64() * 2 * float64(span) / float64(len(storm)+1))
	}
	return storm
}

// depose has a storm begin with the leader cut off, and nothing else, for as long
// as it takes to elect another. Most flaws of elections show in that overlap.
func (d *drawer) depose(storm Plan) Plan {
	cut := d.cutLeader(storm[0].Start, 2.5, 4)
	if len(storm) == 1 {
		return append(Plan{cut}, storm.Advanced(0, -cut.Length-d.Timeout)...)
	}
	return append(Plan{cut}, storm[1:].Advanced(0, storm[1].Start-cut.Start-2*d.Timeout)...)
}

// cutLeader isolates the leader for between low and high time-outs.
func (d *drawer) cutLeader(start time.Duration, low, high float64) Window {
	cut := d.window(Partition, start)
	cut.Shape, cut.Period, cut.Target, cut.Length = Isolate, 0, d.target(Leader, Leader, LeaderSide), d.scaled(low, high)
	if !slices.Contains(d.Unled, cut.Role) {
		return cut
	}
	roles := d.Roles[Partition]
	if led := slices.IndexFunc(roles, func(role string) bool { return !slices.Contains(d.Unled, role) }); led >= 0 {
		cut.Role = roles[led]
	} else {
		cut.Target = cut.Target.leaderless()
	}
	return cut
}

// slowDown runs the leader's clock as slowly as it may while a cut lasts, which stretches any lease that it holds.
func (d *drawer) slowDown(cut Window) Window {
	w := d.window(Clock, max(cut.Start-d.Timeout/10, d.alone))
	w.Shape, w.Period, w.Target, w.Amount, w.Length = Rate, 0, d.target(Leader), 1/d.ClockDrift, cut.Length
	if slices.Contains(d.Unled, w.Role) {
		w.Target = w.Target.leaderless()
	}
	return w
}

func (d *drawer) window(kind Kind, start time.Duration) Window {
	stretch := cmp.Or(d.stretch, 1)
	w := Window{Kind: kind, Start: start.Round(time.Millisecond), Length: d.scaled(1.5*stretch, 6*stretch), Pick: d.rand.Uint32()}
	if d.rand.IntN(4) == 0 {
		w.Length = d.scaled(0.1, 1.5)
	}
	if roles := d.Roles[kind]; len(roles) > 0 {
		w.Role = oneOf(d, roles...)
	}
	if definition := kind.definition(); definition != nil {
		definition.draw(d, &w)
	}
	if slices.Contains(d.Unled, w.Role) {
		w.Target = w.Target.leaderless()
	}
	return w
}

// finish fits a plan to the run, and puts it in order.
func (d *drawer) finish(plan Plan) Plan {
	plan = slices.DeleteFunc(plan, func(w Window) bool { return w.Start >= d.Duration })
	if !d.Optional {
		plan = d.useEveryKind(plan)
	}
	slices.SortStableFunc(plan, func(a, b Window) int { return cmp.Compare(a.Start, b.Start) })
	return plan
}

// useEveryKind gives each kind one window that is sure to find a target.
func (d *drawer) useEveryKind(plan Plan) Plan {
	// In a very short run, the promise to use every kind outweighs the opening window's solitude.
	from := min(d.alone, d.Duration*4/5)
	for _, kind := range d.Kinds {
		sure := func(w Window) bool {
			return w.Kind == kind && w.After == "" && w.Target != Leader && w.Target != LeaderSide
		}
		for !slices.ContainsFunc(plan, sure) {
			if w := d.window(kind, from+time.Duration((0.2+0.6*d.rand.Float64())*float64(d.Duration-from))); sure(w) {
				plan = append(plan, w)
			}
		}
	}
	return plan
}

// target picks one of choices, replacing those that need a leader where none can be found.
func (d *drawer) target(choices ...Target) Target {
	target := oneOf(d, choices...)
	if d.Leaderless {
		return target.leaderless()
	}
	return target
}

func (t Target) leaderless() Target {
	switch t {
	case Leader:
		return One
	case LeaderSide:
		return Minority
	}
	return t
}

// scaled draws a duration between low and high times the system's time-out.
func (d *drawer) scaled(low, high float64) time.Duration {
	return max(time.Millisecond, time.Duration(d.logUniform(low, high)*float64(d.Timeout)).Round(time.Millisecond))
}

// logUniform is rounded so that plans read well, and agree across processors
// whose last digits of a power differ.
func (d *drawer) logUniform(low, high float64) float64 {
	return math.Round(low*math.Pow(high/low, d.rand.Float64())*1000) / 1000
}

func oneOf[T any](d *drawer, choices ...T) T { return choices[d.rand.IntN(len(choices))] }

// end is when the last window closes, unless one is held back.
func (p Plan) end() time.Duration {
	var end time.Duration
	for _, w := range p {
		end = max(end, w.Start+w.Length)
	}
	return end
}
