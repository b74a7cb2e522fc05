package agent

import (
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"os/user"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"syscall"

	"github.com/mutiny/mutiny/harness/agent/internal/trace"
	"github.com/mutiny/mutiny/harness/cluster"
	"github.com/mutiny/mutiny/harness/internal/binary"
	"github.com/mutiny/mutiny/proto/agentpb"
)

// program is how to start a node. It runs in the agent's own environment.
type program struct {
	path string
	args []string
	dir  string
	// owner is nil for root.
	owner *syscall.Credential
	// hooks, if any is set, have the node traced.
	hooks trace.Hooks
}

// install makes the node's folders, config files and environment, and finds its program.
func install(setup *agentpb.Setup) (*program, error) {
	p := &program{args: slices.Clone(setup.Command), dir: DataDir(setup.Home)}
	config, tmp := ConfigDir(setup.Home), filepath.Join(setup.Home, "tmp")
	for _, dir := range []string{p.dir, config, tmp} {
		if err := os.MkdirAll(dir, 0o700); err != nil {
			return nil, err
		}
	}
	for name, text := range setup.Files {
		if !filepath.IsLocal(name) {
			return nil, fmt.Errorf("the config file %q must have a relative name inside its folder", name)
		}
		path := filepath.Join(config, name)
		if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
			return nil, err
		}
		// A config file may be a start script.
		if err := os.WriteFile(path, text, 0o700); err != nil {
			return nil, err
		}
	}
	if err := p.handOver(setup.User, p.dir, config, tmp); err != nil {
		return nil, fmt.Errorf("run as the image's user %q: %w", setup.User, err)
	}

	defaults := []string{"TMPDIR=" + tmp}
	if p.owner != nil && os.Getenv("HOME") == "/root" {
		defaults = append(defaults, "HOME="+tmp) // Docker chose that for the agent, which is root.
	}
	for _, pair := range append(defaults, setup.Env...) {
		name, value, _ := strings.Cut(pair, "=")
		if err := os.Setenv(name, value); err != nil {
			return nil, fmt.Errorf("environment variable %q: %w", name, err)
		}
	}
	p.path = p.args[0]
	if p.path == cluster.Self {
		// The file may be rebuilt or removed before the node's next start.
		p.path = "/proc/self/exe"
	}
	for i, arg := range p.args {
		if arg == cluster.Self {
			p.args[i] = binary.Running()
		}
	}
	var err error
	if p.path, err = exec.LookPath(p.path); err != nil {
		return nil, err
	}
	// The node starts in its data folder, not in the image's working one.
	p.path, err = filepath.Abs(p.path)
	return p, err
}

// handOver makes the node run as USER[:GROUP], who gets the given folders.
func (p *program) handOver(account string, dirs ...string) error {
	if account == "" {
		return nil
	}
	uid, gid, err := lookUpAccount(account)
	if err != nil {
		return err
	}
	p.owner = &syscall.Credential{Uid: uint32(uid), Gid: uint32(gid)}
	for _, dir := range dirs {
		err := filepath.WalkDir(dir, func(path string, _ fs.DirEntry, err error) error {
			if err != nil {
				return err
			}
			return os.Chown(path, uid, gid)
		})
		if err != nil {
			return err
		}
	}
	return nil
}

// lookUpAccount follows Docker: a number needs no entry in /etc/passwd, and then has group 0.
func lookUpAccount(account string) (uid, gid int, err error) {
	name, group, _ := strings.Cut(account, ":")
	entry, lookUpErr := user.Lookup(name)
	if lookUpErr != nil {
		if entry, err = user.LookupId(name); err != nil {
			entry = &user.User{Uid: name, Gid: "0"}
		}
	}
	if uid, err = strconv.Atoi(entry.Uid); err != nil {
		return 0, 0, lookUpErr
	}
	if group == "" {
		group = entry.Gid
	} else if named, err := user.LookupGroup(group); err == nil {
		group = named.Gid
	}
	gid, err = strconv.Atoi(group)
	return uid, gid, err
}
