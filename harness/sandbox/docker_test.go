package sandbox

import (
	"errors"
	"fmt"
	"net"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"idlab/harness/labtest/assert"
)

// fakeEngine simulates the Docker API failures that are hard to cause on a real engine. It has no images, and the tag
// selects the outcome of a pull. The container tests use a real engine.
type fakeEngine struct {
	name string

	mu    sync.Mutex
	pulls []string
}

func (e *fakeEngine) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	w.Header().Set("Api-Version", "1.47")
	w.Header().Set("Content-Type", "application/json")
	switch {
	case e.name == "frozen":
		<-r.Context().Done()
	case strings.HasSuffix(r.URL.Path, "/_ping"):
	case strings.HasSuffix(r.URL.Path, "/info"):
		fmt.Fprintf(w, `{"Name": %q}`, e.name)
	case strings.HasSuffix(r.URL.Path, "/images/create"):
		e.servePull(w, r)
	default:
		http.Error(w, `{"message": "no such image"}`, http.StatusNotFound)
	}
}

func (e *fakeEngine) servePull(w http.ResponseWriter, r *http.Request) {
	tag := r.FormValue("tag")
	e.mu.Lock()
	e.pulls = append(e.pulls, strings.TrimSpace(tag+" "+r.FormValue("platform")))
	e.mu.Unlock()
	if tag == "deleted" {
		http.Error(w, `{"message": "manifest unknown"}`, http.StatusNotFound)
		return
	}
	fmt.Fprintln(w, `{"status": "Downloading", "id": "a", "progressDetail": {"current": 5}}`)
	w.(http.Flusher).Flush()
	switch tag {
	case "broken":
		fmt.Fprintln(w, `{"errorDetail": {"message": "no space left"}}`)
	case "stalled":
		<-r.Context().Done()
	}
}

// startServer serves the engine on a private socket, and hides every other engine from discovery.
func (e *fakeEngine) startServer(t *testing.T) (host string) {
	directory, remove, err := CreateTempDirectory("/tmp") // a socket's path must be short
	assert.NoError(t, err)
	listener, err := net.Listen("unix", filepath.Join(directory, "docker.sock"))
	assert.NoError(t, err)
	server := &http.Server{Handler: e}
	go func() { _ = server.Serve(listener) }()
	t.Cleanup(func() { assert.NoError(t, errors.Join(server.Close(), remove())) })
	host = "unix://" + listener.Addr().String()
	t.Setenv("DOCKER_HOST", host)
	t.Setenv("DOCKER_CONFIG", t.TempDir())
	t.Setenv("HOME", t.TempDir())
	return host
}

func newLocalEngine(t *testing.T) *fakeEngine {
	name, err := os.Hostname()
	assert.NoError(t, err)
	return &fakeEngine{name: name}
}

func describeSelection(t *testing.T, backend string) string {
	_, reason, err := SelectBackend(t.Context(), BackendOptions{Backend: backend})
	return fmt.Sprint(reason, err)
}

func TestEngineDiscoveryMatchesTheDockerClient(t *testing.T) {
	host := newLocalEngine(t).startServer(t)
	binDirectory := t.TempDir()
	t.Setenv("PATH", binDirectory+":"+os.Getenv("PATH"))
	installFakeClient := func(script string) {
		assert.NoError(t, os.WriteFile(filepath.Join(binDirectory, "docker"), []byte("#!/bin/sh\n"+script), 0o700))
		t.Setenv("DOCKER_HOST", "")
	}
	t.Setenv("XDG_RUNTIME_DIR", t.TempDir())
	installFakeClient("echo 'WARNING: see https://example.com' >&2; echo " + host)
	assert.Contains(t, describeSelection(t, "auto"), "the container backend")

	installFakeClient("echo ssh://localhost")
	assert.Contains(t, describeSelection(t, "auto"), "the process backend", "not on this machine")
	t.Setenv("DOCKER_HOST", host)
	assert.Contains(t, describeSelection(t, "auto"), "the container backend")

	t.Setenv("XDG_RUNTIME_DIR", filepath.Dir(strings.TrimPrefix(host, "unix://")))
	installFakeClient("exit 1")
	assert.Contains(t, describeSelection(t, "auto"), "the container backend")
}

func TestUnusableEngineReportsTheCause(t *testing.T) {
	original := containerMarkerFiles
	t.Cleanup(func() { containerMarkerFiles = original })
	(&fakeEngine{name: "the-host"}).startServer(t)
	containerMarkerFiles = nil // as on a host whose engine runs in a virtual machine
	assert.Contains(t, describeSelection(t, "auto"), "the container backend")
	containerMarkerFiles = []string{t.TempDir()}
	assert.Contains(t, describeSelection(t, "auto"), "the process backend", "dev container")
	assert.Contains(t, describeSelection(t, "container"), "ports cannot be reached", "To get it")

	overrideTimeout(t, &connectTimeout, 100*time.Millisecond)
	(&fakeEngine{name: "frozen"}).startServer(t)
	assert.Contains(t, describeSelection(t, "container"), "did not respond in 100ms")
}

func TestImagesArePulledOnceAndFallBack(t *testing.T) {
	engine := newLocalEngine(t)
	engine.startServer(t)
	backend, err := newContainerBackend(t.Context(), map[string]string{"named": "a:deleted"}, func(string) {})
	assert.NoError(t, err)
	ensureImage := func(name string, image Image) string {
		actual, err := backend.ensureImage(t.Context(), ServerSpec{Name: name, Image: image})
		return fmt.Sprint(actual, " ", err)
	}
	pinned := Image{Name: "a:deleted", FallbackName: "a:current"}
	assert.Contains(t, ensureImage("one", pinned)+ensureImage("another", pinned), "a:current <nil>a:current <nil>")
	assert.Contains(t, ensureImage("named", pinned), "manifest unknown", "--image named=IMAGE")
	assert.Contains(t, ensureImage("old", Image{Name: "a:old", FallbackName: "a:current", IsAMD64Only: true}), "a:old <nil>")
	assert.Contains(t, ensureImage("both", Image{Name: "a:deleted", FallbackName: "a:broken"}), "manifest unknown", "no space left")
	engine.mu.Lock()
	if actual := strings.Join(engine.pulls, ","); actual != "deleted,current,deleted,old linux/amd64,deleted,broken" {
		t.Errorf("unexpected sequence of pulls: %s", actual)
	}
	engine.mu.Unlock()
	overrideTimeout(t, &stallTimeout, 100*time.Millisecond)
	assert.Contains(t, ensureImage("slow", Image{Name: "a:stalled"}), "no data received")
}
