// Package appengine connects the App Engine Go client to a local server, and installs the one server that
// implements its API as the article describes: the Datastore stub of Google's appengine-python-standard.
package appengine

import (
	"context"
	"crypto/sha256"
	_ "embed"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"

	"idlab/harness/sandbox"
)

var (
	//go:embed requirements.txt
	requirements []byte
	//go:embed stub_server.py
	serverScript []byte
)

// StubVersion is the pinned version of appengine-python-standard.
var StubVersion = string(regexp.MustCompile(`appengine-python-standard==(\S+)`).FindSubmatch(requirements)[1])

// StubAppID is the ID of the one application that a stub serves.
const StubAppID = "idlab"

var pythonPackage = sandbox.CondaPackage{Name: "python-3.15", Spec: "python=3.15"}

// NewStubSpec returns the specification of a stub server. It has no container image, so it always runs as a process.
func NewStubSpec(name string) sandbox.ServerSpec {
	return sandbox.ServerSpec{Name: name, LocatePrograms: locatePrograms, DescribePrograms: describePrograms}
}

// PrepareStubCommand writes the server script into instance, and returns the command that runs it.
// policy is "sequential" or "scattered".
func PrepareStubCommand(ctx context.Context, instance *sandbox.Instance, port, policy string) ([]string, error) {
	layout := instance.GetLayout()
	script := filepath.Join(layout.Directory, "stub_server.py")
	// -S and -P keep the user's packages and the current directory off the module search path.
	command := []string{"env", "PYTHONPATH=" + layout.InstallRoot, layout.ServerProgram, "-S", "-P", script, port, StubAppID, policy}
	return command, instance.WriteFile(ctx, script, serverScript)
}

func getInstallRoot() (string, error) {
	return sandbox.GetCachePath(fmt.Sprintf("appengine-%s-%.4x", StubVersion, sha256.Sum256(requirements)))
}

// findPython returns the path of a Python 3.15 or later that has pip, or "".
func findPython(ctx context.Context) string {
	for _, candidate := range []string{filepath.Join(pythonPackage.GetBinDirectory(), "python3"), "python3", "python3.15"} {
		if python := resolvePython(ctx, candidate); python != "" {
			return python
		}
	}
	return ""
}

func resolvePython(ctx context.Context, program string) string {
	output, err := sandbox.GetCommandOutput(ctx, program, "-I", "-c", "import sys, pip; sys.version_info >= (3, 15) and print(sys.executable)")
	if err != nil {
		return ""
	}
	return strings.TrimSpace(output)
}

func describePrograms(ctx context.Context) (string, error) {
	description, err := getInstallRoot()
	if err != nil {
		return "", err
	}
	if !sandbox.PathExists(description) {
		description = fmt.Sprintf("appengine-python-standard %s, installed with pip on first use into %s", StubVersion, description)
	}
	if findPython(ctx) != "" {
		return description, nil
	}
	pythonDescription, err := pythonPackage.DescribeInstallation()
	if _, hasNoInstaller := errors.AsType[*sandbox.MissingDependencyError](err); hasNoInstaller {
		return "", &sandbox.MissingDependencyError{
			Problem: "the App Engine stub needs Python 3.15 or later with pip, and neither that nor micromamba, mamba or conda is on PATH",
			Remedy:  "install Python; or install micromamba, and idlab installs Python itself",
		}
	}
	return description + "; " + pythonDescription, err
}

func locatePrograms(ctx context.Context, notify sandbox.NotifyFunc) (sandbox.Layout, error) {
	python, err := findOrInstallPython(ctx, notify)
	if err != nil {
		return sandbox.Layout{}, err
	}
	root, err := getInstallRoot()
	if err != nil {
		return sandbox.Layout{}, err
	}
	// pip is run again if part of the cache entry has been deleted.
	if sandbox.PathExists(root) && !sandbox.PathExists(filepath.Join(root, "google/appengine/api/datastore_file_stub.py")) {
		if err := sandbox.DeleteCacheEntry(ctx, root); err != nil {
			return sandbox.Layout{}, err
		}
	}
	err = sandbox.CreateCacheEntry(ctx, root, func(temporaryPath string) error {
		notify(fmt.Sprintf("installing appengine-python-standard %s with pip into %s (first use only)", StubVersion, root))
		return installRequirements(ctx, python, temporaryPath)
	})
	if err != nil {
		return sandbox.Layout{}, fmt.Errorf("install appengine-python-standard %s with pip: %w", StubVersion, err)
	}
	return sandbox.Layout{ServerProgram: python, InstallRoot: root}, nil
}

func findOrInstallPython(ctx context.Context, notify sandbox.NotifyFunc) (string, error) {
	if python := findPython(ctx); python != "" {
		return python, nil
	}
	if _, err := describePrograms(ctx); err != nil {
		return "", err
	}
	err := pythonPackage.Install(ctx, notify, func(binDirectory string) bool {
		return resolvePython(ctx, filepath.Join(binDirectory, "python3")) != ""
	})
	return filepath.Join(pythonPackage.GetBinDirectory(), "python3"), err
}

// installRequirements installs pure-Python wheels only, so that one hash is valid on every platform and no setup script runs.
func installRequirements(ctx context.Context, python, directory string) error {
	if err := os.Mkdir(directory, 0o700); err != nil {
		return err
	}
	if err := os.WriteFile(filepath.Join(directory, "requirements.txt"), requirements, 0o600); err != nil {
		return err
	}
	return sandbox.RunCommand(ctx, directory, python, "-I", "-m", "pip", "install", "--quiet", "--disable-pip-version-check", "--no-input",
		"--no-user", "--no-deps", "--require-hashes", "--only-binary=:all:", "--platform=any", "--implementation=py",
		"--target=.", "--requirement=requirements.txt")
}
