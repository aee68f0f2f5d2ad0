//go:build containers

package sandbox

import (
	"testing"

	"idlab/harness/labtest/assert"
)

func TestContainerThatRejectsRootRunsAsAnotherUser(t *testing.T) {
	backend, err := newContainerBackend(t.Context(), nil, func(string) {})
	assert.NoError(t, err)
	assertRunsAsNonRoot(t, newShellInstance(t, backend, ServerSpec{
		Image: Image{Name: "mysql:8.4.10"}, ImageLayout: Layout{Directory: "/tmp", SocketDirectory: "/tmp"}, RejectsRoot: true,
	}))
}
