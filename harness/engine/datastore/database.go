package datastore

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strings"

	"idlab/harness/engine/datastore/appengine"

	"cloud.google.com/go/datastore"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	"idlab/harness/dbresult"
	"idlab/harness/engine/datastore/remote"
	"idlab/harness/lab"
	"idlab/harness/record"
)

// Database is a Datastore project that one experiment uses exclusively.
type Database struct {
	// Client is the App Engine client on the App Engine stub, and otherwise the Cloud client.
	Client
	// CloudClient is nil on the App Engine stub.
	CloudClient *datastore.Client
	// Name is the client's name in the transcript and, on an emulator, the project ID.
	Name string

	t           *lab.T
	emulator    *Emulator // nil for an external database, which has a target
	target      remote.Target
	writtenKeys []*datastore.Key
}

// IsEmulated reports whether the database is on a managed emulator. An external database cannot be reset, restarted,
// exported or imported.
func (d *Database) IsEmulated() bool { return d.emulator != nil }

// OpenDatabase returns an empty database on a dedicated emulator of t's server. On an external server it returns the
// next of the databases that the user named.
func OpenDatabase(t *lab.T, name string) *Database {
	if lease, isExternal := t.GetLease().(*externalLease); isExternal {
		return lease.openNextDatabase(t, name)
	}
	return OpenDatabaseOn(t, t.GetServer().Name, name)
}

// OpenDatabaseOn returns an empty database on a dedicated emulator of the named server.
func OpenDatabaseOn(t *lab.T, serverName, name string) *Database {
	lease, ok := t.GetLease().(*emulatorLease)
	t.Require(ok, "OpenDatabaseOn requires an emulator, but the server is %s", t.GetServer().Name)
	emulator, err := lease.pool.AcquireEmulator(t.Context(), serverName)
	t.RequireServer(err)
	t.Cleanup(func() error {
		lease.pool.ReleaseEmulator(emulator)
		return nil
	})
	t.WatchServer(emulator.GetLifetimeContext())
	if serverName == t.GetServer().Name {
		t.RecordServer(emulator.Version, emulator.BackendName, emulator.GetSettings())
	}
	return (&Database{t: t, emulator: emulator}).OpenProject(name)
}

// OpenProject returns another project on the same emulator.
func (d *Database) OpenProject(name string) *Database {
	project := &Database{Name: name, t: d.t, emulator: d.emulator}
	if d.emulator.config.isAppEngineStub() {
		project.Client = project.NewAppEngineClient()
		return project
	}
	client, err := d.emulator.NewClient(d.t.Context(), name)
	d.t.Must(err)
	project.Client, project.CloudClient = cloudClient{client}, client
	return project
}

// NewAppEngineClient returns an App Engine client for the database, or nil if its server does not implement that API.
func (d *Database) NewAppEngineClient() *appengine.Client {
	if !d.IsEmulated() || d.emulator.config.distribution == &firestoreEmulator {
		return nil
	}
	address, appID := d.emulator.address, appengine.StubAppID
	if !d.emulator.config.isAppEngineStub() {
		bridge, err := startAppEngineBridge(d.emulator.conn)
		d.t.Must(err)
		d.t.Cleanup(bridge.Close)
		address, appID = bridge.Addr().String(), d.Name
	}
	client, err := appengine.NewClient(address, appID)
	d.t.Must(err)
	return client
}

// SupportsExport reports whether the server can export and import entities.
func (d *Database) SupportsExport() bool {
	return d.IsEmulated() && !d.emulator.config.isAppEngineStub()
}

// SupportsPolicy reports whether SetPolicy can select policy.
func (d *Database) SupportsPolicy(policy Policy) bool {
	return d.IsEmulated() && d.emulator.SupportsPolicy(policy)
}

// SetPolicy changes the ID policy until the next reset. It changes no counter.
func (d *Database) SetPolicy(ctx context.Context, policy Policy) error {
	return d.emulator.SetPolicy(ctx, policy)
}

// ResetEmulator deletes all entities and resets the ID counters.
func (d *Database) ResetEmulator() {
	d.t.Must(d.emulator.Reset(d.t.Context()))
	d.t.RecordNote("%s is reset: no entities, and a new allocator", d.Name)
}

// RestartEmulator replaces the emulator process. Only exported files survive.
func (d *Database) RestartEmulator() {
	d.t.Must(d.emulator.Restart(d.t.Context()))
	*d = *d.OpenProject(d.Name)
	d.t.RecordNote("the emulator is replaced by a new process")
}

// ExportEntities exports the project, and returns the metadata file for ImportEntities.
func (d *Database) ExportEntities() string {
	file, err := d.emulator.ExportEntities(d.t.Context(), d.Name)
	d.t.Must(err)
	d.t.RecordNote("POST …/projects/%s:export", d.Name)
	return file
}

// ImportEntities imports the export that has the given metadata file.
func (d *Database) ImportEntities(file string) {
	d.t.Must(d.emulator.ImportEntities(d.t.Context(), d.Name, file))
	d.t.RecordNote("POST …/projects/%s:import", d.Name)
}

// RecordCall adds a client call to the transcript, with its server error or else with summary. It returns the
// formatted server error, or "" if err is nil. Any other error aborts the experiment.
func (d *Database) RecordCall(call string, err error, summary string) (errorText string) {
	if err != nil {
		serverError := ConvertToServerError(err)
		if serverError == nil || !slices.Contains(recordedErrorCodes, status.Code(err)) {
			d.t.Must(err)
		}
		errorText = serverError.Code + ": " + serverError.Message
		if _, isAppEngineError := errors.AsType[*appengine.ServerError](err); isAppEngineError {
			errorText = serverError.Message // that API has no gRPC codes
		}
	}
	d.t.RecordStep(record.Step{Statement: d.Name + "." + call, ResultLines: []string{cmp.Or(errorText, summary)}})
	return errorText
}

// recordedErrorCodes are the errors that can be the result of an experiment, as opposed to a failure of the server.
var recordedErrorCodes = []codes.Code{codes.InvalidArgument, codes.AlreadyExists, codes.Aborted}

// ConvertToServerError returns the gRPC status in err with its message on one line, or nil if err has no status.
func ConvertToServerError(err error) *dbresult.ServerError {
	grpcStatus, hasStatus := status.FromError(err)
	if err == nil || !hasStatus {
		return nil
	}
	return &dbresult.ServerError{Code: grpcStatus.Code().String(), Message: strings.Join(strings.Fields(grpcStatus.Message()), " ")}
}
