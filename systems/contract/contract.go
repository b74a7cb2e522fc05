// Package contract connects the harness to any system that serves the gRPC
// contracts in proto/nodepb, as the built-in nodes do.
package contract

import (
	"context"
	"errors"
	"net"
	"slices"
	"time"

	"google.golang.org/grpc"
	"google.golang.org/grpc/backoff"

	"github.com/mutiny/mutiny/checkers/history"
	"github.com/mutiny/mutiny/harness/cluster"
	"github.com/mutiny/mutiny/nodes"
	"github.com/mutiny/mutiny/nodes/host/client"
)

// Service says how a system's nodes serve the contracts.
type Service struct {
	Port int
	// Pipeline says that they serve Pipeline. Otherwise clients call KV and Node.
	Pipeline bool
	// Sessions says that they apply an operation at most once, however often it is sent.
	Sessions bool
}

// Connect is a cluster.Connect. Its clients follow redirects among the nodes of one role.
func (s Service) Connect(_ context.Context, node cluster.Endpoint) (cluster.Client, error) {
	c := &harnessClient{}
	for _, peer := range node.All {
		if peer.Role != node.Role {
			continue
		}
		conn, err := shared.acquire(peer.Addr(s.Port), func() (*client.Conn, error) { return s.dial(peer, s.Pipeline) })
		if err != nil {
			return nil, errors.Join(err, c.Close())
		}
		c.conns = append(c.conns, conn)
	}
	c.home = slices.IndexFunc(c.conns, func(conn *client.Conn) bool { return conn.ID == node.ID })
	c.client = client.New(c.conns, s.Sessions)
	return c, nil
}

// Observe is a Role's Observe, through the Node service.
func (s Service) Observe(_ context.Context, node cluster.Endpoint) (cluster.Observer, error) {
	return s.dial(node, false)
}

// Ready is a Role's Ready: the node answers a request for its status.
func (s Service) Ready(ctx context.Context, node cluster.Endpoint) error {
	conn, err := s.dial(node, false)
	if err != nil {
		return err
	}
	defer conn.Close()
	_, err = conn.Status(ctx)
	return err
}

// eagerly has clients reach a node in its first milliseconds, when it has yet to hear from its peers.
var eagerly = grpc.WithConnectParams(grpc.ConnectParams{
	Backoff:           backoff.Config{BaseDelay: 15 * time.Millisecond, Multiplier: 1, MaxDelay: 15 * time.Millisecond},
	MinConnectTimeout: time.Second,
})

func (s Service) dial(node cluster.Endpoint, pipeline bool) (*client.Conn, error) {
	dial := client.Dial
	if pipeline {
		dial = client.DialPipeline
	}
	return dial(node.ID, node.Name, eagerly, grpc.WithContextDialer(func(ctx context.Context, _ string) (net.Conn, error) {
		return node.Dial(ctx, s.Port)
	}))
}

type harnessClient struct {
	client *client.Client
	conns  []*client.Conn
	home   int
}

func (c *harnessClient) Do(ctx context.Context, op history.Input) (history.Value, error) {
	result, err := c.client.Do(ctx, c.home, cluster.Routing(ctx), op)
	if failure, failed := errors.AsType[*client.Error](err); failed && failure.Code != nodes.Uncertain {
		return result, cluster.Refused(err)
	}
	return result, err
}

func (c *harnessClient) Close() error {
	var err error
	for _, conn := range c.conns {
		err = errors.Join(err, shared.release(conn))
	}
	c.conns = nil
	return err
}
