package results

import "regexp"

// remedies are matched against the start of a reason for an unknown verdict, since the rest may quote any error.
var remedies = []struct {
	reason *regexp.Regexp
	advice string
}{
	{regexp.MustCompile(`^the machine stood still`), "Run it on a machine with idle cores, or give the system longer time-outs."},
	{regexp.MustCompile(`^the fault .* failed its probe`), "Run 'mutiny doctor' to see which faults work on this machine, and read the nodes' logs."},
	{
		regexp.MustCompile(`^(the client failed|no (operation|\S+ of the \S+ workload) .*succeeded)`),
		"Run it with --faults none to see whether the client works at all; if so, use a longer --duration or fewer faults.",
	},
	{regexp.MustCompile(`^the \S+ workload got no turn`), "Use a longer --duration or a higher --rate."},
	{
		regexp.MustCompile(`^(the cluster was not seen to recover|key .* could not be read back)`),
		"See in the nodes' logs what they did after healing, and run it again.",
	},
	{regexp.MustCompile(`^the run ended before`), "Run it again and let it finish."},
	{
		regexp.MustCompile(`^no verdict on .*: the memory limit`),
		"Check the run's folder again with 'mutiny check --max-memory' and a higher limit, or use fewer --clients.",
	},
	{
		regexp.MustCompile(`^no verdict on .*: the time limit`),
		"Check the run's folder again with 'mutiny check --timeout' and a higher limit, or use fewer --clients.",
	},
}

// adviceFor says what to try about a reason for an unknown verdict.
func adviceFor(reason string) string {
	for _, remedy := range remedies {
		if remedy.reason.MatchString(reason) {
			return remedy.advice
		}
	}
	return "Run it again; if it stays unknown, try a longer --duration or fewer faults."
}
