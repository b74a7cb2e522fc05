package live

import (
	"context"
	"io"
	"sync"
	"time"

	"github.com/mutiny/mutiny/checkers/history"
	"github.com/mutiny/mutiny/harness/cluster"
)

const (
	pollEvery = 25 * time.Millisecond
	// pollPatience can be long, since nodes that are down or paused are known to be silent without asking.
	pollPatience = 2 * time.Second
	// progressEvery spaces the reports in which only the log has moved.
	progressEvery = 100 * time.Millisecond
)

// statusWatch follows one node's view of the election.
type statusWatch struct {
	id     int
	events *mailbox[cluster.Event]

	mu     sync.Mutex
	absent bool
	// abandon ends the question in flight, whose answer would be out of date.
	abandon  context.CancelFunc
	last     history.Status
	reported time.Time
}

// setAbsent says whether the node is down or paused.
func (w *statusWatch) setAbsent(absent bool) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.absent = absent; absent {
		if w.abandon != nil {
			w.abandon()
		}
		w.report(history.Status{})
	}
}

func (w *statusWatch) poll(ctx context.Context, role *cluster.Role, node cluster.Endpoint) {
	var observer cluster.Observer
	defer func() { closeIfCloser(observer) }()
	ticker := time.NewTicker(pollEvery)
	defer ticker.Stop()
	for {
		w.ask(ctx, func(ctx context.Context) (history.Status, error) {
			if observer == nil {
				made, err := role.Observe(ctx, node)
				if err != nil {
					return history.Status{}, err
				}
				observer = made
			}
			return observer.Status(ctx)
		})
		select {
		case <-ticker.C:
		case <-ctx.Done():
			return
		}
	}
}

func (w *statusWatch) ask(ctx context.Context, question func(context.Context) (history.Status, error)) {
	wanted, abandon := context.WithCancel(ctx)
	defer abandon()
	w.mu.Lock()
	absent := w.absent
	w.abandon = abandon
	w.mu.Unlock()
	if absent {
		return
	}

	ctx, cancel := context.WithTimeout(wanted, pollPatience)
	defer cancel()
	var status history.Status
	if safely(func() (err error) { status, err = question(ctx); return err }) != nil {
		status = history.Status{}
	}
	w.mu.Lock()
	defer w.mu.Unlock()
	if wanted.Err() == nil {
		w.report(status)
	}
}

func (w *statusWatch) report(status history.Status) {
	sameView := status.Role == w.last.Role && status.Term == w.last.Term && status.Leader == w.last.Leader
	if status == w.last || sameView && time.Since(w.reported) < progressEvery {
		return
	}
	w.last, w.reported = status, time.Now()
	w.events.Put(cluster.Event{Kind: cluster.StatusChanged, Node: w.id, Status: status})
}

// closeIfCloser ignores failure, which says nothing of the system and comes too late to matter.
func closeIfCloser(thing any) {
	if closer, ok := thing.(io.Closer); ok {
		_ = safely(closer.Close)
	}
}
