package results

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/mutiny/mutiny/checkers"
)

// Index is what many runs and hunts came to.
type Index struct {
	// Verdict is the gravest outcome, where an expected finding counts as valid and a missing shard as unknown.
	Verdict checkers.Verdict `json:"verdict"`
	// Runs counts those of hunts too, although few of them left a folder.
	Runs        int `json:"runs"`
	UnknownRuns int `json:"unknown_runs"`
	// Failures, Unknown and Expected group the runs that were not plainly valid, most frequent first.
	Failures []*Group `json:"failures"`
	Unknown  []*Group `json:"unknown"`
	Expected []*Group `json:"expected"`
	// MissingShards says, for each hunt that lacks some, which they are.
	MissingShards []string `json:"missing_shards"`
	// Unfinished counts the hunts that were stopped and can be resumed.
	Unfinished int `json:"unfinished"`
	// Faults counts the verified faults by system and kind.
	Faults map[string]map[string]int `json:"faults"`

	tests []test
}

// Group is runs of one system that went wrong in the same way.
type Group struct {
	System  string `json:"system"`
	Summary string `json:"summary"`
	Count   int    `json:"count"`
	// Dirs are the folders of those that were kept.
	Dirs []string `json:"dirs"`

	likeness string
}

// test is one line of an index and one case of a JUnit file: a run, or a hunt with all its shards.
type test struct {
	Name, System string
	Outcome      checkers.Verdict
	// Gist says why in a line, and Story in full.
	Gist, Story string
	Dir         string
	Runs        int
	Seconds     float64
}

func runTest(result Result) test {
	var story strings.Builder
	story.WriteString(Headline(result) + "\n")
	Explain(&story, result)
	return test{
		Name: cmp.Or(result.Name, result.title()), System: result.System, Outcome: result.Outcome(),
		Gist: result.Gist(), Story: story.String(), Dir: result.Dir, Runs: 1, Seconds: result.Seconds.Total,
	}
}

func newIndex(runs []Result, hunts []Hunt) *Index {
	x := &Index{
		Verdict: checkers.Valid, Failures: []*Group{}, Unknown: []*Group{}, Expected: []*Group{},
		MissingShards: []string{}, Faults: map[string]map[string]int{},
	}
	// A hunt has counted the runs that it kept, so it takes them out of here.
	loose := map[string]Result{}
	for _, run := range runs {
		loose[run.Dir] = run
	}
	for _, shards := range sameHunts(hunts) {
		for _, set := range repeats(shards) {
			x.addHunt(set, loose)
		}
		x.addMissingShards(shards)
	}
	for _, run := range runs {
		if _, ok := loose[run.Dir]; ok {
			x.addRun(run)
		}
	}

	gravity := map[checkers.Verdict]int{checkers.Invalid: 2, checkers.Unknown: 1}
	slices.SortStableFunc(x.tests, func(a, b test) int { return gravity[b.Outcome] - gravity[a.Outcome] })
	x.Verdict = x.tests[0].Outcome
	for _, groups := range [][]*Group{x.Failures, x.Unknown, x.Expected} {
		slices.SortStableFunc(groups, func(a, b *Group) int { return b.Count - a.Count })
	}
	return x
}

func (x *Index) addRun(run Result) {
	t := runTest(run)
	x.tests = append(x.tests, t)
	totals := NewHunt(run.System, run.Seed)
	totals.Count(run)
	x.addTotals(totals)
	switch {
	case t.Outcome == checkers.Invalid:
		group(&x.Failures, run.subject(), t.Gist, 1, run.Dir)
	case t.Outcome != checkers.Valid:
		group(&x.Unknown, run.subject(), t.Gist, 1, run.Dir)
	case run.Expect != "":
		group(&x.Expected, run.subject(), t.Gist, 1, run.Dir)
	}
}

func (x *Index) addTotals(hunt Hunt) {
	x.Runs, x.UnknownRuns = x.Runs+hunt.Runs, x.UnknownRuns+hunt.UnknownRuns
	for kind, n := range hunt.Faults {
		if x.Faults[hunt.System] == nil {
			x.Faults[hunt.System] = map[string]int{}
		}
		x.Faults[hunt.System][kind] += n
	}
}

func group(groups *[]*Group, subject, gist string, count int, dirs ...string) {
	likeness := Likeness("", gist)
	i := slices.IndexFunc(*groups, func(g *Group) bool { return g.System == subject && g.likeness == likeness })
	if i < 0 {
		i, *groups = len(*groups), append(*groups, &Group{System: subject, Summary: gist, Dirs: []string{}, likeness: likeness})
	}
	g := (*groups)[i]
	g.Count, g.Dirs = g.Count+count, append(g.Dirs, dirs...)
}

// sameHunts gathers the hunts that share a name and a seed. A shard of another night must not stand in for one that is missing.
func sameHunts(hunts []Hunt) [][]Hunt {
	byName := map[string][]Hunt{}
	for _, hunt := range hunts {
		name := fmt.Sprint(hunt.name(), " ", hunt.Seed)
		byName[name] = append(byName[name], hunt)
	}
	var all [][]Hunt
	for _, name := range slices.Sorted(maps.Keys(byName)) {
		all = append(all, byName[name])
	}
	return all
}

// repeats splits shards into sets that hold none twice. Each is judged by itself, so that a good repeat hides no bad one.
func repeats(shards []Hunt) [][]Hunt {
	var sets [][]Hunt
	seen := map[int]int{}
	for _, shard := range shards {
		n := seen[shard.Shard]
		if seen[shard.Shard]++; n == len(sets) {
			sets = append(sets, nil)
		}
		sets[n] = append(sets[n], shard)
	}
	return sets
}

func (h Hunt) subject() string { return Result{System: h.System, Bug: h.Bug}.subject() }

func (h Hunt) name() string {
	name := "hunt of " + h.subject() + " on " + h.Runtime
	if h.Expect != "" {
		name += " expecting " + h.Expect
	}
	if h.Shards > 1 {
		name += " in " + Plural(h.Shards, "shard")
	}
	return name
}

func (x *Index) addHunt(shards []Hunt, loose map[string]Result) {
	hunt := shards[0]
	hunt.Runs, hunt.UnknownRuns, hunt.Failures, hunt.UnknownDirs, hunt.Seconds = 0, 0, nil, nil, HuntSeconds{}
	hunt.SimulatedFailures = 0
	for _, shard := range shards {
		x.addTotals(shard)
		delete(loose, shard.RehearsalDir)
		hunt.SimulatedFailures, hunt.RehearsalDir = hunt.SimulatedFailures+shard.SimulatedFailures, cmp.Or(hunt.RehearsalDir, shard.RehearsalDir)
		hunt.Runs, hunt.UnknownRuns, hunt.Seconds.Total = hunt.Runs+shard.Runs, hunt.UnknownRuns+shard.UnknownRuns, hunt.Seconds.Total+shard.Seconds.Total
		hunt.Failures, hunt.UnknownDirs = append(hunt.Failures, shard.Failures...), append(hunt.UnknownDirs, shard.UnknownDirs...)
		hunt.Doubt, hunt.Error, hunt.CutShort = cmp.Or(hunt.Doubt, shard.Doubt), cmp.Or(hunt.Error, shard.Error), hunt.CutShort || shard.CutShort
	}
	for _, dir := range hunt.UnknownDirs {
		if run, ok := loose[dir]; ok {
			group(&x.Unknown, hunt.subject(), run.Gist(), 1, dir)
			delete(loose, dir)
		}
	}
	if hunt.CutShort {
		x.Unfinished++
	}
	if hunt.Conclude(); hunt.Verdict == checkers.Unknown && (hunt.Error != "" || !hunt.CutShort) {
		group(&x.Unknown, hunt.subject(), hunt.Reasons[0], 1)
	}

	whole := Result{Reasons: hunt.Reasons, Expect: hunt.Expect}
	var story strings.Builder
	fmt.Fprintf(&story, "%s, %d unknown\n", Plural(hunt.Runs, "run"), hunt.UnknownRuns)
	for _, failure := range hunt.Failures {
		whole.Findings = append(whole.Findings, checkers.Finding{Check: failure.Check, Summary: failure.Summary})
		var dirs []string
		if run, ok := loose[failure.Dir]; ok {
			dirs = []string{run.Dir}
			Explain(&story, run)
			delete(loose, run.Dir)
		}
		groups, gist := &x.Failures, failure.Check+": "+failure.Summary
		if hunt.Outcome() == checkers.Valid {
			// One flaw trips several checks, so the others do not fail a hunt that found what it should.
			if groups = &x.Expected; failure.Check != hunt.Expect {
				gist = "beside the expected finding, " + gist
			}
		}
		group(groups, hunt.subject(), gist, 1+failure.Duplicates, dirs...)
	}
	if hunt.Outcome() == checkers.Invalid && len(hunt.Failures) == 0 {
		group(&x.Failures, hunt.subject(), whole.Gist(), 1)
	}
	x.tests = append(x.tests, test{
		Name: hunt.name(), System: hunt.System, Outcome: hunt.Outcome(), Gist: whole.Gist(), Story: story.String(),
		Runs: hunt.Runs, Seconds: hunt.Seconds.Total,
	})
}

func (x *Index) addMissingShards(shards []Hunt) {
	const listed = 20
	hunt, present := shards[0], map[int]bool{}
	for _, shard := range shards {
		present[shard.Shard] = present[shard.Shard] || shard.Runs > 0 || shard.CutShort
	}
	var missing []string
	for shard := 0; shard < hunt.Shards && len(missing) <= listed; shard++ {
		if !present[shard] {
			missing = append(missing, strconv.Itoa(shard)+"/"+strconv.Itoa(hunt.Shards))
		}
	}
	if len(missing) == 0 || hunt.Shards == 1 {
		return
	}
	if len(missing) > listed {
		missing[listed] = "and more"
	}
	gist := fmt.Sprintf("the %s, from seed %d, is missing shard %s", hunt.name(), hunt.Seed, strings.Join(missing, ", "))
	x.MissingShards = append(x.MissingShards, gist)
	x.tests = append(x.tests, test{Name: "all shards of the " + hunt.name(), System: hunt.System, Outcome: checkers.Unknown, Gist: gist, Story: gist})
}

// Headline sums up the index in one line, without its verdict.
func (x *Index) Headline() string {
	failed := 0
	for _, g := range x.Failures {
		failed += g.Count
	}
	line := fmt.Sprintf("%s: %d failed", Plural(x.Runs, "run"), failed)
	if failed > 0 {
		line += " in " + Plural(len(x.Failures), "way")
	}
	line += fmt.Sprintf(", %d unknown", x.UnknownRuns)
	if x.Unfinished > 0 {
		line += "; " + Plural(x.Unfinished, "hunt") + " unfinished"
	}
	if len(x.MissingShards) > 0 {
		line += "; shards are missing"
	}
	return line
}
