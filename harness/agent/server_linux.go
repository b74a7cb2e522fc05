package agent

import (
	"context"
	"crypto/subtle"
	"errors"
	"fmt"
	"net"
	"os"
	"strconv"
	"sync"
	"sync/atomic"
	"syscall"
	"time"

	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/metadata"
	"google.golang.org/grpc/status"

	"github.com/mutiny/mutiny/proto/agentpb"
)

// Serve takes orders until the harness has come and gone, or ctx ends. The
// kernel then ends the node, as it does every process whose PID 1 exits.
func Serve(ctx context.Context) error {
	// An agent signals "every other process", which must mean only its node's.
	token := os.Getenv(TokenVariable)
	if os.Getpid() != 1 || token == "" {
		return errors.New("an agent runs only where Mutiny starts it, as the first process of a container or namespace")
	}
	environment := os.Environ()
	if err := os.Unsetenv(TokenVariable); err != nil {
		return err
	}
	listener, err := net.Listen("tcp4", ":"+strconv.Itoa(Port))
	if err != nil {
		return err
	}
	over, exit := context.WithCancel(ctx)
	defer exit()
	s := &server{born: time.Now(), reports: make(chan *agentpb.Report, 1024), stopped: make(chan struct{}), listener: listener, exit: exit}
	rpc := grpc.NewServer(requireToken(token)...)
	agentpb.RegisterAgentServer(rpc, s)
	time.AfterFunc(Patience, func() {
		if !s.attended.Load() {
			exit()
		}
	})
	context.AfterFunc(ctx, rpc.Stop)
	go rpc.Serve(listener) //nolint:errcheck // It fails when Stop closes the listener.

	<-over.Done()
	// A harness that has stopped reading must not keep the agent alive.
	time.AfterFunc(5*time.Second, rpc.Stop)
	rpc.GracefulStop()
	if ctx.Err() != nil || !s.cleared.Load() {
		return nil
	}
	// Only a new program is surely rid of all that the last run set up in this one.
	return syscall.Exec("/proc/self/exe", os.Args, environment)
}

func requireToken(token string) []grpc.ServerOption {
	check := func(ctx context.Context) error {
		given := metadata.ValueFromIncomingContext(ctx, TokenKey)
		if len(given) != 1 || subtle.ConstantTimeCompare([]byte(given[0]), []byte(token)) != 1 {
			return status.Error(codes.Unauthenticated, "this order lacks the run's token")
		}
		return nil
	}
	return []grpc.ServerOption{
		grpc.UnaryInterceptor(func(ctx context.Context, request any, _ *grpc.UnaryServerInfo, handle grpc.UnaryHandler) (any, error) {
			if err := check(ctx); err != nil {
				return nil, err
			}
			return handle(ctx, request)
		}),
		grpc.StreamInterceptor(func(server any, stream grpc.ServerStream, _ *grpc.StreamServerInfo, handle grpc.StreamHandler) error {
			if err := check(stream.Context()); err != nil {
				return err
			}
			return handle(server, stream)
		}),
	}
}

type server struct {
	agentpb.UnimplementedAgentServer
	born     time.Time
	attended atomic.Bool
	reports  chan *agentpb.Report
	// stopped is closed once Stop has been carried out, with stopErr.
	stopped  chan struct{}
	stopErr  error
	listener net.Listener
	exit     func()
	// cleared says that the agent is fit for another run.
	cleared atomic.Bool

	// mu is held for the whole of an order.
	mu   sync.Mutex
	node *node
	ip   atomic.Value
	// lastStall ends the watch for stalls, once that has reported the one in which it may be.
	lastStall func()
}

var errNoNode = status.Error(codes.FailedPrecondition, "the agent has no node")

func (s *server) report(report *agentpb.Report) {
	report.Time = int64(time.Since(s.born))
	s.reports <- report
}

func (s *server) Attend(setup *agentpb.Setup, stream grpc.ServerStreamingServer[agentpb.Report]) error {
	if s.attended.Swap(true) {
		return status.Error(codes.AlreadyExists, "the agent has a harness already")
	}
	defer s.exit()
	node, err := newNode(setup, s.report)
	if err != nil {
		return err
	}
	watch, endWatch := context.WithCancel(stream.Context())
	defer endWatch()
	stalled := func(length time.Duration) {
		s.report(&agentpb.Report{What: &agentpb.Report_Stalled{Stalled: int64(length)}})
	}
	var watching sync.WaitGroup
	watching.Go(func() { WatchStalls(watch, stalled) })
	go watchStarvation(watch, stalled)
	s.mu.Lock()
	s.node, s.lastStall = node, func() { endWatch(); watching.Wait() }
	s.mu.Unlock()
	s.ip.Store(setup.Peers[setup.Index].Ip)
	if err := stream.Send(&agentpb.Report{Time: int64(time.Since(s.born))}); err != nil {
		return err
	}
	for {
		select {
		case report := <-s.reports:
			if err := stream.Send(report); err != nil {
				return err
			}
		case <-s.stopped:
			if len(s.reports) == 0 {
				return s.stopErr
			}
		case <-stream.Context().Done():
			return stream.Context().Err()
		}
	}
}

func (s *server) Apply(ctx context.Context, order *agentpb.Order) (*agentpb.Probed, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.node == nil {
		return nil, errNoNode
	}
	failures, err := s.node.apply(ctx, order)
	return &agentpb.Probed{Failures: failures}, err
}

func (s *server) Listening(ctx context.Context, port *agentpb.Port) (*agentpb.Done, error) {
	ip := s.ip.Load()
	if ip == nil {
		return nil, errNoNode
	}
	conn, err := new(net.Dialer).DialContext(ctx, "tcp4", fmt.Sprintf("%s:%d", ip, port.Port))
	if err != nil {
		return nil, err
	}
	return &agentpb.Done{}, conn.Close()
}

func (s *server) Settle(context.Context, *agentpb.Done) (*agentpb.Done, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.node == nil {
		return nil, errNoNode
	}
	return &agentpb.Done{}, s.node.disk.settle()
}

func (s *server) Stop(context.Context, *agentpb.Done) (*agentpb.Done, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.node == nil {
		return nil, errNoNode
	}
	s.lastStall()
	// A harness that comes again must not reach this server.
	err := errors.Join(s.listener.Close(), s.node.close())
	if err == nil && s.node.again {
		err = s.node.clear()
		s.cleared.Store(err == nil)
	}
	s.node, s.stopErr = nil, err
	close(s.stopped)
	return &agentpb.Done{}, err
}
