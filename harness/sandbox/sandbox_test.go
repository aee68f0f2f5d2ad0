package sandbox

import (
	"context"
	"os"
	"path"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"idlab/harness/labtest/assert"
)

func newShellInstance(t *testing.T, backend Backend, spec ServerSpec) *Instance {
	spec.LocatePrograms = func(context.Context, NotifyFunc) (Layout, error) { return Layout{}, nil }
	instance, err := NewInstance(t.Context(), backend, spec)
	assert.NoError(t, err)
	t.Cleanup(func() { assert.NoError(t, instance.Close()) })
	return instance
}

// assertRunsAsNonRoot checks that a non-root process can read a file from WriteFile, and can write both directories.
func assertRunsAsNonRoot(t *testing.T, instance *Instance) {
	layout := instance.GetLayout()
	assert.NoError(t, instance.WriteFile(t.Context(), path.Join(layout.Directory, "input"), []byte("content\n")))
	const script = `set -e; read -r line <input; echo "$line" >output; : >"$0/socket"; echo "$line"
		while read -r name value _; do [ "$name" != Uid: ] || echo "uid=$value."; done </proc/self/status`
	output, err := instance.RunCommand(t.Context(), []string{"/bin/sh", "-c", script, layout.SocketDirectory})
	assert.NoError(t, err)
	assert.Contains(t, output, "content\nuid=")
	assert.NotContains(t, output, "uid=0.")
}

func TestProcessThatRejectsRootRunsAsAnotherUser(t *testing.T) {
	if runtime.GOOS != "linux" {
		t.Skip("the test reads /proc")
	}
	t.Setenv("TMPDIR", "/tmp")
	assertRunsAsNonRoot(t, newShellInstance(t, NewProcessBackend(nil), ServerSpec{RejectsRoot: true}))
}

func TestSocketPathFitsTheSystemLimit(t *testing.T) {
	const socketName = ".s.PGSQL.5432"
	longDirectory := filepath.Join(t.TempDir(), strings.Repeat("d", 100))
	assert.NoError(t, os.Mkdir(longDirectory, 0o700))
	t.Setenv("TMPDIR", longDirectory)
	instance := newShellInstance(t, NewProcessBackend(nil), ServerSpec{SocketName: socketName})
	actual, err := instance.GetListenAddress()
	assert.NoError(t, err)
	expected := ListenAddress{Network: "unix", Address: filepath.Join(instance.GetLayout().SocketDirectory, socketName)}
	if actual != expected || len(actual.Address) > 103 {
		t.Errorf("expected %+v, of at most 103 bytes, got %+v", expected, actual)
	}
}
