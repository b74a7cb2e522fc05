package zookeeper

import (
	"context"
	"errors"
	"fmt"
	"io"
	"log"
	"net"
	"sync"
	"time"

	"github.com/go-zookeeper/zk"

	"github.com/mutiny/mutiny/harness/cluster"
)

// sessionTimeout is long, since the operation's own time-out is what gives up on a server.
const sessionTimeout = 10 * time.Second

// session lasts for one connection to one server. Left to itself, the library
// would reconnect, and then send requests that had long been given up on.
type session struct {
	conn *zk.Conn
	end  func()
	over chan struct{}
}

func openSession(ctx context.Context, node cluster.Endpoint) (*session, error) {
	socket, err := node.Dial(ctx, clientPort)
	if err != nil {
		return nil, err
	}
	dialled := false
	dialOnce := func(string, string, time.Duration) (net.Conn, error) {
		if dialled {
			return nil, net.ErrClosed
		}
		dialled = true
		return socket, nil
	}
	// The address only names the server. As it is an IP address, the library does not look it up.
	conn, events, err := zk.Connect([]string{node.IP}, sessionTimeout, zk.WithDialer(dialOnce),
		zk.WithLogger(log.New(io.Discard, "", 0)), zk.WithMaxBufferSize(maxPacket), zk.WithMaxConnBufferSize(maxPacket))
	if err != nil {
		return nil, errors.Join(err, socket.Close())
	}
	s := &session{conn: conn, over: make(chan struct{})}
	s.end = sync.OnceFunc(func() {
		close(s.over)
		socket.Close()
		go conn.Close() // It waits a second for an answer.
	})
	defer context.AfterFunc(ctx, s.end)()
	if !await(events, zk.StateHasSession) {
		s.end()
		return nil, fmt.Errorf("%s gave no session", node.Name)
	}
	go func() {
		await(events, zk.StateDisconnected)
		s.end()
	}()
	return s, nil
}

// maxPacket is far above what the workloads write, and far below the library's 1.5 MB for each buffer.
const maxPacket = 16 << 10

// await reports whether the connection reached a state before it broke.
func await(events <-chan zk.Event, state zk.State) bool {
	for event := range events {
		if event.State == state || event.State == zk.StateDisconnected {
			return event.State == state
		}
	}
	return false
}

func (s *session) ended() bool {
	select {
	case <-s.over:
		return true
	default:
		return false
	}
}
