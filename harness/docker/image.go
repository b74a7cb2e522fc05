package docker

import (
	"archive/tar"
	"context"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"runtime"
	"strings"

	"github.com/containerd/errdefs"
	"github.com/moby/moby/api/types/jsonstream"
	"github.com/moby/moby/client"
	"github.com/testcontainers/testcontainers-go"

	"github.com/mutiny/mutiny/harness/cluster"
	"github.com/mutiny/mutiny/harness/internal/binary"
	"github.com/mutiny/mutiny/harness/internal/live"
)

// agentPath is where every image has the mutiny binary.
const agentPath = "/mutiny/mutiny"

// nodeImage is an image that holds a node's program and the agent.
type nodeImage struct {
	name string
	// foreign says that it rests on an image of the user's, which may expect Docker's usual capabilities.
	foreign bool
	// These go into the node's live.Host.
	program, user string
	env           []string
}

// contents is what a role asks of its image.
type contents struct{ image, dockerfile, program, paths string }

// imagesFor returns an image for each node, and builds those that the engine lacks.
func (y *Yard) imagesFor(ctx context.Context, spec cluster.Spec) ([]nodeImage, error) {
	if y.images == nil {
		y.images = map[contents]nodeImage{}
	}
	images := make([]nodeImage, len(spec.Nodes))
	for i, node := range spec.Nodes {
		role := node.Role
		key := contents{image: role.Image, dockerfile: role.Dockerfile, paths: strings.Join(role.Paths, "\x00")}
		var err error
		if role.Image == "" && role.Dockerfile == "" {
			if key.program, err = live.FindProgram(spec, i); err != nil {
				return nil, err
			}
		}
		image, known := y.images[key]
		if !known {
			if image, err = y.engine.imageFor(ctx, role, key.program); err != nil {
				return nil, fmt.Errorf("make the image of %s: %w", node.Name, err)
			}
		}
		images[i], y.images[key] = image, image
	}
	return images, nil
}

// imageFor stacks up to three layers, the one that changes least first: the
// role's own image, files of this machine, and the agent.
func (e *engine) imageFor(ctx context.Context, role *cluster.Role, program string) (image nodeImage, err error) {
	image = nodeImage{name: "scratch", program: program, foreign: role.Image != "" || role.Dockerfile != ""}
	// Only an image of Mutiny's own has room for the libraries that an agent may need.
	findAgent := binary.Linux
	if image.foreign {
		findAgent = binary.Static
		base, err := e.usersImage(ctx, role)
		if err != nil {
			return image, err
		}
		image.name = base.ID
		if base.Config != nil {
			image.user = base.Config.User
		}
	} else {
		image.env = []string{"HOME=" + home + "/tmp"}
	}
	agent, err := findAgent(ctx, e.arch)
	if err != nil {
		return image, err
	}
	if program != "" || len(role.Paths) > 0 || !binary.IsStatic(agent) {
		if runtime.GOOS != "linux" || runtime.GOARCH != e.arch {
			return image, fmt.Errorf("programs of this %s/%s machine cannot run in linux/%s containers; name an image or a Dockerfile", runtime.GOOS, runtime.GOARCH, e.arch)
		}
		files, err := gather(ctx, program, role.Paths, !image.foreign)
		if err == nil {
			err = files.addNeeds(ctx, agent)
		}
		if err != nil {
			return image, err
		}
		if image.name, err = e.addLayer(ctx, image.name, "files", files.identity(), files.write); err != nil {
			return image, err
		}
		if !image.foreign {
			image.env = append(image.env, "PATH="+os.Getenv("PATH"))
		}
	}
	image.name, err = e.addAgent(ctx, image.name, agent)
	return image, err
}

func (e *engine) usersImage(ctx context.Context, role *cluster.Role) (client.ImageInspectResult, error) {
	if role.Dockerfile != "" {
		name, err := e.buildDockerfile(ctx, role.Dockerfile)
		if err != nil {
			return client.ImageInspectResult{}, fmt.Errorf("build %s: %w", role.Dockerfile, err)
		}
		return e.api.ImageInspect(ctx, name)
	}
	info, err := e.api.ImageInspect(ctx, role.Image)
	if !errdefs.IsNotFound(err) {
		return info, err
	}
	pull, err := e.api.ImagePull(ctx, role.Image, client.ImagePullOptions{})
	if err == nil {
		defer pull.Close()
		err = pull.Wait(ctx)
	}
	if err != nil {
		return info, fmt.Errorf("the engine has no image %s, and cannot pull it (if it needs a login, docker pull it first): %w", role.Image, err)
	}
	return e.api.ImageInspect(ctx, role.Image)
}

// buildDockerfile always builds, and leaves it to the engine's cache to skip what has not changed.
func (e *engine) buildDockerfile(ctx context.Context, path string) (string, error) {
	path, err := filepath.Abs(path)
	if err != nil {
		return "", err
	}
	if _, err := os.Stat(path); err != nil {
		return "", err
	}
	// The library packs the folder, and heeds its .dockerignore.
	folder, err := (&testcontainers.ContainerRequest{
		FromDockerfile: testcontainers.FromDockerfile{Context: filepath.Dir(path), Dockerfile: filepath.Base(path)},
	}).GetContext()
	if err != nil {
		return "", err
	}
	name := imageName("dockerfile", path)
	return name, e.build(ctx, folder, client.ImageBuildOptions{
		Tags: []string{name}, Dockerfile: filepath.Base(path), Labels: map[string]string{imageLabel: "1"},
	})
}

func (e *engine) addAgent(ctx context.Context, base, path string) (string, error) {
	file, err := os.Open(path)
	if err != nil {
		return "", err
	}
	defer file.Close()
	hash := sha256.New()
	size, err := io.Copy(hash, file)
	if err != nil {
		return "", err
	}
	return e.addLayer(ctx, base, "node", fmt.Sprintf("%x", hash.Sum(nil)), func(layer *tar.Writer) error {
		if err := layer.WriteHeader(&tar.Header{Name: layerFolder + agentPath, Mode: 0o755, Size: size}); err != nil {
			return err
		}
		_, err := io.Copy(layer, io.NewSectionReader(file, 0, size))
		return err
	})
}

// layerFolder is the folder of a build's context that becomes the image's root.
const layerFolder = "root"

// addLayer returns the name of an image that is base plus the files that write puts under layerFolder.
func (e *engine) addLayer(ctx context.Context, base, kind, identity string, write func(*tar.Writer) error) (string, error) {
	name := imageName(kind, base, identity)
	return name, e.ensureImage(ctx, name, func() error {
		// The label comes first, so that Sweep finds what an interrupted build leaves.
		dockerfile := fmt.Sprintf("FROM %s\nLABEL %s=%q\nCOPY %s /\n", base, imageLabel, name, layerFolder)
		folder, packing := io.Pipe()
		defer folder.Close()
		go func() {
			archive := tar.NewWriter(packing)
			packing.CloseWithError(errors.Join(writeText(archive, "Dockerfile", dockerfile), write(archive), archive.Close()))
		}()
		return e.build(ctx, folder, client.ImageBuildOptions{Tags: []string{name}})
	})
}

func writeText(archive *tar.Writer, name, text string) error {
	if err := archive.WriteHeader(&tar.Header{Name: name, Mode: 0o644, Size: int64(len(text))}); err != nil {
		return err
	}
	_, err := io.WriteString(archive, text)
	return err
}

// build returns the end of a failed build's output with its error.
func (e *engine) build(ctx context.Context, folder io.Reader, options client.ImageBuildOptions) error {
	const shown = 2000
	options.Remove, options.ForceRemove = true, true
	result, err := e.api.ImageBuild(ctx, folder, options)
	if err != nil {
		return err
	}
	defer result.Body.Close()
	var output string
	for messages := json.NewDecoder(result.Body); ; {
		var message jsonstream.Message
		if err := messages.Decode(&message); errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return err
		}
		if message.Error != nil {
			return fmt.Errorf("%s\n%s", message.Error.Message, strings.TrimSpace(output))
		}
		output += message.Stream
		output = output[max(len(output)-shown, 0):]
	}
}
