package sandbox

import (
	"context"
	"fmt"
	"sync"

	"github.com/containerd/errdefs"
	"github.com/moby/moby/api/pkg/authconfig"
	"github.com/moby/moby/client"
	ocispec "github.com/opencontainers/image-spec/specs-go/v1"
	"github.com/testcontainers/testcontainers-go"
)

// Image is a container image.
type Image struct {
	Name string
	// FallbackName is used if Name cannot be pulled, as when its publisher has deleted it.
	FallbackName string
	// IsAMD64Only selects the amd64 image on every machine, using emulation if necessary.
	IsAMD64Only bool
}

func (i Image) getPlatform() string {
	if i.IsAMD64Only {
		return "linux/amd64"
	}
	return ""
}

// selectImage returns the user's override, which has no fallback, or else spec.Image.
func (c *containerBackend) selectImage(spec ServerSpec) Image {
	if name := c.images[spec.Name]; name != "" {
		return Image{Name: name}
	}
	return spec.Image
}

func (c *containerBackend) hasImage(ctx context.Context, name string) (bool, error) {
	ctx, cancel := context.WithTimeout(ctx, apiCallTimeout)
	defer cancel()
	_, err := c.engine.ImageInspect(ctx, name)
	if errdefs.IsNotFound(err) {
		return false, nil
	}
	return err == nil, err
}

func (c *containerBackend) DescribeInstallation(ctx context.Context, spec ServerSpec) (string, error) {
	if spec.Image.Name == "" {
		return selectBackendForServer(c, spec).DescribeInstallation(ctx, spec)
	}
	image := c.selectImage(spec)
	isPresent, err := c.hasImage(ctx, image.Name)
	switch {
	case isPresent || err != nil:
		return "image " + image.Name, err
	case image.FallbackName != "":
		return fmt.Sprintf("image %s, pulled on first use, or %s if that is gone", image.Name, image.FallbackName), nil
	}
	return "image " + image.Name + ", pulled on first use", nil
}

// ensureImage pulls a server's image if necessary, and returns its name. Each image is tried only once.
func (c *containerBackend) ensureImage(ctx context.Context, spec ServerSpec) (string, error) {
	image := c.selectImage(spec)
	pullOnce, _ := c.imagePulls.LoadOrStore(image, sync.OnceValues(func() (string, error) {
		return c.pullWithFallback(ctx, image)
	}))
	name, err := pullOnce.(func() (string, error))()
	if err != nil {
		return "", &MissingDependencyError{
			Problem: fmt.Sprintf("image %s could not be pulled (%v)", image.Name, err),
			Remedy: fmt.Sprintf("`docker pull %s`, name another with --image %s=IMAGE, or use --backend process",
				image.Name, spec.Name),
		}
	}
	return name, nil
}

func (c *containerBackend) pullWithFallback(ctx context.Context, image Image) (string, error) {
	err := c.pullImage(ctx, image)
	if err == nil || image.FallbackName == "" || ctx.Err() != nil {
		return image.Name, err
	}
	c.notify(fmt.Sprintf("%s could not be pulled (%v), so %s is used in its place", image.Name, err, image.FallbackName))
	image.Name = image.FallbackName
	if fallbackErr := c.pullImage(ctx, image); fallbackErr != nil {
		return "", fmt.Errorf("%w; nor could %s: %w", err, image.FallbackName, fallbackErr)
	}
	return image.FallbackName, nil
}

// pullImage pulls an image unless the engine has it. The pull of testcontainers reports no progress, ignores an error
// in mid-stream, and retries for 15 minutes on an offline machine.
func (c *containerBackend) pullImage(ctx context.Context, image Image) error {
	isPresent, err := c.hasImage(ctx, image.Name)
	if isPresent || err != nil {
		return err
	}
	monitor := startTransferMonitor(ctx, "pulling "+image.Name, c.notify)
	defer monitor.stop()
	var options client.ImagePullOptions
	if image.IsAMD64Only {
		options.Platforms = []ocispec.Platform{{OS: "linux", Architecture: "amd64"}}
	}
	if _, credentials, err := testcontainers.DockerImageAuth(monitor.ctx, image.Name); err == nil {
		options.RegistryAuth, _ = authconfig.Encode(credentials) // public images need none
	}
	response, err := c.engine.ImagePull(monitor.ctx, image.Name, options)
	if err != nil {
		return monitor.resolveCause(err)
	}
	defer response.Close()
	layerBytes := map[string]int64{}
	for message, err := range response.JSONMessages(monitor.ctx) {
		switch {
		case err != nil:
			return monitor.resolveCause(err)
		case message.Error != nil:
			return message.Error
		case message.Status == "Downloading" && message.Progress != nil:
			monitor.addProgress(uint64(max(0, message.Progress.Current-layerBytes[message.ID])))
			layerBytes[message.ID] = message.Progress.Current
		default:
			monitor.addProgress(0)
		}
	}
	return context.Cause(monitor.ctx)
}
