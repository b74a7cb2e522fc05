// Package docker runs a cluster with one container for each node, on a private
// network, from images that it builds on the spot.
package docker

import (
	"context"
	"errors"
	"fmt"
	"net"
	"net/url"
	"os"
	"strings"
	"sync"
	"time"

	"github.com/moby/moby/client"
	"github.com/testcontainers/testcontainers-go"
	tclog "github.com/testcontainers/testcontainers-go/log"

	"github.com/mutiny/mutiny/harness/internal/binary"
)

const (
	engineAdvice = "start Docker or set DOCKER_HOST; if permission is denied, add yourself to the group docker"
	// answerPatience is how long an engine may take to say that it is there.
	answerPatience = 20 * time.Second
	// workPatience bounds making or removing a run's containers.
	workPatience = 2 * time.Minute
)

// ErrNoEngine is what errors wrap when Docker is not there at all.
var ErrNoEngine = errors.New("no Docker engine answers")

// engine is a connection to a Docker engine.
type engine struct {
	*testcontainers.DockerProvider
	api client.APIClient
	// arch is its GOARCH, and identity changes with whatever decides which faults work on it.
	arch, identity string
}

// Available returns nil if this runtime works here, or else why not and how to mend it.
func Available(ctx context.Context) error {
	e, err := connect(ctx)
	if err == nil {
		_, err = binary.Linux(ctx, e.arch)
	}
	return err
}

func connect(ctx context.Context) (*engine, error) {
	ctx, cancel := context.WithTimeout(ctx, answerPatience)
	defer cancel()
	if err := checkNamedEngine(ctx); err != nil {
		return nil, err
	}
	// The library looks for the engine without a context.
	found := make(chan struct{})
	go func() {
		_, _ = findEngine()
		close(found)
	}()
	select {
	case <-found:
	case <-ctx.Done():
		return nil, noEngine(context.Cause(ctx))
	}
	provider, err := findEngine()
	if err != nil {
		return nil, noEngine(err)
	}
	api := provider.Client()
	if err := requireThisMachine(api.DaemonHost()); err != nil {
		return nil, err
	}
	version, err := api.ServerVersion(ctx, client.ServerVersionOptions{})
	if err != nil {
		return nil, noEngine(err)
	}
	if version.Os != "linux" {
		return nil, fmt.Errorf("the Docker engine runs %s containers; switch it to Linux containers", version.Os)
	}
	return &engine{DockerProvider: provider, api: api, arch: version.Arch, identity: fmt.Sprint(api.DaemonHost(), version.Components)}, nil
}

// noEngine keeps the first line of a cause. The rest lists the other places where the library looked.
func noEngine(cause error) error {
	first, _, _ := strings.Cut(cause.Error(), "\n")
	return fmt.Errorf("%w (%s); %s", ErrNoEngine, first, engineAdvice)
}

var findEngine = sync.OnceValues(func() (provider *testcontainers.DockerProvider, err error) {
	// Testcontainers' reaper must be pulled from a registry, and agents and Sweep
	// do its work. The library reads this setting once.
	const noReaper = "TESTCONTAINERS_RYUK_DISABLED"
	if _, set := os.LookupEnv(noReaper); !set {
		_ = os.Setenv(noReaper, "true")
		defer os.Unsetenv(noReaper)
	}
	testcontainers.ReadConfig()
	// It also greets the engine on its global logger.
	defer tclog.SetDefault(tclog.Default())
	tclog.SetDefault(tclog.NewNoopLogger())
	// And it panics if it finds an engine but not its socket.
	defer func() {
		if cause := recover(); cause != nil {
			err = fmt.Errorf("%v", cause)
		}
	}()
	// On an engine with no default bridge, it would otherwise join every container to a network of its own.
	provider, err = testcontainers.NewDockerProvider(testcontainers.WithLogger(tclog.NewNoopLogger()),
		testcontainers.WithDefaultBridgeNetwork(testcontainers.Bridge), testcontainers.DefaultNetwork(testcontainers.Bridge)) //nolint:staticcheck // Nothing replaces it.
	if err == nil {
		provider.SetClient(ownImages{provider.Client()})
	}
	return provider, err
})

// checkNamedEngine fails if DOCKER_HOST names an engine that will not do. The library would quietly take another.
func checkNamedEngine(ctx context.Context) error {
	host := os.Getenv(client.EnvOverrideHost)
	if host == "" {
		return nil
	}
	if err := requireThisMachine(host); err != nil {
		return err
	}
	api, err := client.New(client.FromEnv)
	if err == nil {
		defer api.Close()
		_, err = api.Ping(ctx, client.PingOptions{})
	}
	if err != nil {
		return fmt.Errorf("%w at DOCKER_HOST: %w", ErrNoEngine, err)
	}
	return nil
}

func requireThisMachine(host string) error {
	address, err := url.Parse(host)
	if err == nil && (address.Scheme == "unix" || address.Scheme == "npipe" ||
		address.Hostname() == "localhost" || net.ParseIP(address.Hostname()).IsLoopback()) {
		return nil
	}
	return fmt.Errorf("%w on this machine: %s is neither a socket nor a loopback address, and nodes are published only on 127.0.0.1", ErrNoEngine, host)
}
