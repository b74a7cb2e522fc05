package zookeeper

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"regexp"
	"strconv"
	"time"

	"github.com/mutiny/mutiny/checkers/history"
	"github.com/mutiny/mutiny/harness/cluster"
)

// rest spaces out connections, which cost a server far more than requests.
func rest(ctx context.Context) {
	select {
	case <-time.After(100 * time.Millisecond):
	case <-ctx.Done():
	}
}

var serving = regexp.MustCompile(`Zxid: 0x(\w+)\nMode: (\w+)`)

// ask returns what a server says of itself, which does not include whom it follows.
func ask(ctx context.Context, node cluster.Endpoint) (history.Status, error) {
	rest(ctx)
	conn, err := node.Dial(ctx, clientPort)
	if err != nil {
		return history.Status{}, err
	}
	defer conn.Close()
	defer context.AfterFunc(ctx, func() { conn.Close() })()
	if _, err := io.WriteString(conn, "srvr"); err != nil {
		return history.Status{}, err
	}
	answer, err := io.ReadAll(conn)
	match := serving.FindSubmatch(answer)
	switch {
	case len(answer) == 0:
		return history.Status{}, fmt.Errorf("no answer to srvr: %w", cmp.Or(err, io.EOF))
	case match == nil:
		return history.Status{Role: history.Candidate}, nil
	}
	// The top half of a transaction id is the epoch of the leader that made it.
	zxid, err := strconv.ParseUint(string(match[1]), 16, 64)
	if string(match[2]) == history.Follower {
		return history.Status{Role: history.Follower, Term: zxid >> 32}, err
	}
	return history.Status{Role: history.Leader, Term: zxid >> 32, Leader: node.ID}, err
}

// ready makes a write and a read, which a new JVM takes many times longer over than later ones.
func ready(ctx context.Context, node cluster.Endpoint) error {
	switch status, err := ask(ctx, node); {
	case err != nil:
		return err
	case status.Role == history.Candidate:
		return errors.New("it has not joined a quorum")
	}
	c := &client{node: node, ordered: true}
	defer c.Close()
	if _, err := c.Do(ctx, history.Input{F: history.Write, Key: "ready", Value: history.Int(int64(node.ID))}); err != nil {
		return err
	}
	_, err := c.Do(ctx, history.Input{F: history.Read, Key: "ready"})
	return err
}

type observer struct{ node cluster.Endpoint }

func observe(_ context.Context, node cluster.Endpoint) (cluster.Observer, error) {
	return observer{node}, nil
}

func (o observer) Status(ctx context.Context) (history.Status, error) { return ask(ctx, o.node) }
