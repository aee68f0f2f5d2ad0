//go:build containers

package tests

import (
	"testing"

	"idlab/harness/labtest/assert"
)

// As in a dev container, idlab has the engine's socket but a separate network namespace.
func TestUnreachableContainerPortsAreReported(t *testing.T) {
	before := listDockerResources(t)
	output := runShell(t, t.TempDir(), `unshare --map-root-user --net sh -c '
		ip link set lo up; idlab run mysql-ceiling --backend container; echo "status $?"'`)
	assert.Contains(t, output, "ports cannot be reached", "--backend process", "status 2")
	if after := listDockerResources(t); after != before {
		t.Errorf("expected no new containers or volumes, got:\n%s", after)
	}
}
