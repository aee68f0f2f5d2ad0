//go:build faults

package tests

import (
	"bytes"
	"fmt"
	"io"
	"net"
	"sync/atomic"
	"testing"

	"idlab/harness/labtest"
	"idlab/harness/labtest/assert"
)

// stallingProxy is a TCP proxy for a server's socket, which stops forwarding once a client sends trigger.
type stallingProxy struct {
	socketPath, trigger string
	// stallsAll stalls every connection, and not only the one that sent trigger.
	stallsAll bool
	isStalled atomic.Bool
}

// startListening returns a DSN that connects the account guest through the proxy.
func (p *stallingProxy) startListening(t *testing.T) string {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	assert.NoError(t, err)
	t.Cleanup(func() { _ = listener.Close() })
	go func() {
		for {
			client, err := listener.Accept()
			if err != nil {
				return
			}
			go p.serveClient(client)
		}
	}()
	return fmt.Sprintf("mysql://guest:hunter2@%s/?timeout=2s&ssl-mode=disabled", listener.Addr())
}

func (p *stallingProxy) serveClient(client net.Conn) {
	defer client.Close()
	server, err := net.Dial("unix", p.socketPath)
	if err != nil {
		return
	}
	defer server.Close()
	if !p.isStalled.Load() {
		go func() { _, _ = io.Copy(client, server) }()
	}
	buffer := make([]byte, 1<<16)
	for {
		n, err := client.Read(buffer)
		if err != nil {
			return
		}
		if p.isStalled.Load() || bytes.Contains(buffer[:n], []byte(p.trigger)) {
			p.isStalled.Store(p.stallsAll)
			_, _ = io.Copy(io.Discard, client)
			return
		}
		_, _ = server.Write(buffer[:n])
	}
}

func TestUnresponsiveServerTimesOut(t *testing.T) {
	t.Parallel()
	db := labtest.OpenDB(t, labtest.StartDedicatedMySQL(t, labtest.DefaultServer, nil))
	config := db.CreateAccount("guest", "hunter2", "ALL ON `idlab\\_%`.*")
	// The first login sends the password in a way that depends on the transport, which the proxy changes.
	newUserEnvironment(t).startIdlab("doctor", "--mysql-dsn", config.FormatDSN()).expectExit(0)
	const timedOut = "timed out: the server did not respond for 2s"
	for name, test := range map[string]struct {
		proxy          *stallingProxy
		command        []string
		expectedStatus int
		expectedOutput string
	}{
		"during login":            {&stallingProxy{trigger: "guest"}, []string{"audit"}, 2, timedOut},
		"in an audit":             {&stallingProxy{trigger: "information_schema", stallsAll: true}, []string{"audit"}, 2, timedOut},
		"in doctor":               {&stallingProxy{trigger: "VERSION", stallsAll: true}, []string{"doctor"}, 2, timedOut},
		"in a run":                {&stallingProxy{trigger: "SLEEP", stallsAll: true}, []string{"run", "slow.md"}, 2, timedOut},
		"on one connection":       {&stallingProxy{trigger: "SLEEP"}, []string{"run", "slow.md"}, 2, timedOut},
		"long statement succeeds": {&stallingProxy{trigger: "never sent"}, []string{"run", "slow.md"}, 0, "confirmed"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			env := newUserEnvironment(t)
			env.writeFile("slow.md", "## Claim: c\n```sql\nSELECT SLEEP(7)\n```\n```expect\n0\n```\n")
			test.proxy.socketPath = config.Addr
			env.startIdlab(append(test.command, "--mysql-dsn", test.proxy.startListening(t))...).expectExit(test.expectedStatus, test.expectedOutput)
		})
	}
}
