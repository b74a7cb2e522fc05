package standby

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"log"
	"net"
	"path"
	"strings"
	"time"

	"github.com/go-zookeeper/zk"

	"github.com/mutiny/mutiny/nodes"
)

// What a Config that leaves them out gets.
const (
	DefaultPath           = "/election"
	DefaultSessionTimeout = 10 * time.Second
	DefaultThreshold      = 0.7
)

// Config says which election to join. Only Servers is needed.
type Config struct {
	// Servers are the ensemble's addresses, as HOST[:PORT].
	Servers []string
	// Path is the znode under which contenders queue. It is made if need be.
	// Deleting it starts the tokens again from 0.
	Path string
	// SessionTimeout is what to ask for. The one that the ensemble grants is the one that counts.
	SessionTimeout time.Duration
	// Threshold is the share of the session time-out for which a leader bears
	// silence. Above DefaultThreshold, two may lead at once.
	Threshold float64
	// Waiting, if set, is told the token of the first in the queue whenever
	// the contender looks and finds itself behind another. It must not block.
	Waiting func(first int64)
	// Log, if set, gets a line for each change of session, place and leadership.
	Log *log.Logger
	// Bug, if set, switches on one of Bugs.
	Bug string
}

func (c Config) withDefaults() Config {
	c.Servers = zk.FormatServers(c.Servers)
	c.Path = cmp.Or(c.Path, DefaultPath)
	c.SessionTimeout = cmp.Or(c.SessionTimeout, DefaultSessionTimeout)
	c.Threshold = cmp.Or(c.Threshold, DefaultThreshold)
	c.Log = cmp.Or(c.Log, log.New(io.Discard, "", 0))
	return c
}

// Validate reports the first setting that no contender can run with.
func (c Config) Validate() error {
	c = c.withDefaults()
	for _, server := range c.Servers {
		if host, _, err := net.SplitHostPort(server); err != nil || host == "" || strings.ContainsAny(server, "/, ") {
			return fmt.Errorf("the server %q is not HOST[:PORT]", server)
		}
	}
	switch {
	case len(c.Servers) == 0:
		return errors.New("no ZooKeeper server is named")
	case !path.IsAbs(c.Path) || c.Path != path.Clean(c.Path) || c.Path == "/":
		return fmt.Errorf("the path is %q; it must name a znode, such as %s", c.Path, DefaultPath)
	case c.SessionTimeout < 100*time.Millisecond || c.SessionTimeout > time.Hour:
		return fmt.Errorf("the session time-out is %v; it must be from 100ms to 1h", c.SessionTimeout)
	case !(c.Threshold >= 0.3 && c.Threshold <= 10):
		return fmt.Errorf("the threshold is %v; it must be from 0.3 to 10", c.Threshold)
	}
	return nodes.CheckBug(c.Bug, Bugs)
}

const (
	graceFromDisconnect = "zk-grace-from-disconnect"
	orphanZnode         = "zk-orphan-znode"
)

// Bugs are the flaws that Config.Bug may name.
var Bugs = []nodes.Bug{
	{Name: graceFromDisconnect, Summary: "a leader acts on for a session time-out after it notices that its connection is gone"},
	{Name: orphanZnode, Summary: "a create whose reply was lost is sent again, and the first znode blocks the queue"},
}
