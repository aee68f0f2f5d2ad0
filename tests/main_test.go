// Package tests has the end-to-end tests, which run the idlab command.
package tests

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"

	"idlab/experiments"
	"idlab/harness/cli"
	"idlab/harness/engine"
	"idlab/harness/labtest"
	"idlab/harness/labtest/assert"
)

func TestMain(m *testing.M) {
	testscript.Main(m, map[string]func(){"idlab": func() { os.Exit(cli.Main(experiments.ListAll)) }})
}

// TestScripts runs testdata/*.txtar, with two custom commands:
//
//	expect_exit STATUS COMMAND…    runs a command that must exit with STATUS
//	replace_text FILE OLD NEW      replaces the first OLD in FILE, which must contain it
//
// A script whose name starts with "external-" has a dedicated MySQL server, and two more commands:
//
//	exec_sql STATEMENT…            runs statements as an administrator in $SCHEMA, and prints the outcome of the last
//	create_account NAME GRANT…     creates a user whose password is hunter2, and sets $NAME to its DSN
//
// The condition [server:NAME] holds if this run uses that server, and [process] if it uses that backend.
func TestScripts(t *testing.T) {
	scripts, err := filepath.Glob("testdata/*.txtar")
	assert.NoError(t, err)
	testscript.Run(t, testscript.Params{
		Files: scripts, RequireExplicitExec: true,
		Setup: func(env *testscript.Env) error {
			// Keep the real HOME, whose cache has the installed servers.
			env.Vars = append(append(os.Environ(), env.Vars...), "HOME="+os.Getenv("HOME"), "REPO="+getRepositoryRoot(t), labtest.GetBackendEnv())
			if strings.HasPrefix(filepath.Base(env.WorkDir), "script-external-") {
				scriptTest := env.T().(testing.TB)
				db := labtest.OpenDB(scriptTest, labtest.StartDedicatedMySQL(scriptTest, labtest.DefaultServer, nil))
				env.Values["db"] = db
				env.Setenv("SCHEMA", db.Schema.Name)
				env.Setenv("SOCKET", db.Schema.Config.Addr) // in a container, a host and port
				env.Setenv("NETWORK", db.Schema.Config.Net)
				env.Setenv("URL_AFTER_ACCOUNT", db.Schema.Config.Addr+"/"+db.Schema.Name)
				if db.Schema.Config.Net == "unix" {
					env.Setenv("URL_AFTER_ACCOUNT", "localhost/"+db.Schema.Name+"?socket="+db.Schema.Config.Addr)
				}
			}
			return nil
		},
		Condition: func(condition string) (bool, error) {
			if name, ok := strings.CutPrefix(condition, "server:"); ok {
				_, err := engine.FindServer(name)
				return len(labtest.FilterEnabledServers(name)) > 0, err
			}
			if condition != "process" {
				return false, fmt.Errorf("unknown condition %q", condition)
			}
			return labtest.Backend.GetName() == "process", nil
		},
		Cmds: map[string]func(*testscript.TestScript, bool, []string){
			"expect_exit": func(ts *testscript.TestScript, _ bool, args []string) {
				if actual := fmt.Sprint(getExitStatus(ts.Exec(args[1], args[2:]...))); actual != args[0] {
					ts.Fatalf("expected exit status %s, got %s", args[0], actual)
				}
			},
			"replace_text": func(ts *testscript.TestScript, _ bool, args []string) {
				if !strings.Contains(ts.ReadFile(args[0]), args[1]) {
					ts.Fatalf("expected %s to contain %q", args[0], args[1])
				}
				ts.Check(os.WriteFile(ts.MkAbs(args[0]), []byte(strings.Replace(ts.ReadFile(args[0]), args[1], args[2], 1)), 0o600))
			},
			"exec_sql": func(ts *testscript.TestScript, _ bool, args []string) {
				fmt.Fprintln(ts.Stdout(), ts.Value("db").(labtest.DB).MustExec(args...))
			},
			"create_account": func(ts *testscript.TestScript, _ bool, args []string) {
				ts.Setenv(args[0], ts.Value("db").(labtest.DB).CreateAccount(args[0], "hunter2", args[1:]...).FormatDSN())
			},
		},
	})
}

func getExitStatus(err error) int {
	if exitErr, ok := errors.AsType[*exec.ExitError](err); ok {
		return exitErr.ExitCode()
	} else if err != nil {
		return -1
	}
	return 0
}

func getRepositoryRoot(t *testing.T) string {
	root, err := filepath.Abs("..")
	assert.NoError(t, err)
	return root
}

// runShell runs a script that must succeed, with args as $1…, and returns its combined output.
func runShell(t *testing.T, directory, script string, args ...string) string {
	t.Helper()
	cmd := exec.CommandContext(t.Context(), "sh", append([]string{"-ec", script, "sh"}, args...)...)
	// Clear the variables of an enclosing `make test`.
	cmd.Dir, cmd.Env = directory, append(os.Environ(), labtest.GetBackendEnv(), "MAKEFLAGS=", "SET=", "SERVER=", "BACKEND=", "OUT=", "PREFIX=")
	output, err := cmd.CombinedOutput()
	if err != nil {
		t.Fatalf("%s: %v\n%s", script, err, output)
	}
	return string(output)
}

func readFile(t *testing.T, path ...string) string {
	t.Helper()
	content, err := os.ReadFile(filepath.Join(path...))
	assert.NoError(t, err)
	return string(content)
}
