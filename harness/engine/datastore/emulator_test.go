//go:build faults

package datastore

import (
	"net"
	"testing"

	"idlab/harness/labtest/assert"
	"idlab/harness/sandbox"
)

// portConflictSandbox is a real sandbox whose first port is bound by another listener before the server starts.
type portConflictSandbox struct {
	sandbox.Sandbox
	conflictingListener net.Listener
}

func (c *portConflictSandbox) GetListenAddress() (sandbox.ListenAddress, error) {
	listenAddress, err := c.Sandbox.GetListenAddress()
	if c.conflictingListener == nil && err == nil {
		c.conflictingListener, err = net.Listen("tcp", listenAddress.Address)
	}
	return listenAddress, err
}

func TestEmulatorRetriesIfThePortIsInUse(t *testing.T) {
	for _, config := range emulatorConfigs[:2] {
		instance, err := sandbox.NewInstance(t.Context(), sandbox.NewProcessBackend(func(string) {}), config.newServerSpec())
		assert.NoError(t, err)
		conflictSandbox := &portConflictSandbox{Sandbox: instance.Sandbox}
		instance.Sandbox = conflictSandbox
		emulator := &Emulator{Instance: instance, config: config, policy: config.policy}
		assert.NoError(t, emulator.startJava(t.Context(), fastStartJavaOptions))
		assert.NoError(t, emulator.Reset(t.Context()))
		if emulator.address == conflictSandbox.conflictingListener.Addr().String() {
			t.Errorf("%s: expected another port than the one in use", config.name)
		}
		assert.NoError(t, emulator.Close())
		assert.NoError(t, conflictSandbox.conflictingListener.Close())
		if sandbox.PathExists(emulator.GetLayout().Directory) {
			t.Errorf("%s: expected Close to remove the directory", config.name)
		}
	}
}
