package embulkcli

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"

	"github.com/go-sql-driver/mysql"

	"idlab/harness/embulk/conformance"
)

// ErrBatchUnsupported means that the installation can only start a JVM for each job, which is too slow for a batch.
var ErrBatchUnsupported = errors.New("this embulk has no `serve` command; scripts/install-embulk installs one that has")

// Batch is an Embulk process that runs jobs in sequence. It exits when its standard input is closed.
type Batch struct {
	directory         string
	connectionOptions string
	stdin             io.Writer
	stdout            *bufio.Reader
}

// RunBatch calls run with a Batch whose jobs load into the account's schema.
func (i Installation) RunBatch(ctx context.Context, account *mysql.Config, run func(*Batch) error) error {
	return runInTempDirectory(func(directory string) error {
		connectionOptions, closeProxy, err := startProxy(ctx, account)
		if err != nil {
			return err
		}
		defer closeProxy()

		process := exec.CommandContext(ctx, "/bin/sh", i.Path, "serve")
		process.Dir = directory
		stdin, err := process.StdinPipe()
		if err != nil {
			return err
		}
		stdout, err := process.StdoutPipe()
		if err != nil {
			return err
		}
		if err := process.Start(); err != nil {
			return err
		}
		defer func() {
			_ = stdin.Close()
			_ = process.Wait() // all responses have been read
		}()

		batch := &Batch{directory: directory, connectionOptions: connectionOptions, stdin: stdin, stdout: bufio.NewReader(stdout)}
		if greeting, _ := batch.stdout.ReadString('\n'); greeting != "ready\n" {
			return ErrBatchUnsupported
		}
		return run(batch)
	})
}

// RunJob is a conformance.Loader.
func (b *Batch) RunJob(config, content string) (conformance.JobStatus, error) {
	for name, text := range map[string]string{conformance.FileName: content, "job.yml": config + b.connectionOptions} {
		if err := os.WriteFile(filepath.Join(b.directory, name), []byte(text), 0o600); err != nil {
			return "", err
		}
	}
	if _, err := fmt.Fprintln(b.stdin, "job.yml"); err != nil {
		return "", err
	}
	reply, err := b.stdout.ReadString('\n')
	if err != nil {
		return "", fmt.Errorf("embulk exited before it reported the status of the job: %w", err)
	}
	errorCode, _, _ := strings.Cut(strings.TrimPrefix(reply, "failed "), " ")
	switch {
	case reply == "ok\n":
		return conformance.StatusSucceeded, nil
	case errorCode == "0" && jobFailurePattern.MatchString(reply):
		return conformance.StatusAborted, nil
	case errorCode == "0" || !strings.HasPrefix(reply, "failed ") || strings.Contains(reply, "Access denied"):
		return "", fmt.Errorf("the Embulk job failed: %.1000s", reply)
	}
	return conformance.NewServerErrorStatus(errorCode), nil
}

// jobFailurePattern matches the failures that a job's data or options cause. Any other, such as a missing driver, must
// not be recorded as the job's result.
var jobFailurePattern = regexp.MustCompile(
	`DataException|NumberFormatException|ZipException|Unsupported type|No column to insert|'merge_key' option`)
