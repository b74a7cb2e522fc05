//go:build nightly

// Package deploy holds the files that run nightly hunts on Kubernetes.
package deploy

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"

	"go.yaml.in/yaml/v3"
	"golang.org/x/sync/errgroup"

	"github.com/mutiny/mutiny/checkers"
	"github.com/mutiny/mutiny/results"
)

// job is what the test takes from job.yaml.
type job struct {
	Spec struct {
		Completions int
		Template    struct {
			Spec struct {
				Containers []struct {
					Args   []string
					Mounts []struct {
						Path string `yaml:"mountPath"`
					} `yaml:"volumeMounts"`
				}
			}
		}
	}
}

func docker(ctx context.Context, args ...string) error {
	if output, err := exec.CommandContext(ctx, "docker", args...).CombinedOutput(); err != nil {
		return fmt.Errorf("docker %v: %w\n%s", args, err, output)
	}
	return nil
}

func must(t *testing.T, errs ...error) {
	t.Helper()
	if err := errors.Join(errs...); err != nil {
		t.Fatal(err)
	}
}

func buildImage(t *testing.T) string {
	t.Helper()
	if err := docker(t.Context(), "info"); err != nil && os.Getenv("CI") != "true" {
		t.Skip("no Docker engine answers")
	}
	bin, image := t.TempDir(), "mutiny-job-test-"+strings.ToLower(rand.Text())
	build := exec.CommandContext(t.Context(), "go", "build", "-o", filepath.Join(bin, "mutiny"), "../cmd/mutiny")
	build.Env, build.Stderr = append(os.Environ(), "CGO_ENABLED=0", "GOOS=linux"), t.Output()
	must(t, build.Run())
	must(t, docker(t.Context(), "build", "-f", "Dockerfile", "-t", image, bin))
	t.Cleanup(func() { must(t, docker(context.WithoutCancel(t.Context()), "rmi", "-f", image)) })
	return image
}

// The containers get the Job's own arguments and its restrictions.
func TestTheJobsShardsRunAsContainersAndMerge(t *testing.T) {
	image := buildImage(t)
	var j job
	text, err := os.ReadFile("job.yaml")
	must(t, err, yaml.Unmarshal(text, &j))
	pod, last := j.Spec.Template.Spec.Containers[0], j.Spec.Completions-1

	// The volume must be writable by the image's user, or else by ours, so that the test can remove it.
	volume := t.TempDir()
	must(t, os.Chmod(volume, 0o777))
	run := []string{"run", "--rm", "--network=none", "--read-only", "--cap-drop=ALL", "--volume=" + volume + ":" + pod.Mounts[0].Path}
	if os.Getuid() > 0 {
		run = append(run, fmt.Sprint("--user=", os.Getuid()))
	}
	shard := func(index int) error {
		args := slices.Concat(run, []string{image}, pod.Args, []string{"--budget=200ms"})
		for i, arg := range args {
			args[i] = strings.NewReplacer("$(JOB_NAME)", "job-1", "$(JOB_COMPLETION_INDEX)", strconv.Itoa(index)).Replace(arg)
		}
		return docker(t.Context(), args...)
	}
	merge := func() *results.Index {
		index, err := results.Collect(t.Context(), volume)
		must(t, err)
		return index
	}

	var pods errgroup.Group
	for index := range last {
		pods.Go(func() error { return shard(index) })
	}
	must(t, pods.Wait())
	partial := merge()
	if partial.Verdict != checkers.Unknown || !strings.HasSuffix(strings.Join(partial.MissingShards, ""), fmt.Sprintf("missing shard %d/%d", last, last+1)) {
		t.Errorf("without the last shard: %+v", partial)
	}
	must(t, shard(last))
	if whole := merge(); whole.Verdict != checkers.Valid || whole.Runs <= partial.Runs || len(whole.Faults["raft"]) == 0 || len(whole.Faults["bully"]) == 0 {
		t.Errorf("with all shards: %+v", whole)
	}
}
