// Package binary finds the mutiny binary that serves as agent and built-in
// node. The running program will often not do: it may be a test, be linked
// against libc, or be made for another system.
package binary

import (
	"context"
	"debug/buildinfo"
	"debug/elf"
	"os"
	"path/filepath"
	"runtime"
	"runtime/debug"
	"slices"
	"sync"
)

const (
	module  = "github.com/mutiny/mutiny"
	command = module + "/cmd/mutiny"
)

// Running returns a path to the running program on Linux, which holds even if its file has been replaced.
func Running() string {
	const link = "/proc/self/exe"
	// The real path is the better name in lists of processes.
	path, _ := os.Executable()
	named, err := os.Stat(path)
	running, _ := os.Stat(link)
	if err != nil || !os.SameFile(named, running) {
		return link
	}
	return path
}

// Linux returns the path of a Linux mutiny binary for a GOARCH. It may need this machine's libraries.
func Linux(ctx context.Context, arch string) (string, error) {
	if runningLinuxMutiny(arch) {
		return Running(), nil
	}
	return Static(ctx, arch)
}

var found struct {
	sync.Mutex
	byArch map[string]string
}

// Static returns the path of a Linux mutiny binary for a GOARCH that needs no
// libraries: the running one, else mutiny-linux-GOARCH beside it, else one built from source.
func Static(ctx context.Context, arch string) (string, error) {
	if runningLinuxMutiny(arch) && IsStatic(Running()) {
		return Running(), nil
	}
	if shipped := besideRunning("mutiny-linux-" + arch); IsStatic(shipped) && sameRelease(shipped) {
		return shipped, nil
	}
	found.Lock()
	defer found.Unlock()
	if markUsed(found.byArch[arch]) {
		return found.byArch[arch], nil
	}
	path, err := build(ctx, arch)
	if err != nil {
		return "", err
	}
	if found.byArch == nil {
		found.byArch = map[string]string{}
	}
	found.byArch[arch] = path
	return path, nil
}

func runningMutiny() bool {
	info, ok := debug.ReadBuildInfo()
	return ok && info.Path == command
}

func runningLinuxMutiny(arch string) bool {
	return runningMutiny() && runtime.GOOS == "linux" && runtime.GOARCH == arch
}

// sameRelease is false for an agent that an upgrade of the mutiny command left behind.
func sameRelease(path string) bool {
	own, _ := debug.ReadBuildInfo()
	other, err := buildinfo.ReadFile(path)
	return err == nil && (!runningMutiny() || other.Main.Version == own.Main.Version)
}

// besideRunning looks past the link that a package manager may have put on the PATH.
func besideRunning(name string) string {
	path, _ := os.Executable()
	path, err := filepath.EvalSymlinks(path)
	if err != nil {
		return ""
	}
	return filepath.Join(filepath.Dir(path), name)
}

// IsStatic reports whether a file is a Linux program that needs no libraries.
func IsStatic(path string) bool {
	file, err := elf.Open(path)
	if err != nil {
		return false
	}
	defer file.Close()
	return !slices.ContainsFunc(file.Progs, func(p *elf.Prog) bool { return p.Type == elf.PT_INTERP })
}
