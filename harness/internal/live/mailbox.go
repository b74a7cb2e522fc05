package live

import (
	"math"

	"github.com/mutiny/mutiny/nodes/host/wire"
)

// mailbox is a queue from many goroutines to one, which never makes a sender wait and gives one item at a time.
type mailbox[T any] struct {
	*wire.Queue[T]
	batch []T
}

func newMailbox[T any]() *mailbox[T] { return &mailbox[T]{Queue: wire.NewQueue[T](math.MaxInt)} }

func (m *mailbox[T]) take(item *T) bool {
	if len(m.batch) == 0 {
		if m.batch = m.Take(); len(m.batch) == 0 {
			return false
		}
	}
	*item, m.batch = m.batch[0], m.batch[1:]
	return true
}
