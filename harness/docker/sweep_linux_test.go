package docker

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"sync"
	"testing"

	"github.com/moby/moby/client"

	"github.com/mutiny/mutiny/harness/agent"
	"github.com/mutiny/mutiny/harness/cluster"
)

// interloper does something once, after a run has its images and before it has containers.
type interloper struct {
	client.APIClient
	once func()
}

func (i interloper) NetworkCreate(ctx context.Context, name string, options client.NetworkCreateOptions) (client.NetworkCreateResult, error) {
	i.once()
	return i.APIClient.NetworkCreate(ctx, name, options)
}

func TestRunOutlivesTheSweepOfItsImage(t *testing.T) {
	e, err := connect(t.Context())
	if err != nil && os.Getenv("CI") != "true" {
		t.Skip(err)
	} else if err != nil {
		t.Fatal(err)
	}
	// With a file of its own, the image is no other run's.
	own := filepath.Join(t.TempDir(), "own")
	if err := os.WriteFile(own, []byte(own), 0o600); err != nil {
		t.Fatal(err)
	}
	idle := &cluster.Role{Paths: []string{own}, Command: func(cluster.Member, []cluster.Member) []string { return agent.IdleCommand() }}
	spec := cluster.Spec{Nodes: []cluster.NodeSpec{{Name: "n1", Role: idle}}}
	spec.Connect = func(context.Context, cluster.Endpoint) (cluster.Client, error) { return nil, errors.ErrUnsupported }
	images, err := (&Yard{engine: e}).imagesFor(t.Context(), spec)
	if err != nil {
		t.Fatal(err)
	}
	removeImage := func() {
		if _, err := e.api.ImageRemove(t.Context(), images[0].name, client.ImageRemoveOptions{}); err != nil {
			t.Error(err)
		}
	}
	e.api = interloper{APIClient: e.api, once: sync.OnceFunc(removeImage)}
	c, err := (&Yard{engine: e}).Start(t.Context(), spec)
	if err == nil {
		err = c.Close()
	}
	if err != nil {
		t.Fatal(err)
	}
	removeImage()
}
