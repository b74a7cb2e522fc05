package network

import (
	"errors"
	"fmt"
	"net/netip"
	"slices"
	"time"

	"github.com/mutiny/mutiny/nemesis"
	"github.com/mutiny/mutiny/proto/agentpb"
)

// A stage is one thing that can befall a packet. Each has its own chain of rules and its own probes.
type stage byte

const (
	// exempt marks the probers' own talk, which no stage touches.
	exempt stage = iota
	dropping
	repeating
	delaying
)

// Kinds are the kinds of fault that Links applies. They need CAP_NET_ADMIN.
var Kinds = []nemesis.Kind{nemesis.Partition, nemesis.Loss, nemesis.Duplicate, nemesis.Delay}

// link is the way from one peer to this node.
type link struct {
	name string
	from netip.Addr
	nemesis.LinkState
	// probed is the state that was probed last.
	probed nemesis.LinkState
}

// Links are the links into one node. One goroutine at a time may use them.
type Links struct {
	name  string
	index int
	links []link
	// unprobed says that something was set since the last Probe.
	unprobed bool
	prober   *prober
	// rules and queue are nil in runs that have no use for them.
	rules *rules
	queue *delayQueue
}

// Open prepares the links into peers[index] for the kinds of fault that the run
// uses. The agents of all peers must use the same UDP port.
func Open(peers []*agentpb.Peer, index int, port uint16, uses func(nemesis.Kind) bool) (*Links, error) {
	l := &Links{name: peers[index].Name, index: index, unprobed: true}
	for _, peer := range peers {
		from, err := netip.ParseAddr(peer.Ip)
		if err != nil {
			return nil, err
		}
		l.links = append(l.links, link{name: peer.Name, from: from})
	}
	self := l.links[index].from
	l.links = slices.Delete(l.links, index, index+1)

	var err error
	if l.prober, err = newProber(netip.AddrPortFrom(self, port)); err != nil {
		return nil, err
	}
	if slices.ContainsFunc(Kinds, uses) {
		if l.rules, err = newRules(self, port); err != nil {
			return nil, fmt.Errorf("the kernel gives no access to nftables (module nf_tables): %w", err)
		}
	}
	if uses(nemesis.Delay) {
		if l.queue, err = newDelayQueue(l.prober.sawHeld); err != nil {
			return nil, fmt.Errorf("the kernel gives no access to packet queues (module nfnetlink_queue): %w", err)
		}
	}
	return l, nil
}

// Set moves the links to the given states, one for each peer, in one step.
func (l *Links) Set(states []*agentpb.Link) error {
	if len(states) != len(l.links)+1 {
		return fmt.Errorf("got %d links for %d nodes", len(states), len(l.links)+1)
	}
	changed := false
	for i, given := range slices.Delete(slices.Clone(states), l.index, l.index+1) {
		state := nemesis.LinkState{
			Cut: given.Cut, Loss: given.Loss, Duplicate: given.Duplicate,
			Delay: time.Duration(given.Delay), Jitter: time.Duration(given.Jitter),
		}
		changed = changed || state != l.links[i].LinkState
		l.links[i].LinkState = state
	}
	if !changed {
		return nil
	}
	if l.rules == nil || l.queue == nil && slices.ContainsFunc(l.links, link.delayed) {
		return errors.New("the run did not declare this kind of network fault")
	}
	l.unprobed = true
	if l.queue != nil {
		l.queue.set(l.links)
	}
	if err := l.rules.set(l.links); err != nil {
		return fmt.Errorf("the kernel refuses a packet rule (loss needs the module nft_numgen; duplicate, nft_dup_ipv4 too; delay, nft_compat and xt_NFQUEUE): %w", err)
	}
	return nil
}

// RemoveRules leaves the kernel with no rule of these links, which then take no further state.
func (l *Links) RemoveRules() error {
	if l.rules == nil {
		return nil
	}
	return l.rules.set(nil)
}

func (k link) delayed() bool { return k.Delay+k.Jitter > 0 }
