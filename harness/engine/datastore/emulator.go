package datastore

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"
	"slices"
	"strings"

	"idlab/harness/engine/datastore/appengine"

	"idlab/harness/sandbox"

	"cloud.google.com/go/datastore"
	"google.golang.org/api/option"
	"google.golang.org/grpc"
	"google.golang.org/grpc/credentials/insecure"
)

// fastStartJavaOptions suit a short-lived server: only the C1 compiler, and no garbage collector threads.
var fastStartJavaOptions = []string{"-XX:TieredStopAtLevel=1", "-XX:+UseSerialGC", "-XX:+IgnoreUnrecognizedVMOptions"}

// Emulator is a running Firestore emulator, Datastore emulator or App Engine stub.
type Emulator struct {
	*sandbox.Instance
	Version string

	config      emulatorConfig
	policy      Policy
	address     string
	conn        *grpc.ClientConn
	exportCount int
}

// StartEmulator starts an empty emulator for the named server.
func StartEmulator(ctx context.Context, backend sandbox.Backend, name string) (*Emulator, error) {
	config, err := findEmulatorConfig(name)
	if err != nil {
		return nil, err
	}
	instance, err := sandbox.NewInstance(ctx, backend, config.newServerSpec())
	if err != nil {
		return nil, err
	}
	emulator := &Emulator{Instance: instance, config: config}
	emulator.Version = emulator.readVersion(ctx)
	if err := emulator.Restart(ctx); err != nil {
		return nil, errors.Join(fmt.Errorf("start %s: %w", name, err), emulator.Close())
	}
	return emulator, nil
}

// GetAddress returns the emulator's host:port.
func (e *Emulator) GetAddress() string { return e.address }

// GetConn returns the connection that the emulator's clients share.
func (e *Emulator) GetConn() *grpc.ClientConn { return e.conn }

func (e *Emulator) readVersion(ctx context.Context) string {
	if e.config.isAppEngineStub() {
		return appengine.StubVersion
	}
	file, err := e.ReadFile(ctx, e.config.distribution.getSnapshotPath(e.GetLayout().InstallRoot))
	if err != nil {
		return "unknown"
	}
	return parseSnapshotVersion(file)
}

// GetSettings returns the emulator's options and its image, which can be the fallback image.
func (e *Emulator) GetSettings() map[string]string {
	settings := map[string]string{"options": e.FormatOptions()}
	if image := e.GetLayout().Image; image != "" {
		settings["image"] = image
	}
	return settings
}

// FormatOptions returns the emulator's command-line options.
func (e *Emulator) FormatOptions() string { return strings.Join(e.config.options, " ") }

// Restart replaces the emulator process. Only exported files survive, and existing clients stop working.
func (e *Emulator) Restart(ctx context.Context) error {
	e.policy = e.config.policy
	if e.config.isAppEngineStub() {
		return e.startProcess(ctx, func(address sandbox.ListenAddress) ([]string, error) {
			return appengine.PrepareStubCommand(ctx, e.Instance, address.Port, e.policy.getServerName())
		})
	}
	archive := e.GetLayout().CachePath
	// A class data sharing archive halves the start-up time. It is only an optimization.
	if archive != "" && sandbox.CreateCacheEntry(ctx, archive, func(temporaryPath string) error { return e.createClassArchive(ctx, temporaryPath) }) == nil {
		if err := e.startJava(ctx, append(fastStartJavaOptions, "-XX:SharedArchiveFile="+archive)); err == nil || ctx.Err() != nil {
			return err
		}
		if err := sandbox.DeleteCacheEntry(ctx, archive); err != nil {
			return err
		}
	}
	return e.startJava(ctx, fastStartJavaOptions)
}

// createClassArchive makes Java archive the classes that start-up and a first write load.
func (e *Emulator) createClassArchive(ctx context.Context, archive string) error {
	if err := e.startJava(ctx, append(fastStartJavaOptions, "-XX:ArchiveClassesAtExit="+archive)); err != nil {
		return err
	}
	ctx, cancel := context.WithTimeout(ctx, sandbox.StartTimeout)
	defer cancel()
	client, err := e.NewClient(ctx, "warm-up")
	if err != nil {
		return err
	}
	if _, err := client.Put(ctx, datastore.IncompleteKey("WarmUp", nil), &struct{ N int }{}); err != nil {
		return err
	}
	_ = e.conn.Close()
	err = e.Shutdown(ctx, func(ctx context.Context) error { return e.postJSON(ctx, "/shutdown", nil) })
	if err != nil || sandbox.PathExists(archive) {
		return err
	}
	// This Java version writes no archive. It ignores an empty one, which prevents further attempts.
	return os.WriteFile(archive, nil, 0o600)
}

func (e *Emulator) startJava(ctx context.Context, javaOptions []string) error {
	layout := e.GetLayout()
	return e.startProcess(ctx, func(address sandbox.ListenAddress) ([]string, error) {
		return slices.Concat([]string{layout.ServerProgram}, javaOptions,
			[]string{"-XX:-UsePerfData", "-Duser.language=en", "-Djava.io.tmpdir=" + layout.Directory, "-cp", e.config.distribution.getJarPath(layout.InstallRoot)},
			e.config.distribution.mainCommand, []string{"--host=" + address.Host, "--port=" + address.Port}, e.config.options), nil
	})
}

// startProcess replaces the server process with the command that buildCommand returns for a free port.
func (e *Emulator) startProcess(ctx context.Context, buildCommand func(sandbox.ListenAddress) ([]string, error)) error {
	const maxAttempts = 5
	e.stopProcess()
	for attempt := 1; ; attempt++ {
		listenAddress, err := e.GetListenAddress()
		if err != nil {
			return err
		}
		command, err := buildCommand(listenAddress)
		if err != nil {
			return err
		}
		// Check the log rather than the port, on which another process might be listening.
		err = e.StartProcess(ctx, command, func(_ context.Context, log string) bool { return strings.Contains(log, "is now running") })
		if errors.Is(err, sandbox.ErrPortInUse) {
			if attempt < maxAttempts {
				continue
			}
			return fmt.Errorf("listen on port %s: %w", listenAddress.Port, err)
		}
		if err != nil {
			return err
		}
		e.address = listenAddress.Address
		e.conn, err = grpc.NewClient("passthrough:///"+e.address,
			grpc.WithTransportCredentials(insecure.NewCredentials()), grpc.WithNoProxy())
		return err
	}
}

func (e *Emulator) stopProcess() {
	if e.conn != nil {
		_ = e.conn.Close() // fails only if it is closed already
	}
	e.Kill()
}

// NewClient returns a client for this emulator, ignoring the host, proxy and credential environment variables.
func (e *Emulator) NewClient(ctx context.Context, project string) (*datastore.Client, error) {
	return datastore.NewClient(ctx, project, option.WithGRPCConn(e.conn), option.WithoutAuthentication())
}

// Reset deletes all entities, resets the ID counters, and restores the initial ID policy.
func (e *Emulator) Reset(ctx context.Context) error {
	if err := e.SetPolicy(ctx, e.config.policy); err != nil {
		return err
	}
	return e.postJSON(ctx, "/reset", nil)
}

// Close stops the emulator and deletes its files.
func (e *Emulator) Close() error {
	e.stopProcess()
	return e.Instance.Close()
}

var httpClientWithoutProxy = &http.Client{Transport: &http.Transport{DisableKeepAlives: true}}

func (e *Emulator) postJSON(ctx context.Context, endpoint string, fields map[string]string) error {
	var body []byte
	if fields != nil {
		body, _ = json.Marshal(fields) // strings always encode
	}
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, "http://"+e.address+endpoint, bytes.NewReader(body))
	if err != nil {
		return err
	}
	request.Header.Set("Content-Type", "application/json")
	response, err := httpClientWithoutProxy.Do(request)
	if err != nil {
		return err
	}
	defer response.Body.Close()
	responseBody, err := io.ReadAll(response.Body)
	if err == nil && response.StatusCode != http.StatusOK {
		err = fmt.Errorf("POST %s: %s: %s", endpoint, response.Status, responseBody)
	}
	return err
}
