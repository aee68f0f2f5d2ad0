package labtest

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"slices"
	"strings"
	"sync"
	"testing"

	"idlab/harness/engine"
	"idlab/harness/sandbox"
)

// The Makefile's test targets set these variables. They must be read while a test runs, because only then does `go
// test` add them to its cache key.
const (
	// serversVariable is none, or a comma-separated list of default, all and server names. The default is all.
	serversVariable = "IDLAB_TEST_SERVERS"
	// backendVariable is container, process or auto, as for --backend.
	backendVariable = "IDLAB_TEST_BACKEND"
)

// getEnabledServers returns the servers of this test run. It panics on an unknown name, which would otherwise skip
// tests silently.
var getEnabledServers = sync.OnceValue(func() (names []string) {
	for selector := range strings.SplitSeq(cmp.Or(os.Getenv(serversVariable), "all"), ",") {
		previousCount := len(names)
		for _, server := range engine.ListManagedServers() {
			if selector == "all" || selector == server.Name || (selector == "default" && server.IsDefault) {
				names = append(names, server.Name)
			}
		}
		if len(names) == previousCount && selector != "none" {
			panic(fmt.Sprintf("%s names the unknown server %q", serversVariable, selector))
		}
	}
	return names
})

// FilterEnabledServers returns those of names that this test run uses, or nil.
func FilterEnabledServers(names ...string) (enabled []string) {
	for _, name := range names {
		if slices.Contains(getEnabledServers(), name) {
			enabled = append(enabled, name)
		}
	}
	return enabled
}

// RequireServers skips the test unless this run enables all the servers. An enabled server that cannot start fails the
// test.
func RequireServers(t testing.TB, names ...string) {
	t.Helper()
	for _, name := range names {
		GetServer(t, name)
		if !slices.Contains(getEnabledServers(), name) {
			t.Skipf("%s is not in %s; `make test-all` runs this test", name, serversVariable)
		}
	}
}

// RequireLocalMariaDB skips the test unless this run has MariaDB on the process backend. Only then are its client
// programs and the servers' sockets on this machine.
func RequireLocalMariaDB(t testing.TB) {
	t.Helper()
	RequireServers(t, "mariadb-10.11")
	if Backend.GetName() != "process" {
		t.Skip("the servers are in containers; `make test-all` runs this test")
	}
}

var getSelectedBackend = sync.OnceValue(func() sandbox.Backend {
	backend, _, err := sandbox.SelectBackend(context.Background(), sandbox.BackendOptions{
		Backend: cmp.Or(os.Getenv(backendVariable), "auto"),
		Notify:  func(line string) { fmt.Fprintln(os.Stderr, line) },
	})
	if err != nil {
		panic(err)
	}
	return backend
})

// Backend runs the tests' servers, which exit with the test process.
var Backend sandbox.Backend = lazyBackend{}

// lazyBackend delays the search for Docker until a server is needed.
type lazyBackend struct{}

func (lazyBackend) GetName() string { return getSelectedBackend().GetName() }

func (lazyBackend) DescribeInstallation(ctx context.Context, spec sandbox.ServerSpec) (string, error) {
	return getSelectedBackend().DescribeInstallation(ctx, spec)
}

func (lazyBackend) CreateSandbox(ctx context.Context, spec sandbox.ServerSpec) (sandbox.Sandbox, error) {
	return getSelectedBackend().CreateSandbox(ctx, spec)
}

// NoDockerEnv is an environment entry that makes --backend auto select the process backend, even if Docker is
// installed.
const NoDockerEnv = "DOCKER_HOST=unix:///dev/null"

// GetBackendEnv returns the environment entry that makes an idlab subprocess select the tests' backend.
func GetBackendEnv() string {
	if Backend.GetName() == "process" {
		return NoDockerEnv
	}
	return "DOCKER_HOST=" + os.Getenv("DOCKER_HOST") // set by sandbox.SelectBackend
}
