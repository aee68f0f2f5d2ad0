package sandbox

import (
	"context"
	"errors"
	"fmt"
	"io"
	"log"
	"net"
	"net/url"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/moby/moby/client"
	"github.com/testcontainers/testcontainers-go"
	tclog "github.com/testcontainers/testcontainers-go/log"
)

// connectTimeout allows for an engine that must resume from sleep. An absent engine fails immediately.
var connectTimeout = 10 * time.Second

// apiCallTimeout limits every Docker API call except an image pull.
const apiCallTimeout = time.Minute

// connectToEngine connects to a Docker engine on this machine. A remote engine is never used: its loopback interface is
// unreachable, and an environment variable alone must not redirect a run to another host.
func connectToEngine(ctx context.Context) (*client.Client, error) {
	ctx, cancel := context.WithTimeout(ctx, connectTimeout)
	defer cancel()
	host := findEngineHost(ctx)
	if !isLocalHost(host) {
		return nil, &MissingDependencyError{
			Problem: "DOCKER_HOST or the Docker context names an engine that is not on this machine",
			Remedy:  "choose a local one, or use --backend process",
		}
	}
	engine, err := client.New(client.WithHost(host))
	if err != nil {
		return nil, &MissingDependencyError{Problem: err.Error(), Remedy: "correct DOCKER_HOST, or use --backend process"}
	}
	info, err := engine.Info(ctx, client.InfoOptions{})
	switch {
	case err != nil && strings.Contains(err.Error(), "permission denied"): // the client drops the cause's type
		return nil, &MissingDependencyError{
			Problem: "permission denied by the Docker engine at " + host,
			Remedy:  "`sudo usermod -aG docker $USER` and log in again, or use --backend process",
		}
	case errors.Is(err, context.DeadlineExceeded):
		return nil, &MissingDependencyError{
			Problem: fmt.Sprintf("the Docker engine at %s did not respond in %v", host, connectTimeout),
			Remedy:  "restart Docker, or use --backend process",
		}
	case err != nil:
		return nil, &MissingDependencyError{Problem: "no Docker engine is reachable", Remedy: "start Docker, or use --backend process"}
	case isOnAnotherNetwork(info.Info.Name):
		return nil, errPortsUnreachable
	}
	return engine, configureTestcontainers(host)
}

// findEngineHost returns the engine address that the Docker CLI would use. Colima, OrbStack, Rancher Desktop and others
// register a Docker context, which testcontainers does not read.
func findEngineHost(ctx context.Context) string {
	if host := os.Getenv("DOCKER_HOST"); host != "" {
		return host
	}
	output, err := GetCommandOutput(ctx, "docker", "context", "inspect", "--format", "{{.Endpoints.docker.Host}}")
	if host := hostLinePattern.FindString(output); err == nil && host != "" {
		return host
	}
	// There is no Docker CLI, as when only Podman is installed.
	for _, name := range []string{"docker.sock", "podman/podman.sock"} {
		socket := filepath.Join(os.Getenv("XDG_RUNTIME_DIR"), name)
		if filepath.IsAbs(socket) && PathExists(socket) {
			return "unix://" + socket
		}
	}
	return client.DefaultDockerHost
}

// hostLinePattern skips the Docker CLI's warnings.
var hostLinePattern = regexp.MustCompile(`(?m)^\w+://.+$`)

func isLocalHost(host string) bool {
	address, err := url.Parse(host)
	if err != nil {
		return false
	}
	isLoopback := address.Hostname() == "localhost" || net.ParseIP(address.Hostname()).IsLoopback()
	return address.Scheme == "unix" || (address.Scheme == "tcp" && isLoopback)
}

// Ports are published only on the engine's loopback interface, because any other would expose the servers to the
// network.
var errPortsUnreachable = &MissingDependencyError{
	Problem: "the Docker engine's ports cannot be reached from here, as in a dev container that uses its host's engine",
	Remedy:  "use --backend process, or give this container the host's network or an engine of its own",
}

// containerMarkerFiles are the files that Docker and Podman create inside a container.
var containerMarkerFiles = []string{"/.dockerenv", "/run/.containerenv"}

// isOnAnotherNetwork reports whether idlab runs in a container without the engine's network. It compares host names,
// which a container inherits together with the host network.
func isOnAnotherNetwork(engineName string) bool {
	hostname, err := os.Hostname()
	return err == nil && hostname != engineName && slices.ContainsFunc(containerMarkerFiles, PathExists)
}

// checkPortReachable returns an error if a published port is not on this machine's loopback interface.
func checkPortReachable(ctx context.Context, address string) error {
	// An engine in a virtual machine takes a few seconds to forward a port.
	ctx, cancel := context.WithTimeout(ctx, connectTimeout)
	defer cancel()
	for ctx.Err() == nil {
		conn, err := new(net.Dialer).DialContext(ctx, "tcp", address)
		if err == nil {
			return conn.Close()
		}
		time.Sleep(50 * time.Millisecond)
	}
	// An engine without a userland proxy refuses connections until the server listens, but it does bind the port.
	listener, err := net.Listen("tcp", address)
	if err == nil {
		_ = listener.Close()
		return errPortsUnreachable
	}
	return nil
}

// configureTestcontainers makes testcontainers use the engine at host, and disables its reaper, which listens on every
// interface. idlab's containers use AutoRemove instead.
func configureTestcontainers(host string) error {
	tclog.SetDefault(log.New(io.Discard, "", 0))
	err := errors.Join(os.Setenv("DOCKER_HOST", host), os.Setenv("TESTCONTAINERS_RYUK_DISABLED", "true"))
	if err != nil {
		return err
	}
	if configuredHost := testcontainers.ReadConfig().Config.TestcontainersHost; configuredHost != "" && configuredHost != host {
		return &MissingDependencyError{
			Problem: "tc.host in .testcontainers.properties names another Docker engine",
			Remedy:  "set DOCKER_HOST to the same one, or use --backend process",
		}
	}
	return nil
}
