package live_test

import (
	"context"
	"fmt"
	"math/rand/v2"
	"net"
	"path/filepath"
	"regexp"
	goruntime "runtime"
	"strings"
	"testing"
	"time"

	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/credentials/insecure"
	"google.golang.org/grpc/metadata"
	"google.golang.org/grpc/status"

	"github.com/mutiny/mutiny/checkers/history"
	"github.com/mutiny/mutiny/harness/agent"
	"github.com/mutiny/mutiny/harness/cluster"
	"github.com/mutiny/mutiny/nemesis"
	"github.com/mutiny/mutiny/proto/agentpb"
)

// TestContract is what every live runtime must do. Its steps share one cluster, in order.
func TestContract(t *testing.T) {
	t.Parallel()
	eachRuntime(t, func(t *testing.T, on runtime) {
		role := specimenRole("specimen")
		role.Observe = func(_ context.Context, node cluster.Endpoint) (cluster.Observer, error) {
			return specimenClient{node}, nil
		}
		role.Env = func(self cluster.Member, _ []cluster.Member) map[string]string {
			return map[string]string{"WHO": self.Name + " $HOME"}
		}
		role.Files = func(_ cluster.Member, all []cluster.Member) map[string]string {
			return map[string]string{"etc/last-peer": all[len(all)-1].IP}
		}
		faults := []nemesis.Kind{nemesis.Partition, nemesis.Crash, nemesis.Pause, nemesis.Delay, nemesis.Loss, nemesis.Duplicate}
		if clocksSkew {
			faults = append(faults, nemesis.Clock)
		}
		r := on.rig(t, specOf(role, 3, faults...))
		for _, step := range []struct {
			name string
			run  func(*testing.T, *rig)
		}{
			{"setup", testSetup}, {"token", testToken}, {"partition", testPartition}, {"crash", testCrash},
			{"pause", testPause}, {"clock", testClock}, {"loss", testLoss}, {"duplicate", testDuplicate},
			{"delay", testDelay}, {"overlap", testOverlap}, {"death", testDeath}, {"logs", testLogs},
		} {
			if !t.Run(step.name, func(t *testing.T) { r.t = t; step.run(t, r) }) {
				return
			}
		}
	})
}

func testSetup(t *testing.T, r *rig) {
	equal(t, "environment", r.ask(2, "env WHO"), "n2 $HOME")
	equal(t, "the token in the node's environment", r.ask(2, "env", agent.TokenVariable), "")
	equal(t, "config file", r.ask(1, "cat", r.ask(1, "config")+"/etc/last-peer"), r.ask(3, "ip"))
	addr := r.ask(1, "addr")
	if !strings.HasPrefix(addr, "127.0.0.1:") {
		t.Fatalf("the node is at %s", addr)
	}
	conn, err := net.Dial("tcp", addr)
	if err != nil {
		t.Fatal(err)
	}
	defer conn.Close()
	var answer string
	fmt.Fprintln(conn, "env WHO")
	_, _ = fmt.Fscan(conn, &answer)
	equal(t, "the node at Addr", answer, "n1")
}

func testToken(t *testing.T, r *rig) {
	conn, err := grpc.NewClient(r.ask(1, "agent"), grpc.WithTransportCredentials(insecure.NewCredentials()))
	if err != nil {
		t.Fatal(err)
	}
	defer conn.Close()
	for _, ctx := range []context.Context{t.Context(), metadata.AppendToOutgoingContext(t.Context(), agent.TokenKey, "wrong")} {
		_, err = agentpb.NewAgentClient(conn).Apply(ctx, &agentpb.Order{Down: true})
		equal(t, "an order without the token", status.Code(err), codes.Unauthenticated)
		reports, err := agentpb.NewAgentClient(conn).Attend(ctx, &agentpb.Setup{})
		if err == nil {
			_, err = reports.Recv()
		}
		equal(t, "attending without the token", status.Code(err), codes.Unauthenticated)
	}
}

func testPartition(t *testing.T, r *rig) {
	r.apply(func(s nemesis.State) { s.Link(1, 2).Cut = true })
	equal(t, "packets over the cut", r.delivered(1, 2, 5), 0)
	equal(t, "packets the other way", r.delivered(2, 1, 5), 5)
	equal(t, "packets from a third node", r.delivered(3, 2, 5), 5)
	r.apply(nil)
	equal(t, "packets after healing", r.delivered(1, 2, 5), 5)
}

func (r *rig) awaitStatus(node int, want history.Status) {
	r.t.Helper()
	r.await(cluster.StatusChanged, func(e cluster.Event) bool { return e.Node == node && e.Status == want })
}

func testCrash(t *testing.T, r *rig) {
	r.awaitStatus(1, history.Status{Role: history.Follower, Term: 1})
	r.ask(1, "fork")
	equal(t, "processes with a child", r.number(1, "processes"), 3)
	r.apply(func(s nemesis.State) { s.Node(1).Down = true })
	r.awaitStatus(1, history.Status{})
	if done := r.try(1, patience, "lives"); done.Outcome == history.OK {
		t.Error("a killed node answered")
	}
	r.apply(nil)
	r.awaitStatus(1, history.Status{Role: history.Follower, Term: 2})
	equal(t, "processes after the restart", r.number(1, "processes"), 2)
}

func testPause(t *testing.T, r *rig) {
	r.apply(func(s nemesis.State) { s.Node(2).Paused = true })
	r.awaitStatus(2, history.Status{})
	equal(t, "asking a paused node", r.try(2, 100*time.Millisecond, "lives").Outcome, history.Info)
	r.apply(nil)
	equal(t, "lives after a pause", r.number(2, "lives"), 1)
}

// clocksSkew says whether the specimen, which is not one of Mutiny's own nodes, can have clock faults.
const clocksSkew = goruntime.GOARCH == "amd64"

func (r *rig) hoursAhead(node int) time.Duration {
	return time.Until(time.Unix(0, int64(r.number(node, "wall")))).Round(time.Hour) / time.Hour
}

func testClock(t *testing.T, r *rig) {
	if !clocksSkew {
		t.Skip("the clocks of other programs can be skewed only on amd64")
	}
	hoursAhead := r.hoursAhead
	r.apply(func(s nemesis.State) {
		s.Node(1).Clock.Offset = -5 * time.Hour
		s.Node(2).Clock = nemesis.Skew{Strobe: 3 * time.Hour, StrobePeriod: 3 * time.Millisecond}
		s.Node(3).Clock.Rate = 0.01
	})
	equal(t, "hours ahead after a jump", hoursAhead(1), -5)
	eventually(t, "the strobe to be on", func() bool { return hoursAhead(2) == 3 })
	eventually(t, "the strobe to be off", func() bool { return hoursAhead(2) == 0 })
	began := time.Now()
	first := r.number(3, "mono")
	time.Sleep(20 * time.Millisecond)
	if passed := time.Duration(r.number(3, "mono") - first); passed < 200*time.Microsecond || passed > time.Since(began)/100 {
		t.Errorf("at a hundredth of the rate, %v passed in %v", passed, time.Since(began))
	}
	r.apply(nil)
	equal(t, "hours ahead after the repair", hoursAhead(1), 0)
}

// share sends in rounds that fit the specimen's socket buffer, so that a busy machine loses none.
func (r *rig) share(from, to int) float64 {
	const rounds, each = 80, 100
	arrived := 0
	for range rounds {
		arrived += r.delivered(from, to, each)
	}
	return float64(arrived) / (rounds * each)
}

// With 8,000 packets, three points are nearly six standard deviations.
func testLoss(t *testing.T, r *rig) {
	r.apply(func(s nemesis.State) { s.Link(1, 2).Loss = 0.3 })
	lost := 1 - r.share(1, 2)
	t.Logf("30%% loss measures %.1f%%", 100*lost)
	if lost < 0.27 || lost > 0.33 {
		t.Fail()
	}
	equal(t, "packets the other way", r.delivered(2, 1, 100), 100)
	r.apply(nil)
	equal(t, "packets after the repair", r.delivered(1, 2, 100), 100)
}

func testDuplicate(t *testing.T, r *rig) {
	r.apply(func(s nemesis.State) { s.Link(1, 2).Duplicate, s.Link(3, 2).Duplicate = 0.3, 1 })
	repeated := r.share(1, 2) - 1
	t.Logf("30%% duplication measures %.1f%%", 100*repeated)
	if repeated < 0.27 || repeated > 0.33 {
		t.Fail()
	}
	equal(t, "packets when all are repeated", r.delivered(3, 2, 50), 100)
	r.apply(nil)
	equal(t, "packets after the repair", r.delivered(3, 2, 50), 50)
}

// travel returns the median time that packets take over a link.
func (r *rig) travel(from, to, count int) time.Duration {
	tag := r.send(from, to, count)
	eventually(r.t, "delayed packets", func() bool { return r.number(to, "heard", tag) == count })
	return time.Duration(r.number(to, "median", tag))
}

// A busy machine can only add to a delay, so its upper bound is left to BenchmarkDelay.
func testDelay(t *testing.T, r *rig) {
	r.apply(func(s nemesis.State) { s.Link(1, 2).Delay, s.Link(3, 2).Delay = 50*time.Millisecond, time.Hour })
	if took := r.travel(1, 2, 50); took < 50*time.Millisecond {
		t.Errorf("a delay of 50ms measures %v", took)
	}
	equal(t, "packets the other way", r.delivered(2, 3, 50), 50)
	held := r.send(3, 2, 50)
	r.drain(2)
	equal(t, "packets that are due in an hour", r.number(2, "heard", held), 0)
	r.apply(nil)
	eventually(t, "the repair to release held packets", func() bool { return r.number(2, "heard", held) == 50 })
}

// testOverlap queues states with every fault at once. No probe may fail, and no kill may pass for a death.
func testOverlap(t *testing.T, r *rig) {
	const states = 60
	random := rand.New(rand.NewPCG(1, 2))
	sometimes := func(amount float64) float64 { return amount * float64(random.IntN(3)/2) }
	for range states {
		state := nemesis.Healthy(3)
		for i := range state.Nodes {
			state.Nodes[i] = nemesis.NodeState{Down: sometimes(1) > 0, Paused: sometimes(1) > 0, Clock: nemesis.Skew{
				Offset: time.Duration(sometimes(-1e9)), Rate: sometimes(1.7),
				Strobe: time.Duration(sometimes(1e8)), StrobePeriod: time.Duration(sometimes(1e6)),
			}}
		}
		for i := range state.Links {
			state.Links[i] = nemesis.LinkState{
				Cut: sometimes(1) > 0, Loss: sometimes(random.Float64()), Duplicate: sometimes(random.Float64()),
				Delay: time.Duration(sometimes(random.Float64() * 2e7)), Jitter: time.Duration(sometimes(1e7)),
			}
		}
		r.Apply(state)
	}
	for range states {
		if failures := r.await(cluster.Applied, nil).Failures; len(failures) > 0 {
			t.Errorf("probes failed: %v", failures)
		}
	}
	r.apply(nil)
	equal(t, "packets after it all", r.delivered(1, 2, 5), 5)
}

func testDeath(t *testing.T, r *rig) {
	r.ask(3, "fork")
	r.try(3, patience, "die")
	died := r.await(cluster.Died, nil)
	equal(t, "the node that died", died.Node, 3)
	equal(t, "its report", died.Text, "exited with status 7\nlistening\nlast words")
	r.apply(func(s nemesis.State) { s.Node(3).Down = true })
	r.apply(nil)
	equal(t, "processes after the restart", r.number(3, "processes"), 2)
}

func testLogs(t *testing.T, r *rig) {
	r.ask(1, "flood")
	if log := r.log(1); len(log) > 10<<20 || !strings.Contains(log, "[mutiny] dropped") {
		t.Errorf("a flood of 30 MB left a log of %d bytes that ends %q", len(log), log[len(log)-100:])
	}
	log := r.log(3)
	for _, pattern := range []string{`\A(-?\d+\.\d{6} .*\n)+\z`, `(?m)^-?0\.\d+ listening$`, `(?m)^\d+\.\d+ last words$`} {
		if !regexp.MustCompile(pattern).MatchString(log) {
			t.Errorf("the log does not match %s:\n%s", pattern, log)
		}
	}
}

func TestFailedStartGivesTheCause(t *testing.T) {
	t.Parallel()
	eachRuntime(t, func(t *testing.T, on runtime) {
		slow := specOf(specimenRole("idle"), 1)
		slow.StartTimeout = 1500 * time.Millisecond
		missing := specimenRole("")
		missing.Command = func(cluster.Member, []cluster.Member) []string { return []string{"no-such-program"} }
		for want, spec := range map[string]cluster.Spec{
			`n1 ended before it was ready: exited with status 3\nno such flag`: specOf(specimenRole("quit"), 1),
			`(?s)n1 was not ready within 1.5s.*\[mutiny\] started`:             slow,
			`the program of n1 is not on this machine.*no-such-program`:        specOf(missing, 1),
			`1 to 63 nodes, not 64`: specOf(missing, 64),
		} {
			if _, err := on.start(t.Context(), spec); err == nil || !regexp.MustCompile(want).MatchString(err.Error()) {
				t.Errorf("got %v, want %s", err, want)
			}
		}
	})
}

func TestLocalNodesWriteOnlyInTheirRunsFolder(t *testing.T) {
	onLocal.require(t)
	r := onLocal.rig(t, specOf(specimenRole("specimen"), 1))
	equal(t, "writing to TMPDIR", r.ask(1, "touch", r.ask(1, "env TMPDIR")+"/file"), "<nil>")
	equal(t, "writing to shared memory", r.ask(1, "touch /dev/shm/file"), "<nil>")
	if answer := r.ask(1, "touch", filepath.Join(t.TempDir(), "file")); !strings.Contains(answer, "read-only") {
		t.Errorf("writing outside gave %s", answer)
	}
	// This setting belongs to the node's own network, so a write that got through would harm nothing.
	if answer := r.ask(1, "touch /proc/sys/net/ipv4/ip_forward"); !strings.Contains(answer, "read-only") {
		t.Errorf("writing a kernel setting gave %s", answer)
	}
}
