package nightly

import (
	"context"
	"crypto/sha256"
	"encoding/binary"
	"errors"
	"fmt"
	"net/url"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/gofrs/flock"

	"github.com/mutiny/mutiny/results"
)

// lockFile is held by the process that works in a shard's folder. It also marks
// the folder as ours: nothing is ever removed from one without it.
const lockFile = "nightly.lock"

// resumeWithin is under a day, so that a scheduled night never finishes the last one in place of its own.
const resumeWithin = 12 * time.Hour

var nightName = regexp.MustCompile(`^[A-Za-z0-9][\w.-]*$`)

// seedOf spreads nights so far apart that their seeds seldom meet, and keeps them exact in any JSON reader.
func seedOf(night string) uint64 {
	sum := sha256.Sum256([]byte(night))
	return binary.BigEndian.Uint64(sum[:]) % 1e12
}

func (o *Options) shardName() string { return fmt.Sprintf("shard-%dof%d", o.Shard, o.Shards) }

func (o *Options) shardDir() string { return filepath.Join(o.Out, o.Night, o.shardName()) }

func huntName(hunt results.Hunt) string {
	return url.PathEscape(strings.TrimSuffix("hunt-"+hunt.System+"-"+hunt.Runtime+"-"+hunt.Bug, "-"))
}

func (o *Options) huntDir(hunt results.Hunt) string {
	return filepath.Join(o.shardDir(), huntName(hunt))
}

func (o *Options) lock() (*flock.Flock, error) {
	if err := os.MkdirAll(o.shardDir(), 0o755); err != nil {
		return nil, err
	}
	lock := flock.New(filepath.Join(o.shardDir(), lockFile))
	if locked, err := lock.TryLock(); err != nil {
		return nil, fmt.Errorf("locking %s: %w", o.shardDir(), err)
	} else if !locked {
		return nil, fmt.Errorf("another process is hunting in %s", o.shardDir())
	}
	return lock, nil
}

// shardFolder is this shard's folder of some night.
type shardFolder struct {
	night, dir string
	saved      time.Time
}

// history returns this shard's folders, the one that was saved longest ago first.
func (o *Options) history() []shardFolder {
	var all []shardFolder
	for _, night := range subfolders(o.Out) {
		f := shardFolder{night: filepath.Base(night), dir: filepath.Join(night, o.shardName())}
		if _, err := os.Stat(filepath.Join(f.dir, lockFile)); err != nil {
			continue
		}
		for _, dir := range subfolders(f.dir) {
			if info, err := os.Stat(filepath.Join(dir, results.HuntFile)); err == nil && info.ModTime().After(f.saved) {
				f.saved = info.ModTime()
			}
		}
		all = append(all, f)
	}
	slices.SortStableFunc(all, func(a, b shardFolder) int { return a.saved.Compare(b.saved) })
	return all
}

// subfolders follows no link, and finds nothing where it cannot read.
func subfolders(dir string) []string {
	entries, _ := os.ReadDir(dir)
	var dirs []string
	for _, entry := range entries {
		if entry.IsDir() {
			dirs = append(dirs, filepath.Join(dir, entry.Name()))
		}
	}
	return dirs
}

func huntsIn(shardDir string) []results.Hunt {
	var hunts []results.Hunt
	for _, dir := range subfolders(shardDir) {
		if hunt, err := results.LoadHunt(dir); err == nil {
			hunts = append(hunts, hunt)
		}
	}
	return hunts
}

func (o *Options) defaultNight(quarries []*quarry, now time.Time) string {
	var wanted []string
	for _, q := range quarries {
		wanted = append(wanted, huntName(q.hunt))
	}
	slices.Sort(wanted)
	for _, f := range slices.Backward(o.history()) {
		if now.Sub(f.saved) > resumeWithin {
			break
		}
		var stopped []string
		for _, hunt := range huntsIn(f.dir) {
			if hunt.CutShort {
				stopped = append(stopped, huntName(hunt))
			}
		}
		if slices.Equal(stopped, wanted) {
			return f.night
		}
	}
	// Shards must come to the same name without talking to each other.
	name := now.UTC().Format("20060102")
	if o.Shards > 1 {
		return name
	}
	for n, date := 2, name; slices.Contains(subfolders(o.Out), filepath.Join(o.Out, name)); n++ {
		name = fmt.Sprintf("%s.%d", date, n)
	}
	return name
}

// removeLeftovers removes the runs of a turn that was never saved, for their
// seeds come round again. One that shows a failure stays: it may not fail twice.
func removeLeftovers(ctx context.Context, shardDir string) error {
	counted := map[string]bool{}
	for _, hunt := range huntsIn(shardDir) {
		for _, failure := range hunt.Failures {
			counted[failure.Dir] = true
		}
		for _, dir := range hunt.UnknownDirs {
			counted[dir] = true
		}
	}
	var err error
	for _, dir := range subfolders(shardDir) {
		if counted[dir] || !(results.Folder{Dir: dir}).IsRun() {
			continue
		}
		// A check that was interrupted would find nothing.
		index, readErr := results.Collect(context.WithoutCancel(ctx), dir)
		if readErr == nil && len(index.Failures) == 0 {
			err = errors.Join(err, os.RemoveAll(dir))
		}
	}
	return err
}
