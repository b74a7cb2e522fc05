package main

import (
	"cmp"
	"errors"
	"fmt"
	"log"
	"net"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"

	"github.com/spf13/cobra"

	"github.com/mutiny/mutiny/nodes/host"
	"github.com/mutiny/mutiny/nodes/host/wire"
	"github.com/mutiny/mutiny/systems"
)

// defaultPeers is the cluster that `node` and `ctl` assume: three nodes on loopback.
const defaultPeers = "7001,7002,7003"

type nodeFlags struct {
	id                       int
	peers, listen, dir, join string
	zookeeper                []string
	bug                      string
	settings                 map[string]string
	voters                   []int
	logTimes                 bool
}

var transports = map[string]func(*nodeFlags) host.Transport{
	"raft":      func(f *nodeFlags) host.Transport { return host.RaftPeers(f.voters...) },
	"multiraft": func(f *nodeFlags) host.Transport { return host.RaftPeers(f.voters...) },
	"bully":     func(f *nodeFlags) host.Transport { return host.BullyPeers(f.join) },
}

// replaceProcess runs the program's file anew, so that a restart picks up an update.
var replaceProcess = func() error {
	path, err := os.Executable()
	if err != nil {
		return err
	}
	return syscall.Exec(path, os.Args, os.Environ())
}

func nodeCommand() *cobra.Command {
	var f nodeFlags
	names := append(sortedKeys(transports), standbyNode)
	cmd := &cobra.Command{
		Use:   "node " + strings.Join(names, "|") + " --id N",
		Short: "Run one built-in node by hand",
		Long: `Runs one node until it is interrupted. Start one in each of three terminals,
talk to them with 'mutiny ctl', and kill one to watch the election.

Nodes speak plain gRPC and trust whoever reaches them.`,
		Example: `  mutiny node raft --id 1
  mutiny node raft --id 2 --peers 1=10.0.0.1:7000,2=10.0.0.2:7000,3=10.0.0.3:7000
  mutiny node raft --id 4 --peers 7001,7002,7003,7004 --voters 1,2,3
  mutiny node bully --id 4 --peers 4=7004 --join 7001
  mutiny node standby --id 1 --zookeeper 10.0.0.1:2181,10.0.0.2:2181,10.0.0.3:2181`,
		ValidArgs: names,
		RunE: func(cmd *cobra.Command, args []string) error {
			if len(args) != 1 || !slices.Contains(names, args[0]) {
				return fmt.Errorf("name one kind of node: %s", strings.Join(names, ", "))
			}
			config, err := f.config(args[0])
			if err != nil {
				return err
			}
			config.Log = log.New(cmd.ErrOrStderr(), "", 0)
			if f.logTimes {
				config.Log.SetFlags(log.Lmicroseconds)
			}
			if config.Name == standbyNode {
				return f.runContender(cmd.Context(), config.Log)
			}
			for {
				if config.Listener, err = new(net.ListenConfig).Listen(cmd.Context(), "tcp", f.listen); err != nil {
					return err
				}
				config.Transport = transports[args[0]](&f)
				if err := host.Run(cmd.Context(), config); !errors.Is(err, host.ErrRestart) {
					return err
				}
				config.Log.Print("restarting")
				if err := replaceProcess(); err != nil {
					config.Log.Printf("going on with the running program: %v", err)
				}
			}
		},
	}
	flags := cmd.Flags()
	flags.IntVar(&f.id, "id", 0, "this node's id in --peers")
	flags.StringVar(&f.peers, "peers", defaultPeers, "every node, this one too, as [ID=][HOST:]PORT,...; the host defaults to 127.0.0.1")
	flags.StringVar(&f.listen, "listen", "", "[HOST:]PORT to listen on (default: this node's entry in --peers)")
	flags.StringVar(&f.dir, "dir", "", "data folder (default mutiny-data/SYSTEM-nID)")
	flags.StringVar(&f.join, "join", "", "bully: [HOST:]PORT of a running member to register with")
	flags.StringSliceVar(&f.zookeeper, "zookeeper", nil, "standby: the ensemble's `servers`, as HOST[:PORT],...")
	flags.IntSliceVar(&f.voters, "voters", nil, "raft: the ids that the cluster began with, for a node that joins later (default: all of --peers)")
	flags.StringToStringVar(&f.settings, "set", nil, "a setting as KEY=VALUE; see 'mutiny list settings'")
	flags.StringVar(&f.bug, "bug", "", "a flaw to switch on; see 'mutiny list bugs'")
	flags.BoolVar(&f.logTimes, "log-times", true, "begin each log line with the time")
	return cmd
}

// config checks the flags, fills in their defaults, and returns what holds across restarts.
func (f *nodeFlags) config(name string) (host.Config, error) {
	config := host.Config{Name: name, ID: f.id, Dir: cmp.Or(f.dir, filepath.Join("mutiny-data", fmt.Sprintf("%s-n%d", name, f.id)))}
	var err error
	if config.Peers, err = wire.ParseAddresses(f.peers); err != nil {
		return config, fmt.Errorf("--peers: %w", err)
	}
	if config.Peers[f.id] == "" {
		return config, fmt.Errorf("--id must be one of the ids in --peers %v", config.Peers)
	}
	if f.listen, err = wire.ParseAddress(cmp.Or(f.listen, config.Peers[f.id])); err != nil {
		return config, fmt.Errorf("--listen: %w", err)
	}
	if f.join != "" {
		if name != "bully" {
			return config, errors.New("--join is for bully only")
		}
		if f.join, err = wire.ParseAddress(f.join); err != nil {
			return config, fmt.Errorf("--join: %w", err)
		}
	}
	for _, id := range f.voters {
		if config.Peers[id] == "" || !strings.HasSuffix(name, "raft") {
			return config, errors.New("--voters is for raft and multiraft only, and takes ids from --peers")
		}
	}
	switch {
	case (name == standbyNode) != (len(f.zookeeper) > 0):
		err = errors.New("--zookeeper is needed for standby, and is for standby only")
	case name != standbyNode:
		err = f.chooseAlgorithm(&config)
	}
	return config, err
}

func (f *nodeFlags) chooseAlgorithm(config *host.Config) error {
	system, err := systems.Find(config.Name)
	if err == nil {
		system, _, err = system.Configured(f.settings, f.bug)
	}
	if err != nil {
		return err
	}
	// With another number of groups, keys would change hands.
	if groups := len(system.Promises.Ranges); groups > 0 {
		config.Name += fmt.Sprintf(" with %d groups", groups)
	}
	config.Algorithm = *system.Algorithm
	return nil
}
