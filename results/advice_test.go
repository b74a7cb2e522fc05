package results

import (
	"strings"
	"testing"
)

func TestAdviceIgnoresTheErrorThatAReasonQuotes(t *testing.T) {
	for reason, want := range map[string]string{
		`key "x" could not be read back after healing: timed out`:                                               "after healing",
		`no write of the set workload succeeded while faults were injected, of 9 tried (last error: no memory)`: "--faults none",
		`no operation of the set workload succeeded, so there is nothing to judge`:                              "--faults none",
		`no verdict on key "succeeded": the time limit of 1m0s ran out`:                                         "--timeout",
		`no verdict on key "time": the memory limit of 9 MiB was reached`:                                       "--max-memory",
		`the fault "kill n1" failed its probe at 1.00 s: stood still`:                                           "doctor",
	} {
		if advice := adviceFor(reason); !strings.Contains(advice, want) {
			t.Errorf("%s: %s", reason, advice)
		}
	}
}
