package binary

import (
	"context"
	"crypto/rand"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"runtime/debug"
	"slices"
	"strings"
	"time"
)

// The cache keeps the files used most recently, and any that a run may still be about to open.
const (
	keptFiles = 4
	keptFor   = 10 * time.Minute
)

// CacheDir returns a folder for something that Mutiny keeps between runs, and makes it.
func CacheDir(name string) (string, error) {
	base, err := os.UserCacheDir()
	if err != nil {
		return "", fmt.Errorf("find a cache folder: %w", err)
	}
	dir := filepath.Join(base, "mutiny", name)
	return dir, os.MkdirAll(dir, 0o700)
}

// build returns a cached static binary, brought up to date with the source.
func build(ctx context.Context, arch string) (string, error) {
	cache, err := CacheDir("bin")
	if err != nil {
		return "", err
	}
	defer prune(cache)

	// A mutiny command keeps the agent that was built for it, whatever becomes of the source.
	_, thisFile, _, _ := runtime.Caller(0)
	key := thisFile
	if runningMutiny() {
		key = runningIdentity()
	}
	path := filepath.Join(cache, fmt.Sprintf("mutiny-%s-%.6x", arch, sha256.Sum256([]byte(key))))
	if runningMutiny() && markUsed(path) {
		return path, nil
	}

	source, err := sourceDir(ctx, thisFile)
	if err == nil {
		err = compile(ctx, source, arch, path)
	}
	if err != nil {
		return "", fmt.Errorf("build a static Linux mutiny for %s (or put the one of this release beside this program, as mutiny-linux-%[1]s): %w", arch, err)
	}
	return path, nil
}

// markUsed keeps a cached file from being pruned, and reports whether it is there.
func markUsed(path string) bool { return os.Chtimes(path, time.Now(), time.Now()) == nil }

func runningIdentity() string {
	path, _ := os.Executable()
	info, err := os.Stat(path)
	if err != nil {
		return rand.Text()
	}
	return fmt.Sprint(path, info.Size(), info.ModTime().UnixNano())
}

// compile builds under another name, so that other processes see the old binary or the new, never a part.
func compile(ctx context.Context, source, arch, path string) error {
	draft := path + "." + rand.Text()
	defer os.Remove(draft)
	// Go skips the link step when its output is there and up to date.
	_ = os.Link(path, draft)
	build := exec.CommandContext(ctx, "go", "build", "-buildvcs=false", "-ldflags=-s", "-o", draft, "./cmd/mutiny")
	build.Dir = source
	build.Env = append(os.Environ(), "CGO_ENABLED=0", "GOOS=linux", "GOARCH="+arch, "GOFLAGS=-mod=readonly", "GOWORK=off")
	defer time.AfterFunc(5*time.Second, func() {
		fmt.Fprintf(os.Stderr, "mutiny: building its agent for linux/%s, which can take minutes the first time\n", arch)
	}).Stop()
	if output, err := build.CombinedOutput(); err != nil {
		return fmt.Errorf("%w\n%s", err, output)
	}
	return os.Rename(draft, path)
}

// sourceDir finds the module's source: where this file was compiled, or else through the go command.
func sourceDir(ctx context.Context, thisFile string) (string, error) {
	dir := strings.TrimSuffix(thisFile, "/harness/internal/binary/build.go")
	if _, err := os.Stat(filepath.Join(dir, "go.mod")); err == nil {
		return dir, nil
	}
	// The build was vendored or had -trimpath, or the module cache has been cleaned since.
	query := module
	if info, ok := debug.ReadBuildInfo(); ok && runningMutiny() && strings.HasPrefix(info.Main.Version, "v") {
		query += "@" + info.Main.Version
	}
	listed, err := askGo(ctx, "list", "-m", "-json", query)
	if err != nil || listed.Dir != "" {
		return listed.Dir, err
	}
	if listed.Replace != nil {
		listed = *listed.Replace
	}
	if listed.Dir == "" {
		listed, err = askGo(ctx, "mod", "download", "-json", listed.Path+"@"+listed.Version)
	}
	return listed.Dir, err
}

// goModule is a module as the go command prints it.
type goModule struct {
	Path, Version, Dir string
	Replace            *goModule
}

func askGo(ctx context.Context, args ...string) (answer goModule, err error) {
	var complaint strings.Builder
	ask := exec.CommandContext(ctx, "go", args...)
	ask.Stderr = &complaint
	output, err := ask.Output()
	if err != nil {
		return answer, fmt.Errorf("find its source: %w\n%s%s", err, &complaint, output)
	}
	return answer, json.Unmarshal(output, &answer)
}

// prune is only housekeeping, so it passes over what it cannot do.
func prune(dir string) {
	entries, _ := os.ReadDir(dir)
	var files []fs.FileInfo
	for _, entry := range entries {
		if info, err := entry.Info(); err == nil {
			files = append(files, info)
		}
	}
	slices.SortFunc(files, func(a, b fs.FileInfo) int { return b.ModTime().Compare(a.ModTime()) })
	for _, file := range files[min(keptFiles, len(files)):] {
		if time.Since(file.ModTime()) > keptFor {
			_ = os.Remove(filepath.Join(dir, file.Name()))
		}
	}
}
