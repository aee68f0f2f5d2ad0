// Package embulkcli runs real Embulk, so that package embulk can be compared with it.
package embulkcli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strings"

	"github.com/go-sql-driver/mysql"

	"idlab/harness/sandbox"
)

// Installation is an installed Embulk that has the MySQL output plugin.
type Installation struct{ Path, Version string }

// FindInstallation returns the embulk on PATH.
func FindInstallation(ctx context.Context) (Installation, error) {
	path, err := exec.LookPath("embulk")
	if err != nil {
		return Installation{}, &sandbox.MissingDependencyError{Problem: "embulk is not on PATH", Remedy: "`make embulk-check` installs it"}
	}
	// The official launcher is a script with no #! line, which only a shell will run.
	version, err := exec.CommandContext(ctx, "/bin/sh", path, "--version").Output()
	return Installation{path, strings.TrimSpace(string(version))}, err
}

// RunJob runs a configuration whose last section is `out`, on one input file. It returns an error only if the job did
// not reach the server.
func (i Installation) RunJob(
	ctx context.Context, account *mysql.Config, config, fileName, content string,
) (succeeded bool, err error) {
	err = runInTempDirectory(func(directory string) error {
		if err := os.WriteFile(filepath.Join(directory, fileName), []byte(content), 0o600); err != nil {
			return err
		}
		succeeded, err = i.RunJobInDirectory(ctx, directory, account, config)
		return err
	})
	return succeeded, err
}

func runInTempDirectory(run func(directory string) error) error {
	directory, remove, err := sandbox.CreateTempDirectory(os.TempDir())
	if err != nil {
		return err
	}
	err = run(directory)
	return errors.Join(err, remove())
}

// RunJobInDirectory is like RunJob, in a private directory that already contains the input.
func (i Installation) RunJobInDirectory(ctx context.Context, directory string, account *mysql.Config, config string) (
	succeeded bool, err error,
) {
	connectionOptions, closeProxy, err := startProxy(ctx, account)
	if err != nil {
		return false, err
	}
	defer closeProxy()
	config += connectionOptions
	if err := os.WriteFile(filepath.Join(directory, "job.yml"), []byte(config), 0o600); err != nil {
		return false, err
	}
	err = sandbox.RunCommand(ctx, directory, "/bin/sh", "-c", `sh "$0" run job.yml >log 2>&1 || { head -n 5 log; exit 1; }`, i.Path)
	log, _ := os.ReadFile(filepath.Join(directory, "log"))
	isJobError := strings.Contains(string(log), "java.sql.") || strings.Contains(string(log), "does not support")
	if err != nil && isJobError && !strings.Contains(string(log), "Communications") {
		return false, nil
	}
	return err == nil, err
}

// startProxy forwards a loopback port to the account's socket, which JDBC cannot use, and returns the connection
// options for the `out` section. The account must have a password.
func startProxy(ctx context.Context, account *mysql.Config) (options string, closeProxy func(), err error) {
	// Without TLS, Connector/J can log in only to an account whose password the server has cached.
	connector, err := mysql.NewConnector(account)
	if err != nil {
		return "", nil, err
	}
	firstLogin, err := connector.Connect(ctx)
	if err != nil {
		return "", nil, err
	}
	_ = firstLogin.Close()

	listener, err := net.ListenTCP("tcp", &net.TCPAddr{IP: net.IPv4(127, 0, 0, 1)})
	if err != nil {
		return "", nil, err
	}
	go forwardConnections(listener, account)
	options = fmt.Sprintf("  host: 127.0.0.1\n  port: %d\n  user: %q\n  password: %q\n  database: %q\n",
		listener.Addr().(*net.TCPAddr).Port, account.User, account.Passwd, account.DBName)
	return options, func() { _ = listener.Close() }, nil
}

func forwardConnections(listener net.Listener, account *mysql.Config) {
	for {
		client, err := listener.Accept()
		if err != nil {
			return
		}
		go func() {
			defer client.Close()
			upstream, err := net.Dial(account.Net, account.Addr)
			if err != nil {
				return
			}
			// Closing either connection ends both copies.
			go func() { _, _ = io.Copy(upstream, client); _ = upstream.Close() }()
			_, _ = io.Copy(client, upstream)
		}()
	}
}
