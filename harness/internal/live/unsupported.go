package live

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/mutiny/mutiny/harness/agent"
	"github.com/mutiny/mutiny/harness/cluster"
	"github.com/mutiny/mutiny/harness/internal/binary"
	"github.com/mutiny/mutiny/nemesis"
)

// trials has an example of each kind of fault that a kernel or an engine may not allow.
var trials = map[nemesis.Kind]func(nemesis.State){
	nemesis.Partition: func(s nemesis.State) { s.Link(1, 2).Cut = true },
	nemesis.Delay:     func(s nemesis.State) { s.Link(2, 1).Delay = time.Second },
	nemesis.Loss:      func(s nemesis.State) { s.Link(2, 1).Loss = 0.5 },
	nemesis.Duplicate: func(s nemesis.State) { s.Link(2, 1).Duplicate = 0.5 },
	nemesis.Clock:     func(s nemesis.State) { s.Node(2).Clock.Offset = time.Hour },
	nemesis.Power:     func(s nemesis.State) { *s.Node(1) = nemesis.NodeState{Down: true, PowerLost: true} },
	nemesis.SlowDisk:  func(s nemesis.State) { s.Node(2).SyncDelay = time.Millisecond },
}

// Runtime is what Unsupported needs of one.
type Runtime struct {
	Start func(context.Context, cluster.Spec) (cluster.Cluster, error)
	// Identity changes with whatever decides which faults work, such as the kernel.
	Identity string
}

// Unsupported returns those of a spec's faults that a runtime cannot apply,
// each with the cause. It tries them on a cluster of idle nodes, and remembers the ones that work.
func Unsupported(ctx context.Context, spec cluster.Spec, runtime Runtime) map[nemesis.Kind]string {
	causes := map[nemesis.Kind]string{}
	var untried []nemesis.Kind
	for _, kind := range spec.Faults {
		if needsTrial(spec, kind) && !runtime.knownToWork(kind) {
			untried = append(untried, kind)
		}
	}
	// A runtime that cannot start even without faults says why in Start.
	if len(untried) == 0 || runtime.try(ctx, untried...) == nil || runtime.try(ctx) != nil {
		return causes
	}
	for _, kind := range untried {
		if err := runtime.try(ctx, kind); err != nil && ctx.Err() == nil {
			causes[kind] = strings.TrimPrefix(strings.TrimPrefix(err.Error(), "n1: "), "n2: ")
		}
	}
	return causes
}

// needsTrial is false for the clocks of Mutiny's own nodes, which ask nothing of the machine.
func needsTrial(spec cluster.Spec, kind nemesis.Kind) bool {
	if kind != nemesis.Clock {
		return trials[kind] != nil
	}
	for i, node := range spec.Nodes {
		if node.Role != nil && node.Role.Command != nil && Program(spec, i) != cluster.Self {
			return true
		}
	}
	return false
}

// try applies an example of each kind in turn.
func (r Runtime) try(ctx context.Context, kinds ...nemesis.Kind) (err error) {
	idle := &cluster.Role{Command: func(cluster.Member, []cluster.Member) []string { return agent.IdleCommand() }}
	c, err := r.Start(ctx, cluster.Spec{
		Nodes:   []cluster.NodeSpec{{Name: "n1", Role: idle}, {Name: "n2", Role: idle}},
		Faults:  kinds,
		Connect: func(context.Context, cluster.Endpoint) (cluster.Client, error) { return nil, errors.ErrUnsupported },
	})
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, c.Close()) }()
	for _, kind := range kinds {
		state := nemesis.Healthy(2)
		trials[kind](state)
		c.Apply(state)
		if err := awaitApplied(c); err != nil {
			return err
		}
		// Without the note, the next run only tries again.
		_ = os.WriteFile(r.note(kind), nil, 0o600)
	}
	return nil
}

func awaitApplied(c cluster.Cluster) error {
	for event := new(cluster.Event); c.Next(math.MaxInt64, event); {
		switch {
		case event.Kind == cluster.Broke:
			return event.Err
		case event.Kind == cluster.Died:
			return errors.New(event.Text)
		case event.Kind == cluster.Applied && len(event.Failures) > 0:
			return errors.New("it has no effect here: " + event.Failures[0].Text)
		case event.Kind == cluster.Applied:
			return nil
		}
	}
	return context.Canceled
}

func (r Runtime) knownToWork(kind nemesis.Kind) bool {
	_, err := os.Stat(r.note(kind))
	return err == nil
}

// note is the empty file that says that a kind of fault has worked.
func (r Runtime) note(kind nemesis.Kind) string {
	dir, err := binary.CacheDir("trials")
	if err != nil {
		return ""
	}
	return filepath.Join(dir, fmt.Sprintf("%.6x-%s", sha256.Sum256([]byte(r.Identity)), kind))
}
