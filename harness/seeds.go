package harness

import "math/rand/v2"

// openingSeeds is how many seeds a simulated hunt takes out of order, if it is to end at its first failure.
const openingSeeds = 256

// seedOrder is the order in which a hunt takes the seeds of its shard.
type seedOrder struct {
	first, step uint64
	// opening, if set, takes the place of as many first seeds.
	opening []uint64
}

func (o seedOrder) nth(n int) uint64 {
	if n < len(o.opening) {
		return o.opening[n]
	}
	return o.first + uint64(n)*o.step
}

// shortRunsFirst opens with the seeds of short runs: most flaws show in a few of those.
func (o seedOrder) shortRunsFirst() seedOrder {
	var short, long []uint64
	for n := range openingSeeds {
		if seed := o.nth(n); brief(seed) {
			short = append(short, seed)
		} else {
			long = append(long, seed)
		}
	}
	return seedOrder{o.first, o.step, append(short, long...)}
}

// brief reports whether a seed is among the quarter whose simulated runs are short.
func brief(seed uint64) bool { return rand.New(rand.NewPCG(seed, lengthStream)).IntN(4) == 0 }
