package live

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"net"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	"google.golang.org/grpc"
	"google.golang.org/grpc/backoff"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/credentials/insecure"
	"google.golang.org/grpc/status"
	"google.golang.org/protobuf/proto"

	"github.com/mutiny/mutiny/harness/agent"
	"github.com/mutiny/mutiny/harness/cluster"
	"github.com/mutiny/mutiny/nemesis"
	"github.com/mutiny/mutiny/proto/agentpb"
)

// stopPatience bounds the wait for the end of a node and its log.
const stopPatience = 20 * time.Second

// node is the harness's end of one agent.
type node struct {
	cluster  *liveCluster
	name     string
	role     *cluster.Role
	host     Host
	endpoint cluster.Endpoint
	log      *logFile
	status   *statusWatch

	conn  *grpc.ClientConn
	agent agentpb.AgentClient
	order *agentpb.Order
	// silent is closed once the agent's reports have ended. It is nil if they never began.
	silent chan struct{}

	// stopped says, once the agent is silent, that it ended its run in good order.
	stopped bool

	started       atomic.Bool
	failedToStart chan error
}

func newNode(c *liveCluster, index int) *node {
	spec := c.spec.Nodes[index]
	return &node{
		cluster: c, name: spec.Name, role: spec.Role, host: c.site.Hosts[index], endpoint: c.endpoints[index],
		log:           newLogFile(spec.Log, func(err error) { c.broke(fmt.Errorf("write the log of %s: %w", spec.Name, err)) }),
		status:        &statusWatch{id: index + 1, events: c.events},
		failedToStart: make(chan error, 1),
	}
}

// token sends the run's secret with each order.
type token string

func (t token) GetRequestMetadata(context.Context, ...string) (map[string]string, error) {
	return map[string]string{agent.TokenKey: string(t)}, nil
}

func (token) RequireTransportSecurity() bool { return false }

// attend has the agent prepare the node, and begins to follow its reports.
func (n *node) attend(ctx context.Context) (err error) {
	n.conn, err = grpc.NewClient("passthrough:///agent",
		grpc.WithTransportCredentials(insecure.NewCredentials()),
		grpc.WithPerRPCCredentials(token(n.cluster.site.Token)),
		grpc.WithContextDialer(func(ctx context.Context, _ string) (net.Conn, error) { return n.host.Dial(ctx, agent.Port) }),
		grpc.WithConnectParams(grpc.ConnectParams{
			Backoff:           backoff.Config{BaseDelay: 5 * time.Millisecond, Multiplier: 1.3, MaxDelay: 100 * time.Millisecond},
			MinConnectTimeout: orderPatience,
		}))
	if err != nil {
		return err
	}
	n.agent = agentpb.NewAgentClient(n.conn)

	// The stream outlasts ctx, so that an interrupted run still gets its logs.
	ctx, cancel := context.WithTimeout(ctx, orderPatience)
	defer cancel()
	defer context.AfterFunc(ctx, func() { _ = n.conn.Close() })()
	reports, err := n.agent.Attend(context.Background(), n.setup(), grpc.WaitForReady(true))
	if err != nil {
		return fmt.Errorf("the agent of %s did not come up within %v", n.name, orderPatience)
	}
	first, err := reports.Recv()
	if err != nil {
		return agentError(n.name, err)
	}
	n.silent = make(chan struct{})
	go n.follow(reports, time.Now().Add(-time.Duration(first.Time)))
	return nil
}

func (n *node) setup() *agentpb.Setup {
	all := members(n.cluster.spec, n.cluster.site.Hosts)
	self := n.endpoint.Member
	setup := &agentpb.Setup{
		Index: int32(self.ID - 1), Home: n.host.Home, User: n.host.User, Again: n.cluster.site.Keep != nil,
		Command: slices.Clone(n.role.Command(self, all)), Env: slices.Clone(n.host.Env), Files: map[string][]byte{},
	}
	if n.host.Program != "" {
		setup.Command[0] = n.host.Program
	}
	for _, member := range all {
		setup.Peers = append(setup.Peers, &agentpb.Peer{Name: member.Name, Ip: member.IP})
	}
	for _, kind := range n.cluster.spec.Faults {
		setup.Faults = append(setup.Faults, string(kind))
	}
	if n.role.Env != nil {
		env := n.role.Env(self, all)
		for _, name := range slices.Sorted(maps.Keys(env)) {
			setup.Env = append(setup.Env, name+"="+env[name])
		}
	}
	if n.role.Files != nil {
		for name, text := range n.role.Files(self, all) {
			setup.Files[name] = []byte(text)
		}
	}
	return setup
}

// follow turns reports into events. The agent's clock was at zero when this machine's was at born.
func (n *node) follow(reports grpc.ServerStreamingClient[agentpb.Report], born time.Time) {
	defer close(n.silent)
	for {
		report, err := reports.Recv()
		if err != nil {
			n.stopped = errors.Is(err, io.EOF)
			n.blameMachine(agentGone(n.name))
			return
		}
		// No report comes from the future, so the quickest one gives the best estimate.
		if latest := time.Now().Add(-time.Duration(report.Time)); latest.Before(born) {
			born = latest
		}
		switch what := report.What.(type) {
		case *agentpb.Report_Log:
			n.log.write(born.Add(time.Duration(report.Time)), what.Log)
			n.noticeMoments(what.Log)
			if err := diskFull(n.name, what.Log); err != nil {
				n.blameMachine(err)
			}
		case *agentpb.Report_Died:
			n.died(what.Died)
		case *agentpb.Report_Stalled:
			if n.started.Load() {
				n.cluster.events.Put(cluster.Event{Kind: cluster.Stalled, Node: n.endpoint.ID, Length: time.Duration(what.Stalled)})
			}
		}
	}
}

func (n *node) noticeMoments(lines []byte) {
	for moment, text := range n.role.Moments {
		for range bytes.Count(lines, []byte(text)) {
			n.cluster.events.Put(cluster.Event{Kind: cluster.Happened, Node: n.endpoint.ID, Moment: moment})
		}
	}
}

func (n *node) died(report []byte) {
	text := strings.TrimSpace(strings.ToValidUTF8(string(report), "\uFFFD"))
	if err := cmp.Or(diskFull(n.name, report), killedFromOutside(n.name, text)); err != nil {
		n.blameMachine(err)
		return
	}
	n.failToStart(fmt.Errorf("%s ended before it was ready: %s", n.name, text))
	n.cluster.events.Put(cluster.Event{Kind: cluster.Died, Node: n.endpoint.ID, Text: text})
}

// blameMachine ends the run without a verdict.
func (n *node) blameMachine(err error) {
	n.failToStart(err)
	n.cluster.broke(err)
}

func (n *node) failToStart(err error) {
	select {
	case n.failedToStart <- err:
	default:
	}
}

// apply gives the agent its part of a state, unless that has not changed.
func (n *node) apply(ctx context.Context, state nemesis.State) ([]cluster.ProbeFailure, error) {
	order := orderFor(state, n.endpoint.ID)
	if proto.Equal(order, n.order) {
		return nil, nil
	}
	n.order = order
	probed, err := n.agent.Apply(ctx, order)
	if err != nil {
		return nil, agentError(n.name, err)
	}
	n.status.setAbsent(order.Down || order.Paused)
	var failures []cluster.ProbeFailure
	for _, failure := range probed.Failures {
		failures = append(failures, cluster.ProbeFailure{Kind: nemesis.Kind(failure.Kind), Text: failure.Text})
	}
	return failures, nil
}

func orderFor(state nemesis.State, id int) *agentpb.Order {
	s := state.Node(id)
	order := &agentpb.Order{
		Down: s.Down, PowerLost: s.PowerLost, Corrupt: s.Corrupt, Paused: s.Paused, SyncDelay: int64(s.SyncDelay),
		ClockOffset: int64(s.Clock.Offset), ClockRate: s.Clock.Rate,
		ClockStrobe: int64(s.Clock.Strobe), ClockStrobePeriod: int64(s.Clock.StrobePeriod),
	}
	for from := range state.Nodes {
		k := state.Link(from+1, id)
		order.Links = append(order.Links, &agentpb.Link{Cut: k.Cut, Delay: int64(k.Delay), Jitter: int64(k.Jitter), Loss: k.Loss, Duplicate: k.Duplicate})
	}
	return order
}

func (n *node) listening(ctx context.Context, port int) error {
	if _, err := n.agent.Listening(ctx, &agentpb.Port{Port: int32(port)}); err != nil {
		return errors.New(status.Convert(err).Message())
	}
	return nil
}

// stop ends the node and its agent, and completes its log.
func (n *node) stop() error {
	var frozen error
	if n.silent != nil {
		ctx, cancel := context.WithTimeout(context.Background(), stopPatience)
		defer cancel()
		// A dial to an agent that is gone would hang, and look like a frozen one.
		go func() {
			<-n.silent
			cancel()
		}()
		// An agent that cannot stop goes with its site.
		if _, err := n.agent.Stop(ctx, &agentpb.Done{}); err == nil {
			<-ctx.Done()
		} else if status.Code(err) == codes.DeadlineExceeded {
			// It has not said when its stall began, so none of its node's silence may be held against the system.
			n.cluster.events.Put(cluster.Event{Kind: cluster.Stalled, Node: n.endpoint.ID, Length: n.cluster.Now()})
			frozen = agentError(n.name, err)
		}
	}
	if n.conn != nil {
		_ = n.conn.Close()
	}
	if n.silent != nil {
		<-n.silent
	}
	return errors.Join(frozen, n.log.failure())
}
