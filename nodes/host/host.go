// Package host runs a node for real: one loop feeds its step function from
// gRPC and a clock, and carries out the effects on a folder and the network.
package host

import (
	"context"
	"errors"
	"fmt"
	"log"
	"math/rand/v2"
	"net"
	"slices"
	"sync"
	"time"

	"google.golang.org/grpc"
	"google.golang.org/grpc/health"
	"google.golang.org/grpc/health/grpc_health_v1"
	"google.golang.org/grpc/reflection"

	"github.com/mutiny/mutiny/checkers/history"
	"github.com/mutiny/mutiny/nodes"
	"github.com/mutiny/mutiny/nodes/clock"
	"github.com/mutiny/mutiny/nodes/host/wire"
)

const (
	// queueLimit bounds every queue. What does not fit is dropped or refused, as a network may.
	queueLimit = 1 << 14
	// maxSleep bounds how late a timer is when the clock's rate changes during the wait.
	maxSleep = 50 * time.Millisecond
	// stopGrace is how long open calls may hold up a node that is stopping.
	stopGrace = 500 * time.Millisecond
)

// ErrRestart is what Run returns when an operator has asked for a restart.
var ErrRestart = errors.New("an operator asked for a restart")

// Config says which node to run, and where.
type Config struct {
	// Name is the algorithm's. A folder made by one is refused by another.
	Name      string
	Algorithm nodes.Algorithm
	Transport Transport
	ID        int
	// Peers has every node, this one included.
	Peers wire.Addresses
	// Listener is closed when the node stops.
	Listener net.Listener
	// Dir is the data folder. It is made if need be.
	Dir string
	Log *log.Logger
}

// Transport carries one algorithm's messages between nodes.
type Transport interface {
	// open registers the services that peers call, and returns the members' ids.
	open(ctx context.Context, h *host) ([]int, error)
	// send queues messages, or drops them. Only the loop calls it, and it never blocks.
	send(sends []nodes.Send)
}

type host struct {
	Config
	clock  *clock.Clock
	disk   *disk
	server *grpc.Server
	inbox  *wire.Queue[nodes.Input]
	// tasks are the goroutines that end with the context.
	tasks    sync.WaitGroup
	callers  callers
	stop     context.CancelCauseFunc
	stopping <-chan struct{}

	mu     sync.Mutex
	status history.Status
}

// Run runs a node until ctx ends, and then returns nil. It stops with an error
// if the node refuses to start or the disk fails.
func Run(ctx context.Context, config Config) error {
	defer config.Listener.Close()
	if config.Peers[config.ID] == "" {
		return fmt.Errorf("n%d is not among the peers %v", config.ID, config.Peers)
	}
	h := &host{Config: config, server: wire.NewServer(), inbox: wire.NewQueue[nodes.Input](queueLimit)}
	var err error
	if h.clock, err = clock.Open(); err != nil {
		return err
	}
	if h.disk, err = openDisk(h.Dir, fmt.Sprintf("%s n%d", h.Name, h.ID)); err != nil {
		return err
	}
	defer h.disk.close()

	ctx, h.stop = context.WithCancelCause(ctx)
	h.stopping = ctx.Done()
	defer h.shutDown()
	out := nodes.Output{Wake: nodes.NoWake}
	node, err := h.start(ctx, &out)
	if err != nil {
		return err
	}
	h.registerServices()
	grpc_health_v1.RegisterHealthServer(h.server, health.NewServer())
	reflection.Register(h.server)
	failed := make(chan error, 1)
	h.tasks.Go(func() { failed <- h.server.Serve(h.Listener) })
	h.Log.Printf("%s n%d listens on %v, with its data in %s", h.Name, h.ID, h.Listener.Addr(), h.Dir)
	return h.loop(ctx, node, &out, failed)
}

// shutDown lets the answers that are on their way get out.
func (h *host) shutDown() {
	h.stop(nil)
	defer time.AfterFunc(stopGrace, h.server.Stop).Stop()
	h.server.GracefulStop()
	h.tasks.Wait()
}

func (h *host) start(ctx context.Context, out *nodes.Output) (nodes.Node, error) {
	files, err := h.disk.load()
	if err != nil {
		return nil, err
	}
	peers, err := h.Transport.open(ctx, h)
	if err != nil {
		return nil, err
	}
	random := rand.New(rand.NewPCG(rand.Uint64(), rand.Uint64()))
	node, err := h.Algorithm.Start(nodes.Boot{ID: h.ID, Peers: peers, Now: h.clock.Now(), Rand: random, Files: files}, out)
	if err != nil {
		return nil, fmt.Errorf("n%d cannot start from %s: %w", h.ID, h.Dir, err)
	}
	h.status = node.Status()
	if err := h.carryOut(out); err != nil {
		return nil, err
	}
	*out = nodes.Output{Wake: out.Wake, Moments: out.Moments}
	return node, h.disk.markUsed()
}

func (h *host) loop(ctx context.Context, node nodes.Node, out *nodes.Output, failed <-chan error) error {
	timer := time.NewTimer(0)
	defer timer.Stop()
	// alarm is the Wake that the timer is set for. Most steps only put Wake
	// off, and then it is cheaper to let the timer go off early.
	alarm := time.Duration(0)
	for {
		if err := h.carryOut(out); err != nil {
			return err
		}
		h.report(node.Status(), out.Moments)
		wake := out.Wake
		out.Reset()
		for {
			if wake < alarm {
				alarm = wake
				timer.Reset(min(h.clock.Until(wake), maxSleep))
			}
			select {
			case <-h.inbox.Ready():
			case <-timer.C:
				alarm = nodes.NoWake
			case err := <-failed:
				return err
			case <-h.stopping:
				if errors.Is(context.Cause(ctx), ErrRestart) {
					return ErrRestart
				}
				return nil
			}
			// The clock is read last, so that no input is newer than the step's time.
			inputs := h.inbox.Take()
			if now := h.clock.Now(); len(inputs) > 0 || now.Mono >= wake {
				node.Step(now, inputs, out)
				break
			}
		}
	}
}

func (h *host) carryOut(out *nodes.Output) error {
	h.Transport.send(out.Early)
	for i := range out.Disk {
		// After a failed write or sync no one knows what the disk holds, so the node must stop.
		if err := h.disk.apply(&out.Disk[i]); err != nil {
			return fmt.Errorf("n%d stops, because its disk failed: %w", h.ID, err)
		}
	}
	h.Transport.send(out.Sends)
	h.callers.deliver(out.Replies)
	return nil
}

// report publishes the node's status, and logs what a person would want to follow.
func (h *host) report(status history.Status, moments []nodes.Moment) {
	h.mu.Lock()
	before := h.status
	h.status = status
	h.mu.Unlock()
	// A node with many groups may have a thousand of one moment in a step.
	for len(moments) > 0 {
		moment, all := moments[0], len(moments)
		moments = slices.DeleteFunc(moments, func(m nodes.Moment) bool { return m == moment })
		if times := all - len(moments); times > 1 {
			h.Log.Printf("%d times %s", times, MomentText(moment))
		} else {
			h.Log.Print(MomentText(moment))
		}
	}
	switch {
	case status.Role == before.Role && status.Term == before.Term && status.Leader == before.Leader:
	case status.Leader == 0 || status.Leader == h.ID:
		h.Log.Printf("now %s, term %d", status.Role, status.Term)
	default:
		h.Log.Printf("now %s of n%d, term %d", status.Role, status.Leader, status.Term)
	}
}

// MomentText is what a node logs at a moment.
func MomentText(moment nodes.Moment) string { return "<" + string(moment) + ">" }

func (h *host) currentStatus() history.Status {
	h.mu.Lock()
	defer h.mu.Unlock()
	return h.status
}
