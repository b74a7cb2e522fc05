package wire

import (
	"fmt"
	"maps"
	"net"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/mutiny/mutiny/proto/nodepb"
)

// MaxID is the highest id that a node may have.
const MaxID = 1<<15 - 1

var hostName = regexp.MustCompile(`^[\w.-]+$`)

// Addresses gives the HOST:PORT of each node, by id.
type Addresses map[int]string

// ParseAddresses reads a list of [ID=][HOST:]PORT. An entry with no id has its
// place in the list, and one with no host is on loopback.
func ParseAddresses(list string) (Addresses, error) {
	addresses := Addresses{}
	for i, entry := range strings.Split(list, ",") {
		id, address := i+1, entry
		if before, after, found := strings.Cut(entry, "="); found {
			id, _ = strconv.Atoi(strings.TrimSpace(before)) // Add refuses the 0 that a bad number gives.
			address = after
		}
		if err := addresses.Add(id, address); err != nil {
			return nil, fmt.Errorf("%q: %w", entry, err)
		}
	}
	return addresses, nil
}

// ParseAddress reads [HOST:]PORT and returns HOST:PORT.
func ParseAddress(address string) (string, error) {
	if address = strings.TrimSpace(address); !strings.Contains(address, ":") {
		address = ":" + address
	}
	host, port, err := net.SplitHostPort(address)
	if err != nil {
		return "", err
	}
	number, err := strconv.ParseUint(port, 10, 16)
	if err != nil || number == 0 {
		return "", fmt.Errorf("%q is not a port from 1 to 65535", port)
	}
	if host == "" {
		host = "127.0.0.1"
	}
	if net.ParseIP(host) == nil && !hostName.MatchString(host) {
		return "", fmt.Errorf("%q is not an IP address or host name", host)
	}
	return net.JoinHostPort(host, strconv.FormatUint(number, 10)), nil
}

// Add adds a node, unless it is there already. No two may share an id or an address.
func (a Addresses) Add(id int, address string) error {
	if id < 1 || id > MaxID {
		return fmt.Errorf("an id must be a number from 1 to %d", MaxID)
	}
	address, err := ParseAddress(address)
	if err != nil {
		return err
	}
	for other, taken := range a {
		if (other == id) != (taken == address) {
			return &TakenError{ID: other, Address: taken}
		}
	}
	a[id] = address
	return nil
}

// TakenError names the node that has an id or address already.
type TakenError struct {
	ID      int
	Address string
}

// Error names the node and its address.
func (e *TakenError) Error() string { return fmt.Sprintf("n%d is already at %s", e.ID, e.Address) }

// IDs returns the ids in rising order.
func (a Addresses) IDs() []int { return slices.Sorted(maps.Keys(a)) }

// String returns the list that ParseAddresses reads.
func (a Addresses) String() string {
	var entries []string
	for _, id := range a.IDs() {
		entries = append(entries, fmt.Sprintf("%d=%s", id, a[id]))
	}
	return strings.Join(entries, ",")
}

// EncodePeer returns a node whose address has been through ParseAddress as a message.
func EncodePeer(id int, address string) *nodepb.Peer {
	host, port, _ := net.SplitHostPort(address)
	number, _ := strconv.Atoi(port)
	return &nodepb.Peer{Id: uint32(id), Address: host, Port: uint32(number)}
}

// DecodePeer reverses EncodePeer. Addresses.Add checks the result.
func DecodePeer(peer *nodepb.Peer) (id int, address string) {
	return int(peer.GetId()), net.JoinHostPort(peer.GetAddress(), strconv.Itoa(int(peer.GetPort())))
}
