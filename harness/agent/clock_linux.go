package agent

import (
	"bytes"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"sync/atomic"
	"time"

	"github.com/mutiny/mutiny/harness/agent/internal/vdso"
	"github.com/mutiny/mutiny/nemesis"
	"github.com/mutiny/mutiny/nodes"
	"github.com/mutiny/mutiny/nodes/clock"
	"github.com/mutiny/mutiny/proto/agentpb"
)

// witnessPatience is how long a probe waits for a node to read its wall clock. An idle one may not.
const witnessPatience = 20 * time.Millisecond

// nodeClock skews the clocks of a node through a shared page. Mutiny's own
// nodes read that themselves, and other programs through their vDSO.
type nodeClock struct {
	path string
	page *clock.Page
	// view is the page as the node maps it.
	view *clock.Page
	skew nemesis.Skew
	// followed says that some life of the node was seen to have the page.
	followed bool
	// redirector is nil for Mutiny's own nodes, and redirectErr is why it last failed.
	redirector  *vdso.Redirector
	redirectErr atomic.Pointer[error]
}

func newNodeClock(home string, program *program, own bool) (*nodeClock, error) {
	c := &nodeClock{path: filepath.Join(home, "clock")}
	var err error
	if c.page, err = clock.CreatePage(c.path); err != nil {
		return nil, err
	}
	if c.view, err = clock.OpenPage(c.path); err != nil {
		return nil, err
	}
	if own {
		return c, os.Setenv(clock.PageVariable, c.path)
	}
	program.hooks.Exec = func(pid int) {
		if err := c.redirector.Redirect(pid); err != nil {
			c.redirectErr.Store(&err)
		}
	}
	c.redirector, err = vdso.New(c.path)
	return c, err
}

// restart prepares for a new life of the node, and reports whether that begins under a skew.
func (c *nodeClock) restart() bool {
	if c.redirector != nil {
		c.redirector.Reset()
	}
	return c.redirector != nil && c.skew != nemesis.Skew{}
}

// set applies the order's skew, and reports whether it is a new one.
func (c *nodeClock) set(order *agentpb.Order) bool {
	skew := nemesis.Skew{
		Offset:       time.Duration(order.ClockOffset),
		Strobe:       time.Duration(order.ClockStrobe),
		StrobePeriod: time.Duration(order.ClockStrobePeriod),
		Rate:         order.ClockRate,
	}
	if skew == c.skew {
		return false
	}
	c.skew = skew
	c.page.Update(func(warp clock.Warp, now time.Duration) clock.Warp {
		warp.Offset, warp.Strobe, warp.StrobePeriod = skew.Offset, skew.Strobe, skew.StrobePeriod
		return warp.WithRate(now, skew.Rate)
	})
	return true
}

// probe checks that the node has the page, and that clocks read from it show the skew.
func (c *nodeClock) probe(paused bool) error {
	warp, truth := c.view.Read()
	truth.Mono, truth.Wall = truth.Mono+clock.Lead, truth.Wall+clock.Lead
	switch {
	case c.redirector == nil && !c.isFollowed():
		return errors.New("does not read its clocks from the agent")
	case c.redirector != nil && !paused:
		if err := c.probeRedirection(warp); err != nil {
			return err
		}
	}
	// ahead is how far each clock is from true time, a while from now.
	ahead := func(after time.Duration) (mono, wall time.Duration) {
		read := warp.At(nodes.Time{Mono: truth.Mono + after, Wall: truth.Wall + after})
		return read.Mono - truth.Mono - after, read.Wall - truth.Wall - after
	}
	mono, wall := ahead(0)
	nextMono, nextWall := ahead(c.skew.StrobePeriod)
	// Of two readings a period apart, just one is strobed.
	want := 2 * c.skew.Offset
	if c.skew.StrobePeriod > 0 {
		want += c.skew.Strobe
	}
	if jumped := wall - mono + nextWall - nextMono; jumped != want {
		return fmt.Errorf("has a wall clock that is off by %v, not %v", jumped/2, want/2)
	}
	laterMono, _ := ahead(time.Second)
	want = 0
	if c.skew.Rate != 0 {
		want = time.Duration((c.skew.Rate - 1) * float64(time.Second))
	}
	if gain := laterMono - mono; (gain - want).Abs() > time.Microsecond {
		return fmt.Errorf("has clocks that gain %v a second, not %v", gain, want)
	}
	return nil
}

// isFollowed gives a node that has only just started the time to map the page.
// A node that is down or paused cannot, and reads no clock either.
func (c *nodeClock) isFollowed() bool {
	for deadline := time.Now().Add(probePatience); !c.followed; time.Sleep(2 * time.Millisecond) {
		running := false
		for _, t := range nodeThreads() {
			running = running || !t.stopped() && !t.ended()
			if t.id == t.pid {
				c.followed = c.followed || c.isMappedBy(t.pid)
			}
		}
		if c.followed || !running {
			break
		}
		if time.Now().After(deadline) {
			return false
		}
	}
	return true
}

func (c *nodeClock) isMappedBy(pid int) bool {
	maps, _ := os.ReadFile(fmt.Sprintf("/proc/%d/maps", pid))
	return bytes.Contains(maps, []byte(c.path))
}

// probeRedirection checks that every process of the node has the page, and hears what the node itself reads.
func (c *nodeClock) probeRedirection(warp clock.Warp) error {
	running := false
	miss := awaitThreads("has a process whose clocks are not redirected", func(t thread) bool {
		running = running || !t.ended()
		return t.id != t.pid || t.ended() || c.isMappedBy(t.pid)
	})
	if cause := c.redirectErr.Load(); miss != nil && cause != nil {
		return fmt.Errorf("has a process whose clocks are not redirected: %w", *cause)
	}
	for began := time.Now(); miss == nil && running; time.Sleep(time.Millisecond) {
		wall, ever, err := c.redirector.Hear(warp)
		switch waited := time.Since(began); {
		case err != nil || wall || ever && waited > witnessPatience:
			return err
		case waited > probePatience:
			return errors.New("does not read its clocks through the vDSO, or reads none")
		}
	}
	return miss
}
