package standby

import (
	"context"
	"errors"
	"math"
	"strings"
	"testing"
	"time"

	"github.com/go-zookeeper/zk"
)

func TestOneDeathWakesOneContender(t *testing.T) {
	e := newElection(t)
	var queue []*runner
	for range 5 {
		queue = append(queue, e.join(Config{}))
	}
	for i, leader := range queue {
		reign := receive(e, "the next in line to lead", leader.reigns)
		if reign.token != int64(i) || Check(reign.ctx) != nil {
			t.Fatalf("contender %d got the token %d, and Check says %v", i, reign.token, Check(reign.ctx))
		}
		if i == 0 {
			for _, waiter := range queue[1:] {
				e.eventually("the others are watching", func() bool { return waiter.reads.Load() > 1 })
				waiter.listings.Store(0)
			}
			leader.silent.Store(true)
			continue
		}
		for _, later := range queue[i+1:] {
			if wakings, listings := later.wakings.Load(), later.listings.Load(); wakings != 0 || listings != 0 {
				t.Errorf("after %d deaths, one further back had been woken %d times and had listed the queue %d times", i, wakings, listings)
			}
		}
		if wakings := leader.wakings.Load(); i == 1 && wakings != 1 {
			t.Errorf("the successor was woken %d times", wakings)
		}
		leader.Close()
		if err := receive(e, "the campaign to end", leader.ended); !errors.Is(err, ErrClosed) {
			t.Errorf("a closed campaign returned %v", err)
		}
	}
}

func TestWithdrawingDoesNotPromoteTheNext(t *testing.T) {
	e := newElection(t)
	leader, middle, last := e.join(Config{}), e.join(Config{}), e.join(Config{})
	receive(e, "a leader", leader.reigns)
	e.eventually("the last is watching", func() bool { return last.reads.Load() > 1 })
	middle.withdraw()
	if err := receive(e, "the withdrawal", middle.ended); !errors.Is(err, context.Canceled) {
		t.Errorf("a withdrawn campaign returned %v", err)
	}
	e.eventually("the last has looked again", func() bool { return last.listings.Load() > 1 })
	reads := last.reads.Load()
	e.eventually("the last waits again", func() bool { return last.reads.Load() > reads+1 })
	if len(last.reigns) > 0 {
		t.Fatal("a second contender leads")
	}
	leader.withdraw()
	receive(e, "the last to lead", last.reigns)
}

func TestSuccessorWaitsForTheCallback(t *testing.T) {
	e := newElection(t)
	ctx, resign := context.WithCancel(t.Context())
	defer resign()
	err := e.runner(Config{}).Campaign(ctx, func(reign context.Context, _ int64) {
		next := e.join(Config{})
		resign()
		<-reign.Done()
		e.eventually("the next has waited a while", func() bool { return next.reads.Load() > 3 })
		if len(next.reigns) > 0 {
			t.Error("the successor led while the callback ran")
		}
	})
	if !errors.Is(err, context.Canceled) {
		t.Errorf("the campaign returned %v", err)
	}
	e.eventually("the znode is gone", func() bool { return len(e.queue()) == 1 })
}

func TestSilentLeader(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct {
		config   Config
		overlaps bool
	}{
		"steps down first":                      {Config{}, false},
		"counts by the time-out it was granted": {Config{SessionTimeout: 2 * granted}, false},
		"overlaps past a threshold of 1":        {Config{Threshold: 3}, true},
	} {
		t.Run(name, func(t *testing.T) {
			e := newElection(t)
			first, second := e.join(c.config), e.join(Config{})
			old := receive(e, "a leader", first.reigns)
			first.silent.Store(true)
			next := receive(e, "a successor", second.reigns)
			if overlaps := Check(old.ctx) == nil; overlaps != c.overlaps || next.token <= old.token {
				t.Errorf("reigns %d and %d overlap: %v", old.token, next.token, overlaps)
			}
		})
	}
}

func TestAnsweredPingsDoNotKeepALeader(t *testing.T) {
	e := newElection(t)
	leader := e.join(Config{})
	reign := receive(e, "a leader", leader.reigns)
	leader.cutOff.Store(true)
	if err := receive(e, "the reign to end", leader.ended); !errors.Is(err, ErrDeposed) || !strings.Contains(err.Error(), "silent") {
		t.Errorf("the campaign returned %v", err)
	}
	leader.cutOff.Store(false)
	leader.campaign()
	if again := receive(e, "a second reign", leader.reigns); again.token <= reign.token || Check(reign.ctx) == nil {
		t.Errorf("reign %d was followed by %d, and Check says %v of it", reign.token, again.token, Check(reign.ctx))
	}
}

func TestCheckDoesNotWaitForTheTimer(t *testing.T) {
	e := newElection(t)
	leader := e.join(Config{})
	ctx := receive(e, "a leader", leader.reigns).ctx
	derived, cancel := context.WithCancel(ctx)
	defer cancel()
	// This is what a process finds as it wakes from a pause.
	r := ctx.Value(reignKey{}).(*reign)
	r.mu.Lock()
	r.until = time.Now()
	r.mu.Unlock()
	if err := Check(derived); !errors.Is(err, ErrDeposed) || derived.Err() == nil {
		t.Errorf("Check says %v, and the context %v", err, derived.Err())
	}
	if Check(t.Context()) == nil {
		t.Error("a context from no reign passed")
	}
}

func TestWaitingContenderSurvivesExpiry(t *testing.T) {
	e := newElection(t)
	leader, waiter := e.join(Config{}), e.join(Config{})
	waiter.silent.Store(true)
	e.eventually("its session has expired", func() bool { return len(e.queue()) == 1 })
	waiter.silent.Store(false)
	e.eventually("it has joined again", func() bool { return len(e.queue()) == 2 })
	leader.withdraw()
	if reign := receive(e, "it to lead", waiter.reigns); reign.token < 2 {
		t.Errorf("it leads with the token %d of its expired znode", reign.token)
	}
}

func TestLostReplyToCreate(t *testing.T) {
	t.Parallel()
	for bug, znodes := range map[string]int{"": 1, orphanZnode: 2} {
		t.Run(bug, func(t *testing.T) {
			e := newElection(t)
			r := e.runner(Config{Bug: bug})
			r.campaign()
			receive(e, "a first reign, which makes the path", r.reigns)
			r.withdraw()
			_ = receive(e, "its end", r.ended)
			reads := r.reads.Load()
			r.loseCreate.Store(true)
			r.campaign()
			e.eventually("it leads or waits", func() bool { return len(r.reigns) > 0 || r.reads.Load() > reads })
			if queue := e.queue(); r.loseCreate.Load() || len(queue) != znodes || (len(r.reigns) > 0) != (znodes == 1) {
				t.Errorf("the queue is %v, and it has won %d times", queue, len(r.reigns))
			}
		})
	}
}

func TestWithdrawingDuringALostReplyLeavesNoZnode(t *testing.T) {
	e := newElection(t)
	e.join(Config{})
	r := e.runner(Config{})
	r.loseCreate.Store(true)
	r.campaign()
	e.eventually("the reply is lost", func() bool { return !r.loseCreate.Load() })
	r.withdraw()
	e.eventually("the znode is gone", func() bool { return len(e.queue()) == 1 })
}

func TestDeletedZnodeDeposes(t *testing.T) {
	e := newElection(t)
	leader := e.join(Config{})
	receive(e, "a leader", leader.reigns)
	if err := server.admin.Delete(e.path+"/"+e.queue()[0], -1); err != nil {
		t.Fatal(err)
	}
	if err := receive(e, "the reign to end", leader.ended); !errors.Is(err, ErrDeposed) || !strings.Contains(err.Error(), "gone") {
		t.Errorf("the campaign returned %v", err)
	}
}

func TestRefusalEndsTheCampaign(t *testing.T) {
	e := newElection(t)
	e.path = "/" + strings.ReplaceAll(e.path, "/", "-")
	if _, err := server.admin.Create(e.path, nil, 0, zk.WorldACL(zk.PermRead)); err != nil {
		t.Fatal(err)
	}
	r := e.runner(Config{})
	r.campaign()
	if err := receive(e, "the refusal", r.ended); !errors.Is(err, zk.ErrNoAuth) {
		t.Errorf("the campaign returned %v", err)
	}
}

func TestBadConfigs(t *testing.T) {
	servers := []string{"127.0.0.1"}
	for want, config := range map[string]Config{
		"no ZooKeeper server": {},
		"HOST[:PORT]":         {Servers: []string{"a:2181,b:2181"}},
		"path":                {Servers: servers, Path: "election/"},
		"time-out":            {Servers: servers, SessionTimeout: 10},
		"threshold":           {Servers: servers, Threshold: math.NaN()},
		"no bug":              {Servers: servers, Bug: "zk"},
	} {
		if _, err := New(config); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%+v gave %v, not a word of %q", config, err, want)
		}
	}
}
