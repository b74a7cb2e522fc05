package main

import (
	"context"
	"errors"
	"fmt"
	"net"
	"strings"
	"sync"
	"testing"
)

// byHand is a cluster that is started and asked through the command line.
type byHand struct {
	t     *testing.T
	peers string
}

func freePorts(t *testing.T, count int) string {
	var ports []string
	for range count {
		listener, err := net.ListenTCP("tcp", &net.TCPAddr{IP: net.IPv4(127, 0, 0, 1)})
		if err != nil {
			t.Fatal(err)
		}
		defer listener.Close()
		ports = append(ports, listener.Addr().String())
	}
	return strings.Join(ports, ",")
}

func (h byHand) start(system string, id int, flags ...string) (stop func()) {
	args := append([]string{"node", system, "--id", fmt.Sprint(id), "--peers", h.peers, "--dir", h.t.TempDir()}, flags...)
	ctx, cancel := context.WithCancel(h.t.Context())
	code := make(chan int)
	go func() { code <- execute(ctx, args, h.t.Output(), h.t.Output()) }()
	stop = sync.OnceFunc(func() {
		cancel()
		if code := <-code; code != 0 {
			h.t.Errorf("n%d ended with code %d", id, code)
		}
	})
	h.t.Cleanup(stop)
	return stop
}

// expect runs ctl, and checks its exit code and that it prints want.
func (h byHand) expect(line string, code int, want string) string {
	h.t.Helper()
	var out strings.Builder
	args := append([]string{"ctl", "--peers", h.peers, "--timeout", "10s"}, strings.Fields(line)...)
	if got := execute(h.t.Context(), args, &out, &out); got != code || !strings.Contains(out.String(), want) {
		h.t.Errorf("ctl %s gave code %d and %q, want %d and %q", line, got, out.String(), code, want)
	}
	return out.String()
}

func TestRaftByHand(t *testing.T) {
	h := byHand{t, freePorts(t, 3)}
	h.expect("status", 1, "no node answers")
	stopFirst := h.start("raft", 1)
	h.start("raft", 2)
	h.expect("read x", 0, "null")
	h.start("raft", 3)
	h.expect("write x 20", 0, "ok")
	h.expect("cas x 19 21", 1, "not done")
	h.expect("append note 4", 0, "ok")
	h.expect("rolling", 1, "a quorum is 2 of the 3 voters")
	stopFirst()
	h.expect("read x", 0, "20")
	h.expect("read note", 0, `"4"`)
	h.expect("status", 0, "no answer")
	h.expect("peers", 2, "not a Bully node")
}

func TestOperatorVerbsByHand(t *testing.T) {
	replace := replaceProcess
	t.Cleanup(func() { replaceProcess = replace })
	replaceProcess = func() error { return errors.ErrUnsupported }
	h := byHand{t, freePorts(t, 4)}
	for id := 1; id <= 4; id++ {
		h.start("multiraft", id, "--voters", "1,2,3", "--set", "groups=2", "--set", "heartbeat=100ms")
	}
	_, stamp, _ := strings.Cut(h.expect("write x 20", 0, "ok, at timestamp"), "timestamp ")
	h.expect("write x 21", 0, "ok")
	h.expect("read-at x 9000000000000000", 1, "not closed yet")
	h.expect("reconfigure ,", 2, "at least one voter")
	h.expect("reconfigure 2,3,4", 0, "the voters are n2, n3, n4")
	h.expect("members", 0, "voters n2, n3, n4")
	h.expect("transfer 1", 1, "not a voter")
	h.expect("transfer 4 --key x", 0, "n4 leads")
	h.expect("members --node 2 --key x --timeout 2s", 1, "leads, but is not among the nodes given")
	h.expect("read-at x --node 4 "+stamp, 0, ",20]")
	h.expect("rolling", 3, "it told n1 to restart, but the update stops at n2: a quorum is 2 of the 3 voters")
	h.expect("rolling --spare 0", 0, "restarted n1, n2, n3, n4")
	h.expect("read x", 0, "21")
}

func TestBullyByHand(t *testing.T) {
	h := byHand{t, freePorts(t, 2)}
	h.start("bully", 1, "--set", "timeout=100ms")
	h.expect("lead", 0, "1")
	h.expect("elect", 0, "n1 holds an election")
	h.expect("peers", 0, "2=127.0.0.1:")
	h.expect("register 1="+freePorts(t, 1), 1, "n1 is already at")
	h.expect("read x", 2, "only elects a leader")
}

func TestNodeAndCtlRefuseBadUsage(t *testing.T) {
	for line, want := range map[string]string{
		"node paxos --id 1":                   "bully, ",
		"node raft":                           "--id must be one of",
		"node raft --id 1 --peers 1=x":        "--peers",
		"node raft --id 1 --set heartbeat=5":  "a duration such as",
		"node raft --id 1 --join 7001":        "bully only",
		"node bully --id 1 --bug no-such-bug": "no-such-bug",
		"ctl write x":                         "usage: mutiny ctl write KEY VALUE",
		"ctl read x --node 9":                 "--node must be one of",
		"ctl frobnicate":                      "unknown command",
	} {
		var out strings.Builder
		if code := execute(t.Context(), strings.Fields(line), &out, &out); code != 2 || !strings.Contains(out.String(), want) {
			t.Errorf("%s gave code %d and %q, want 2 and %q", line, code, out.String(), want)
		}
	}
}
