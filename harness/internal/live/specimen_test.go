package live_test

import (
	"bufio"
	"context"
	"encoding/binary"
	"errors"
	"flag"
	"fmt"
	"net"
	"os"
	"os/exec"
	"slices"
	"strconv"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/mutiny/mutiny/checkers/history"
	"github.com/mutiny/mutiny/harness/cluster"
)

// The specimen is this test binary run as a node. It tells, from the inside,
// what a fault did to it, so the tests do not rest on the agents' own probes.
const specimenPort = 7000

func TestMain(m *testing.M) {
	switch os.Args[len(os.Args)-1] {
	case "specimen":
		panic(serveSpecimen())
	case "idle":
		fmt.Println("in no hurry")
		time.Sleep(time.Hour)
	case "quit":
		fmt.Println("no such flag")
		syscall.Exit(3)
	}
	// Properties have a fixed seed, unless -rapid.seed gives another. Where there are none, there is no flag.
	_ = flag.Set("rapid.seed", "1")
	m.Run()
}

type specimen struct {
	born time.Time
	udp  *net.UDPConn

	mu sync.Mutex
	// heard has the travel time of each packet, by the tag that it was sent with.
	heard map[string][]time.Duration
}

func serveSpecimen() (err error) {
	s := &specimen{born: time.Now(), heard: map[string][]time.Duration{}}
	lives, _ := os.ReadFile("lives")
	if err := os.WriteFile("lives", append(lives, '.'), 0o600); err != nil {
		return err
	}
	if s.udp, err = net.ListenUDP("udp4", &net.UDPAddr{Port: specimenPort}); err != nil {
		return err
	}
	go s.hear()
	fmt.Println("listening")
	listener, err := net.Listen("tcp4", fmt.Sprint(":", specimenPort))
	for err == nil {
		var conn net.Conn
		if conn, err = listener.Accept(); err == nil {
			go func() {
				for lines := bufio.NewScanner(conn); lines.Scan(); {
					fmt.Fprintln(conn, s.answer(strings.Fields(lines.Text())))
				}
			}()
		}
	}
	return err
}

func (s *specimen) hear() {
	for packet := make([]byte, 100); ; {
		n, _ := s.udp.Read(packet)
		travel := time.Since(time.Unix(0, int64(binary.BigEndian.Uint64(packet))))
		s.mu.Lock()
		s.heard[string(packet[8:n])] = append(s.heard[string(packet[8:n])], travel)
		s.mu.Unlock()
	}
}

func (s *specimen) answer(words []string) any {
	switch words[0] {
	case "lives":
		lives, _ := os.ReadFile("lives")
		return len(lives)
	case "wall":
		return time.Now().UnixNano()
	case "mono":
		return int64(time.Since(s.born))
	case "env":
		return os.Getenv(words[1])
	case "cat":
		text, _ := os.ReadFile(words[1])
		return string(text)
	case "touch":
		return os.WriteFile(words[1], nil, 0o600)
	case "exists":
		_, err := os.Stat(words[1])
		return err == nil
	case "uid":
		return os.Getuid()
	case "processes":
		entries, _ := os.ReadDir("/proc")
		return len(slices.DeleteFunc(entries, func(e os.DirEntry) bool { return e.Name()[0] > '9' }))
	case "fork":
		return exec.Command(os.Args[0], "idle").Start()
	case "send":
		count, _ := strconv.Atoi(words[3])
		for i := range count {
			packet := append(binary.BigEndian.AppendUint64(nil, uint64(time.Now().UnixNano())), words[2]...)
			_, _ = s.udp.WriteToUDP(packet, &net.UDPAddr{IP: net.ParseIP(words[1]), Port: specimenPort})
			if i%10 == 9 {
				time.Sleep(time.Millisecond)
			}
		}
	case "ping":
		return int64(ping(words[1]))
	case "heard", "median":
		s.mu.Lock()
		defer s.mu.Unlock()
		heard := s.heard[words[1]]
		if words[0] == "heard" {
			return len(heard)
		}
		return int64(median(heard))
	case "flood":
		lines := strings.Repeat(strings.Repeat("x", 99)+"\n", 1000)
		for range 300 {
			fmt.Print(lines)
		}
	case "die":
		fmt.Print("last words")
		syscall.Exit(7)
	}
	return "done"
}

// specimenClient sends an operation's F as a line.
type specimenClient struct{ node cluster.Endpoint }

func connectSpecimen(_ context.Context, node cluster.Endpoint) (cluster.Client, error) {
	return specimenClient{node}, nil
}

func (c specimenClient) Do(ctx context.Context, op history.Input) (history.Value, error) {
	switch op.F {
	case "ip":
		return history.String(c.node.IP), nil
	case "config":
		return history.String(c.node.ConfigDir), nil
	case "addr":
		return history.String(c.node.Addr(specimenPort)), nil
	case "agent":
		return history.String(c.node.Addr(61001)), nil
	case "nothing":
		return history.Value{}, nil
	}
	conn, err := c.node.Dial(ctx, specimenPort)
	if err != nil {
		return history.Value{}, errors.Join(err, cluster.ErrRefused)
	}
	defer conn.Close()
	defer context.AfterFunc(ctx, func() { conn.Close() })()
	fmt.Fprintln(conn, op.F)
	line, err := bufio.NewReader(conn).ReadString('\n')
	return history.String(strings.TrimSpace(line)), err
}

// Status gives the number of the node's life as its term.
func (c specimenClient) Status(ctx context.Context) (history.Status, error) {
	lives, err := c.Do(ctx, history.Input{F: "lives"})
	term, _ := strconv.ParseUint(text(lives), 10, 64)
	return history.Status{Role: history.Follower, Term: term}, err
}

func text(v history.Value) string {
	s, _ := strconv.Unquote(v.String())
	return s
}
