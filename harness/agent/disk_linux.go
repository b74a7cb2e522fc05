package agent

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"path/filepath"
	"time"

	"github.com/mutiny/mutiny/harness/agent/internal/disk"
	"github.com/mutiny/mutiny/nemesis"
	"github.com/mutiny/mutiny/proto/agentpb"
)

// nodeDisk applies faults to a node's data folder.
type nodeDisk struct {
	dir string
	log *nodeLog
	// mounted is nil unless the run has faults that need it.
	mounted *disk.Disk
	last    *agentpb.Order
}

func newNodeDisk(home string, log *nodeLog, mount bool) (d *nodeDisk, err error) {
	d = &nodeDisk{dir: DataDir(home), log: log, last: new(agentpb.Order)}
	if mount {
		// The mount is in the agent's own namespace, so it ends with the agent, however that ends.
		d.mounted, err = disk.Mount(d.dir, filepath.Join(home, "disk"))
	}
	return d, err
}

// apply takes an order once the node is down, if it is to be, and tells probed of each outcome.
func (d *nodeDisk) apply(order *agentpb.Order, probed func(nemesis.Kind, error)) error {
	last := d.last
	d.last = order
	cut, slowed := order.PowerLost && !last.PowerLost, order.SyncDelay != last.SyncDelay
	if (cut || slowed) && d.mounted == nil {
		return errors.New("a disk fault came in a run that did not name it")
	}
	if cut {
		miss, err := d.mounted.ProbePower(d.cutPower)
		if err != nil {
			return fmt.Errorf("cut the power: %w", err)
		}
		probed(nemesis.Power, wrapMiss("kept its power", miss))
	}
	if order.Corrupt != 0 && order.Corrupt != last.Corrupt {
		probed(nemesis.Corrupt, wrapMiss("was not damaged", d.damage(order.Corrupt)))
	}
	if slowed {
		delay := time.Duration(order.SyncDelay)
		d.mounted.SetDelay(delay)
		probed(nemesis.SlowDisk, wrapMiss("has a disk of the wrong speed", d.mounted.ProbeDelay(delay)))
	}
	return nil
}

func wrapMiss(complaint string, miss error) error {
	if miss == nil {
		return nil
	}
	return fmt.Errorf("%s: %w", complaint, miss)
}

func (d *nodeDisk) cutPower() error {
	loss, err := d.mounted.CutPower(rand.New(rand.NewPCG(rand.Uint64(), 0)))
	d.log.note("lost power, with unsynced data in %d files and %d unsynced changes of names", loss.Files, loss.Names)
	if loss.Torn != "" {
		d.log.note("the last write to %q was torn at byte %d", loss.Torn, loss.TornAt)
	}
	return err
}

func (d *nodeDisk) damage(seed uint64) (err error) {
	var what string
	if d.mounted != nil {
		what, err = d.mounted.Damage(seed)
	} else {
		what, err = disk.Damage(d.dir, seed)
	}
	if err == nil {
		d.log.note("%s", what)
	}
	return err
}

// syncAll stands in for the kernel when the node syncs a whole file system.
func (d *nodeDisk) syncAll() {
	if err := d.mounted.SyncAll(); err != nil {
		d.log.note("could not sync the node's mapped files: %v", err)
	}
}

// settle makes all that the node has written durable.
func (d *nodeDisk) settle() error {
	if d.mounted == nil {
		return nil
	}
	return d.mounted.Settle()
}

func (d *nodeDisk) unmount() error {
	if d.mounted == nil {
		return nil
	}
	return d.mounted.Close()
}

func (d *nodeDisk) halt() {
	if d.mounted != nil {
		d.mounted.Halt()
	}
}

func (d *nodeDisk) resume() error {
	if d.mounted == nil {
		return nil
	}
	return d.mounted.Resume()
}
