package tests

import (
	"bytes"
	"crypto/rand"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"idlab/harness/labtest"
	"idlab/harness/labtest/assert"
)

// quickRunArgs is a short run that needs only MySQL.
var quickRunArgs = []string{"run", "mysql-stale-statistics"}

// userEnvironment is a simulated user's directories and environment. Every process started in it inherits markerEnv.
type userEnvironment struct {
	t                                       *testing.T
	workDirectory, tempDirectory, markerEnv string
	extraEnv                                []string
	credential                              *syscall.Credential
}

func newUserEnvironment(t *testing.T) *userEnvironment {
	env := &userEnvironment{t: t, workDirectory: t.TempDir(), tempDirectory: t.TempDir(), markerEnv: "IDLAB_TEST_MARK=" + rand.Text(), extraEnv: []string{labtest.GetBackendEnv()}}
	env.writeFile("sleep.md", "---\ntime_limit: 10m\n---\n## Claim: c\n```sql\nCREATE TABLE asleep (n INT); DO SLEEP(600)\n```\n```expect\nok\n```\n")
	return env
}

func (env *userEnvironment) writeFile(name, content string) {
	assert.NoError(env.t, os.WriteFile(filepath.Join(env.workDirectory, name), []byte(content), 0o644))
}

type runningCommand struct {
	*exec.Cmd
	environment *userEnvironment
	outputPath  string
}

func (env *userEnvironment) startProgram(program string, args ...string) *runningCommand {
	output, err := os.CreateTemp(env.t.TempDir(), "")
	assert.NoError(env.t, err)
	defer output.Close()
	cmd := exec.CommandContext(env.t.Context(), program, args...)
	cmd.Dir, cmd.Stdout, cmd.Stderr = env.workDirectory, output, output
	cmd.Env = slices.Concat(os.Environ(), []string{env.markerEnv, "TMPDIR=" + env.tempDirectory}, env.extraEnv)
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true, Credential: env.credential}
	assert.NoError(env.t, cmd.Start())
	return &runningCommand{cmd, env, output.Name()}
}

func (env *userEnvironment) startIdlab(args ...string) *runningCommand {
	return env.startProgram("idlab", args...)
}

// sendSignal signals the whole process group, as a terminal does.
func (c *runningCommand) sendSignal(signal syscall.Signal) {
	assert.NoError(c.environment.t, syscall.Kill(-c.Process.Pid, signal))
}

func (c *runningCommand) readOutput() string { return readFile(c.environment.t, c.outputPath) }

// expectExit waits for the command, and checks its exit status (-1 if a signal killed it) and its output.
func (c *runningCommand) expectExit(expected int, parts ...string) {
	c.environment.t.Helper()
	if actual := getExitStatus(c.Wait()); actual != expected {
		c.environment.t.Fatalf("%v: expected exit status %d, got %d:\n%s", c.Args, expected, actual, c.readOutput())
	}
	assert.Contains(c.environment.t, c.readOutput(), parts...)
}

// listProcesses returns the command lines of the environment's running processes, by process ID.
func (env *userEnvironment) listProcesses() map[int]string {
	commands := map[int]string{}
	environments, _ := filepath.Glob("/proc/[0-9]*/environ")
	for _, name := range environments {
		if environment, _ := os.ReadFile(name); bytes.Contains(environment, []byte(env.markerEnv)) {
			pid, _ := strconv.Atoi(filepath.Base(filepath.Dir(name)))
			command, _ := os.ReadFile(filepath.Join(filepath.Dir(name), "cmdline"))
			commands[pid] = strings.ReplaceAll(string(command), "\x00", " ")
		}
	}
	return commands
}

// waitForProcess returns the ID of a process that has the argument, excluding any wrapper shell.
func (env *userEnvironment) waitForProcess(argument string) (pid int) {
	env.t.Helper()
	env.waitUntil("a process with "+argument, func() bool {
		var command string
		for pid, command = range env.listProcesses() {
			if strings.Contains(command, argument) && !strings.HasPrefix(command, "/bin/sh") {
				return true
			}
		}
		return false
	})
	return pid
}

func (env *userEnvironment) waitForFile(pattern string) {
	env.t.Helper()
	env.waitUntil(pattern, func() bool { matches, _ := filepath.Glob(pattern); return matches != nil })
}

// waitUntil polls isDone. Its timeout is long enough that a slow machine does not reach it.
func (env *userEnvironment) waitUntil(description string, isDone func() bool) {
	env.t.Helper()
	for deadline := time.Now().Add(3 * time.Minute); !isDone(); time.Sleep(5 * time.Millisecond) {
		if time.Now().After(deadline) {
			env.t.Fatalf("timed out waiting for %s; running: %v", description, env.listProcesses())
		}
	}
}

func (env *userEnvironment) waitForCleanup() {
	env.t.Helper()
	env.waitUntil("all processes and temporary directories to be removed", func() bool {
		directories, _ := filepath.Glob(filepath.Join(env.tempDirectory, "idlab-*"))
		return directories == nil && len(env.listProcesses()) == 0
	})
}

// assertRecovers checks that injectFault leaves no process or temporary file, that earlier results are unchanged, and
// that the next run succeeds.
func (env *userEnvironment) assertRecovers(injectFault func()) {
	env.t.Helper()
	const checksumScript = "find results -type f | sort | xargs cksum"
	runShell(env.t, env.workDirectory, `mkdir -p results; cp -R "$1/results/mysql-ceiling" "$1/results/README.md" results`, getRepositoryRoot(env.t))
	before := runShell(env.t, env.workDirectory, checksumScript)
	injectFault()
	env.waitForCleanup()
	if after := runShell(env.t, env.workDirectory, checksumScript); after != before {
		env.t.Errorf("expected unchanged results:\n%s\ngot:\n%s", before, after)
	}
	env.startIdlab(quickRunArgs...).expectExit(0, "confirmed")
	env.waitForCleanup()
}
