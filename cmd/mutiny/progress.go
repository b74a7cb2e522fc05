package main

import (
	"fmt"
	"io"
	"strings"
	"sync"
	"time"

	"github.com/mutiny/mutiny/harness"
	"github.com/mutiny/mutiny/results"
)

// plainProgressEvery is how often a log that is no terminal gets a line of progress.
const plainProgressEvery = 10 * time.Second

// progress tells the user what is going on. On a terminal its last line is
// redrawn in place; a log gets plain lines. It is safe for concurrent use.
type progress struct {
	mu      sync.Mutex
	w       io.Writer
	live    string
	printed time.Time
}

func newProgress(w io.Writer) *progress { return &progress{w: w, printed: time.Now()} }

// say prints a line that stays.
func (p *progress) say(line string) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.redraw(results.Printable(line)+"\n", p.live)
}

// show replaces the line of live progress.
func (p *progress) show(line string) {
	p.mu.Lock()
	defer p.mu.Unlock()
	line = results.OneLine(line)
	if width := terminalWidth(p.w); width > 0 {
		// A line that wraps cannot be erased.
		runes := []rune(line)
		p.redraw("", string(runes[:min(len(runes), width-1)]))
	} else if time.Since(p.printed) >= plainProgressEvery {
		p.printed = time.Now()
		fmt.Fprintln(p.w, line)
	}
}

// clear erases the line of live progress.
func (p *progress) clear() {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.redraw("", "")
}

func (p *progress) redraw(above, live string) {
	erase := ""
	if p.live != "" {
		erase = "\r\x1b[K"
	}
	p.live = live
	fmt.Fprint(p.w, erase+above+live)
}

func progressLine(now harness.Progress) string {
	parts := []string{
		fmt.Sprintf("%s %.0f/%.0fs", now.Phase, min(now.Elapsed, now.Duration).Seconds(), now.Duration.Seconds()),
		fmt.Sprintf("%d ok, %d failed, %d unknown", now.OK, now.Fail, now.Info),
		"no leader",
	}
	if now.Leader != "" {
		parts[2] = "leader " + now.Leader
	}
	if len(now.Open) > 0 {
		parts = append(parts, strings.Join(now.Open, "; "))
	}
	return strings.Join(parts, " | ")
}
