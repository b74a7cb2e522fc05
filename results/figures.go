package results

import (
	"cmp"
	"fmt"
	"maps"
	"math"
	"slices"
	"sort"
	"time"

	"github.com/mutiny/mutiny/checkers/history"
)

// workloadFigures say how well one workload was served while faults were injected.
type workloadFigures struct {
	Name string
	Ops  Tally
	// Available is the share of the time outside outages. An outage is a wait of over Patience for the next success.
	Available             float64
	Patience, Outage      time.Duration
	Median, SlowestInCent time.Duration
}

func measureWorkloads(h *history.History) []workloadFigures {
	from, to := firstTime(h), lastTime(h)
	if working := h.Phase(history.Working); working != nil {
		from = working.Time
	}
	if healed := h.Phase(history.Recovering); healed != nil {
		to = healed.Time
	}
	figures := make([]workloadFigures, max(1, len(h.Header.Workloads)))
	successes, latencies := make([][]time.Duration, len(figures)), make([][]time.Duration, len(figures))
	for i := range h.Ops {
		op := &h.Ops[i]
		if op.Start < from || op.Start > to {
			continue
		}
		w := min(int(op.Workload), len(figures)-1)
		figures[w].Ops.count(op.Outcome)
		if op.Outcome == history.OK {
			successes[w], latencies[w] = append(successes[w], min(op.End, to)), append(latencies[w], op.End-op.Start)
		}
	}
	for w := range figures {
		f := &figures[w]
		if f.Name = "all"; w < len(h.Header.Workloads) {
			f.Name = h.Header.Workloads[w].Name
		}
		if f.Ops.total() == 0 || to <= from {
			continue
		}
		// Slow clients must not pass for an outage, so the wait is held against their own pace.
		f.Patience = roundUp(max(100*time.Millisecond, 20*(to-from)/time.Duration(f.Ops.total())))
		f.Median, f.SlowestInCent = quantile(latencies[w], 0.5), quantile(latencies[w], 0.99)
		slices.Sort(successes[w])
		var lost time.Duration
		previous := from
		for _, at := range append(successes[w], to) {
			if gap := at - previous; gap > f.Patience || f.Ops.OK == 0 {
				lost, f.Outage = lost+gap, max(f.Outage, gap)
			}
			previous = at
		}
		f.Available = 1 - float64(lost)/float64(to-from)
	}
	return slices.DeleteFunc(figures, func(f workloadFigures) bool { return f.Patience == 0 })
}

// faultFigures say how the cluster got over one kind of fault.
type faultFigures struct {
	Kind    string
	Windows int
	// NewLeader and Success count from a fault's start, and Repaired from its repair to the next success.
	NewLeader, Success, Repaired spread
}

// spread is a set of waits.
type spread []time.Duration

func (s spread) String() string {
	switch len(s) {
	case 0:
		return "–"
	case 1:
		return brief(s[0])
	}
	return brief(quantile(s, 0.5)) + " / " + brief(quantile(s, 1))
}

func measureFaults(h *history.History) []*faultFigures {
	windows := faultWindows(h)
	if len(windows) == 0 {
		return nil
	}
	const never = time.Duration(math.MaxInt64)
	// soonest[i] is the first end of an ok operation among Ops[i:].
	soonest := make([]time.Duration, len(h.Ops)+1)
	soonest[len(h.Ops)] = never
	for i := len(h.Ops) - 1; i >= 0; i-- {
		if soonest[i] = soonest[i+1]; h.Ops[i].Outcome == history.OK {
			soonest[i] = min(soonest[i], h.Ops[i].End)
		}
	}
	addSuccess := func(waits *spread, from time.Duration) {
		if at := soonest[sort.Search(len(h.Ops), func(i int) bool { return h.Ops[i].Start >= from })]; at != never {
			*waits = append(*waits, at-from)
		}
	}
	byKind := map[string]*faultFigures{}
	for _, w := range windows {
		f := cmp.Or(byKind[w.Kind], &faultFigures{Kind: w.Kind})
		byKind[w.Kind] = f
		f.Windows++
		addSuccess(&f.Success, w.start)
		addSuccess(&f.Repaired, w.end)
	}
	all := reigns(h)
	for i := 1; i < len(all); i++ {
		if w := toppler(windows, all[i-1], all[i].start); w != nil {
			byKind[w.Kind].NewLeader = append(byKind[w.Kind].NewLeader, all[i].start-w.start)
		}
	}
	return slices.SortedFunc(maps.Values(byKind), func(a, b *faultFigures) int { return cmp.Compare(a.Kind, b.Kind) })
}

// toppler returns the fault that ended a reign: the last one to hit its leader,
// where one that stops the node or cuts its links counts before the milder kinds.
func toppler(windows []window, old reign, successor time.Duration) *window {
	startedBy := func(t time.Duration) int {
		return sort.Search(len(windows), func(i int) bool { return windows[i].start > t })
	}
	var mild *window
	for i := startedBy(min(old.end, successor)) - 1; i >= startedBy(old.start); i-- {
		w := &windows[i]
		if !slices.Contains(w.Nodes, old.node) && !slices.ContainsFunc(w.Links, func(l [2]int) bool { return l[0] == old.node || l[1] == old.node }) {
			continue
		}
		if effect := effectOf(w.Kind); effect != "" && effect != "degraded" && slices.Contains(w.Nodes, old.node) {
			return w
		}
		if w.end >= min(old.end, successor) {
			mild = cmp.Or(mild, w)
		}
	}
	return mild
}

// brief gives a length of time to about three digits.
func brief(d time.Duration) string {
	switch size := d.Abs(); {
	case size < time.Millisecond:
		return fmt.Sprintf("%d µs", d.Microseconds())
	case size < 999*time.Millisecond:
		return fmt.Sprintf("%.3g ms", d.Seconds()*1e3)
	case size < 100*time.Second:
		return fmt.Sprintf("%.3g s", d.Seconds())
	}
	return d.Round(time.Second).String()
}
