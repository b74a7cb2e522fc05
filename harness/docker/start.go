package docker

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"net"
	"net/netip"
	"slices"
	"strings"

	"github.com/moby/moby/api/types/container"
	"github.com/moby/moby/api/types/mount"
	"github.com/moby/moby/api/types/network"
	"github.com/moby/moby/client"
	"github.com/testcontainers/testcontainers-go"

	"github.com/mutiny/mutiny/harness/agent"
	"github.com/mutiny/mutiny/harness/cluster"
	"github.com/mutiny/mutiny/harness/internal/live"
	"github.com/mutiny/mutiny/nemesis"
)

// home is the agent's folder in a container.
const home = live.StandInHome

var loopback = netip.MustParseAddr("127.0.0.1")

// Start starts a cluster, and returns once all its nodes are ready. Closing it removes its containers.
func Start(ctx context.Context, spec cluster.Spec) (cluster.Cluster, error) {
	return new(Yard).start(ctx, spec, false)
}

// Unsupported returns those of a spec's faults that this runtime cannot apply here, each with the cause.
func Unsupported(ctx context.Context, spec cluster.Spec) map[nemesis.Kind]string {
	e, err := connect(ctx)
	if err != nil {
		// Start says why.
		return nil
	}
	return live.Unsupported(ctx, spec, live.Runtime{Start: Start, Identity: e.identity})
}

// run is one share of the engine. Its network has its name, and all of it has its labels.
type run struct {
	*engine
	name, token string
}

func (e *engine) newRun(ctx context.Context) (*run, error) {
	r := &run{engine: e, name: "mutiny-" + strings.ToLower(rand.Text()[:10]), token: rand.Text()}
	_, err := e.api.NetworkCreate(ctx, r.name, client.NetworkCreateOptions{
		Driver: "bridge", Labels: runLabels(r.name),
		// An internal network could publish no ports. Without masquerading, nothing outside can answer a node.
		Options: map[string]string{"com.docker.network.bridge.enable_ip_masquerade": "false"},
	})
	if err != nil {
		return nil, errors.Join(fmt.Errorf("make a Docker network: %w", err), e.removeRun(ctx, r.name))
	}
	return r, nil
}

func (r *run) containerName(node string) string { return r.name + "-" + node }

func (r *run) startHost(ctx context.Context, node cluster.NodeSpec, image nodeImage, faults []nemesis.Kind) (live.Host, error) {
	ports := append(slices.Clone(node.Role.Ports), agent.Port)
	made, err := r.CreateContainer(ctx, r.request(node.Name, ports, image, faults))
	if err != nil {
		return live.Host{}, err
	}
	if err := made.Start(ctx); err != nil {
		return live.Host{}, err
	}
	info, err := made.Inspect(ctx)
	if err != nil {
		return live.Host{}, err
	}
	published := map[int]string{}
	for _, port := range ports {
		bindings := info.NetworkSettings.Ports[tcp(port)]
		if len(bindings) == 0 {
			return live.Host{}, fmt.Errorf("it is %s, and port %d is not published", info.State.Status, port)
		}
		published[port] = net.JoinHostPort(loopback.String(), bindings[0].HostPort)
	}
	return live.Host{
		IP: info.NetworkSettings.Networks[r.name].IPAddress.String(), Home: home,
		Env: image.env, Program: image.program, User: image.user,
		Addr: func(port int) string { return published[port] },
		Dial: func(ctx context.Context, port int) (net.Conn, error) {
			if published[port] == "" {
				return nil, fmt.Errorf("port %d is not among the ports of %s", port, node.Name)
			}
			return new(net.Dialer).DialContext(ctx, "tcp4", published[port])
		},
	}, nil
}

func (r *run) request(name string, ports []int, image nodeImage, faults []nemesis.Kind) testcontainers.ContainerRequest {
	var exposed []string
	bindings := network.PortMap{}
	for _, port := range ports {
		exposed = append(exposed, tcp(port).String())
		bindings[tcp(port)] = []network.PortBinding{{HostIP: loopback}}
	}
	return testcontainers.ContainerRequest{
		Name: r.containerName(name), Image: image.name, Entrypoint: []string{agentPath, "agent"},
		Env:    map[string]string{agent.TokenVariable: r.token},
		Labels: runLabels(r.name), Networks: []string{r.name}, ExposedPorts: exposed,
		ConfigModifier: func(c *container.Config) {
			c.Hostname, c.User = name, "0:0"
			// A health check would be a process that the agent takes for the node's.
			c.Healthcheck = &container.HealthConfig{Test: []string{"NONE"}}
		},
		HostConfigModifier: func(h *container.HostConfig) {
			h.NetworkMode, h.PortBindings = container.NetworkMode(r.name), bindings
			// A volume is a real file system, whatever the engine stores images on.
			// It needs the labels, for `docker rm` without -v leaves it behind.
			h.Mounts = []mount.Mount{{Type: mount.TypeVolume, Target: home, VolumeOptions: &mount.VolumeOptions{Labels: runLabels(r.name)}}}
			// The agent must be PID 1, and takes its container with it when it exits.
			h.Init, h.AutoRemove = new(false), true
			// No query leaves the container.
			h.DNS = []netip.Addr{loopback}
			h.SecurityOpt = []string{"no-new-privileges"}
			if !image.foreign {
				h.CapDrop = []string{"ALL"}
			}
			grant(h, faults, image)
		},
	}
}

// grant gives a container the rights that its faults need, and no more.
func grant(h *container.HostConfig, faults []nemesis.Kind, image nodeImage) {
	uses := func(kinds ...nemesis.Kind) bool {
		return slices.ContainsFunc(kinds, func(kind nemesis.Kind) bool { return slices.Contains(faults, kind) })
	}
	if uses(nemesis.Partition, nemesis.Delay, nemesis.Loss, nemesis.Duplicate) {
		h.CapAdd = append(h.CapAdd, "NET_ADMIN")
	}
	if uses(nemesis.Power, nemesis.SlowDisk) {
		// The agent keeps the capability from the node. Docker's AppArmor profile forbids every mount.
		h.CapAdd = append(h.CapAdd, "SYS_ADMIN")
		h.SecurityOpt = append(h.SecurityOpt, "apparmor=unconfined")
		h.Devices = []container.DeviceMapping{{PathOnHost: "/dev/fuse", PathInContainer: "/dev/fuse", CgroupPermissions: "rw"}}
	}
	// Tracing takes no capability, unless the node runs as another user than its agent, which an image or its start script may see to.
	if uses(nemesis.Power, nemesis.SlowDisk, nemesis.Clock) && image.foreign {
		h.CapAdd = append(h.CapAdd, "SYS_PTRACE")
	}
}

func tcp(port int) network.Port { return network.MustParsePort(fmt.Sprintf("%d/tcp", port)) }
