package agent

import (
	"bytes"
	"fmt"
	"os"
	"strconv"
	"time"
)

// probePatience is long because only a fault that failed uses it up, and a busy machine must not look like one.
const probePatience = 10 * time.Second

// thread is a thread of the node, with its state letter from /proc.
type thread struct {
	pid, id int
	state   byte
}

func (t thread) stopped() bool { return t.state == 'T' || t.state == 't' }
func (t thread) ended() bool   { return t.state == 'Z' || t.state == 'X' }

// awaitThreads waits until every thread of the node is as wanted, or else complains.
func awaitThreads(complaint string, wanted func(thread) bool) error {
	deadline := time.Now().Add(probePatience)
	for pause := 200 * time.Microsecond; ; pause = min(2*pause, 20*time.Millisecond) {
		var miss error
		for _, t := range nodeThreads() {
			if !wanted(t) {
				miss = fmt.Errorf("%s: thread %d is in state %c", complaint, t.id, t.state)
			}
		}
		if miss == nil || time.Now().After(deadline) {
			return miss
		}
		time.Sleep(pause)
	}
}

func nodeThreads() (threads []thread) {
	for pid, id := range nodeThreadIDs {
		// The state follows the name, which is in brackets and may hold any character.
		stat, _ := os.ReadFile(fmt.Sprintf("/proc/%d/task/%d/stat", pid, id))
		if end := bytes.LastIndexByte(stat, ')'); end >= 0 && end+2 < len(stat) {
			threads = append(threads, thread{pid: pid, id: id, state: stat[end+2]})
		}
	}
	return threads
}

func nodeThreadIDs(yield func(pid, id int) bool) {
	for _, pid := range numbersIn("/proc") {
		if pid == os.Getpid() {
			continue
		}
		for _, id := range numbersIn(fmt.Sprintf("/proc/%d/task", pid)) {
			if !yield(pid, id) {
				return
			}
		}
	}
}

// numbersIn lists a folder of /proc, which is empty once its process has gone.
func numbersIn(dir string) (numbers []int) {
	entries, _ := os.ReadDir(dir)
	for _, entry := range entries {
		if number, err := strconv.Atoi(entry.Name()); err == nil {
			numbers = append(numbers, number)
		}
	}
	return numbers
}
