package sandbox

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"net/netip"
	"strconv"
	"sync"
	"time"

	"github.com/containerd/errdefs"
	"github.com/moby/moby/api/pkg/stdcopy"
	"github.com/moby/moby/api/types/container"
	"github.com/moby/moby/api/types/network"
	"github.com/moby/moby/client"
	"github.com/testcontainers/testcontainers-go"
)

// containerBackend runs each server in a container. An image needs only /bin/sh, env, the server's programs on PATH, a
// root user, and the paths in ServerSpec.ImageLayout.
type containerBackend struct {
	engine *client.Client
	images map[string]string
	notify NotifyFunc

	imagePulls    sync.Map // Image → func() (string, error)
	portCheckOnce sync.Once
	portCheckErr  error
}

func newContainerBackend(ctx context.Context, images map[string]string, notify NotifyFunc) (*containerBackend, error) {
	engine, err := connectToEngine(ctx)
	return &containerBackend{engine: engine, images: images, notify: notify}, err
}

func (*containerBackend) GetName() string { return "container" }

// containerPort is the port on which every server listens inside its container.
const containerPort = "8081"

func (c *containerBackend) CreateSandbox(ctx context.Context, spec ServerSpec) (Sandbox, error) {
	image, err := c.ensureImage(ctx, spec)
	if err != nil {
		return nil, err
	}
	sandbox := &containerSandbox{engine: c.engine, layout: spec.ImageLayout}
	if spec.RejectsRoot {
		sandbox.userID = nobodyID
	}
	sandbox.layout.Image = image
	// Ignore cancellation, which could otherwise leave a container that the caller cannot remove.
	createCtx, cancel := context.WithTimeout(context.WithoutCancel(ctx), StartTimeout)
	defer cancel()
	if err := sandbox.createContainer(createCtx, c.selectImage(spec).getPlatform()); err != nil {
		return nil, errors.Join(fmt.Errorf("start a container of %s: %w", image, err), sandbox.Close())
	}
	c.portCheckOnce.Do(func() { c.portCheckErr = checkPortReachable(ctx, sandbox.address) })
	if err := cmp.Or(ctx.Err(), c.portCheckErr); err != nil {
		return nil, errors.Join(err, sandbox.Close())
	}
	return sandbox, nil
}

// containerSandbox is a container whose first process only waits for its standard input to close; the engine then
// removes it with its volumes. Servers run as exec processes, so they keep their port across restarts.
type containerSandbox struct {
	engine      *client.Client
	container   testcontainers.Container
	stdinStream client.HijackedResponse
	layout      Layout
	userID      int
	address     string
}

func (s *containerSandbox) createContainer(ctx context.Context, platform string) error {
	port := network.MustParsePort(containerPort + "/tcp")
	var err error
	s.container, err = testcontainers.GenericContainer(ctx, testcontainers.GenericContainerRequest{
		ContainerRequest: testcontainers.ContainerRequest{
			Image:         s.layout.Image,
			ImagePlatform: platform,
			Entrypoint:    []string{"/bin/sh", "-c", "read _"},
			ExposedPorts:  []string{port.String()},
			Labels:        map[string]string{"idlab": "server"},
			ConfigModifier: func(c *container.Config) {
				c.User, c.OpenStdin, c.StdinOnce, c.AttachStdin = strconv.Itoa(s.userID), true, true, true
			},
			HostConfigModifier: func(h *container.HostConfig) {
				h.AutoRemove = true
				h.PortBindings = network.PortMap{port: {{HostIP: netip.MustParseAddr("127.0.0.1")}}}
			},
		},
	})
	if err != nil {
		return err
	}
	streams := client.ContainerAttachOptions{Stream: true, Stdin: true, Stdout: true}
	attached, err := s.engine.ContainerAttach(ctx, s.container.GetContainerID(), streams)
	if err != nil {
		return err
	}
	s.stdinStream = attached.HijackedResponse
	if err := s.container.Start(ctx); err != nil {
		return err
	}
	mapped, err := s.container.MappedPort(ctx, port.String())
	s.address = net.JoinHostPort("127.0.0.1", mapped.Port())
	return err
}

func (s *containerSandbox) GetLayout() Layout { return s.layout }

func (s *containerSandbox) GetListenAddress() (ListenAddress, error) {
	return ListenAddress{"0.0.0.0", containerPort, "tcp", s.address}, nil
}

func (s *containerSandbox) SpawnProcess(ctx context.Context, command []string, log io.Writer) (func() error, func(), error) {
	ctx, cancel := context.WithTimeout(ctx, apiCallTimeout)
	defer cancel()
	exec, err := s.engine.ExecCreate(ctx, s.container.GetContainerID(), client.ExecCreateOptions{
		Cmd: command, WorkingDir: s.layout.Directory, AttachStdin: true, AttachStdout: true, AttachStderr: true,
	})
	if err != nil {
		return nil, nil, err
	}
	streams, err := s.engine.ExecAttach(ctx, exec.ID, client.ExecAttachOptions{})
	if err != nil {
		return nil, nil, err
	}
	wait := func() error {
		defer streams.Close()
		if _, err := stdcopy.StdCopy(log, log, streams.Reader); err != nil {
			return err
		}
		return s.waitForExitStatus(exec.ID)
	}
	stop := func() {
		_ = streams.CloseWrite()
		_ = streams.Conn.SetReadDeadline(time.Now().Add(apiCallTimeout)) // in case the engine has hung
	}
	return wait, stop, nil
}

// waitForExitStatus polls for a command's exit status, which can become available shortly after its streams close.
func (s *containerSandbox) waitForExitStatus(execID string) error {
	ctx, cancel := context.WithTimeout(context.Background(), apiCallTimeout)
	defer cancel()
	for {
		state, err := s.engine.ExecInspect(ctx, execID, client.ExecInspectOptions{})
		switch {
		case err == nil && state.Running:
			time.Sleep(10 * time.Millisecond)
		case err == nil && state.ExitCode != 0:
			return fmt.Errorf("exit status %d", state.ExitCode)
		default:
			return err
		}
	}
}

func (s *containerSandbox) ReadFile(ctx context.Context, path string) ([]byte, error) {
	ctx, cancel := context.WithTimeout(ctx, apiCallTimeout)
	defer cancel()
	file, err := s.container.CopyFileFromContainer(ctx, path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	return io.ReadAll(file)
}

func (s *containerSandbox) WriteFile(ctx context.Context, path string, content []byte) error {
	ctx, cancel := context.WithTimeout(ctx, apiCallTimeout)
	defer cancel()
	mode := int64(0o600)
	if s.userID != 0 {
		mode = 0o644 // the engine creates the file as root
	}
	return s.container.CopyToContainer(ctx, content, path, mode)
}

func (s *containerSandbox) Close() error {
	if s.stdinStream.Conn != nil {
		defer s.stdinStream.Close()
	}
	if s.container == nil {
		return nil
	}
	ctx, cancel := context.WithTimeout(context.Background(), apiCallTimeout)
	defer cancel()
	removeOptions := client.ContainerRemoveOptions{Force: true, RemoveVolumes: true}
	_, err := s.engine.ContainerRemove(ctx, s.container.GetContainerID(), removeOptions)
	if errdefs.IsNotFound(err) || errdefs.IsConflict(err) {
		return nil // AutoRemove is already removing it
	}
	return err
}
