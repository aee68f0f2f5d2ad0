package lab

import (
	"context"

	"idlab/harness/record"
)

// This file has the methods of T that engines call.

// GetServer returns the server under test.
func (t *T) GetServer() Server { return t.job.Server }

// GetRequirements returns the experiment's requirements.
func (t *T) GetRequirements() Requirements { return t.job.Experiment.Requirements }

// IsUserScenario reports whether the experiment is a scenario that is not built in.
func (t *T) IsUserScenario() bool { return t.job.Experiment.IsUserScenario() }

// GetLease returns the lease, which its engine converts to the concrete type.
func (t *T) GetLease() Lease { return t.lease }

// HasCleanupFailed reports whether a cleanup has returned an error. Cleanups run in reverse order of registration.
func (t *T) HasCleanupFailed() bool { return t.cleanupErr != nil }

// RecordServer records the server's version, backend and settings.
func (t *T) RecordServer(version, backend string, settings map[string]string) {
	t.record.Server = record.Server{Name: t.job.Server.Name, Version: version, Backend: backend, Settings: settings}
}

// WatchServer cancels the experiment's context when lifetime, the context of a server process, ends.
func (t *T) WatchServer(lifetime context.Context) {
	stop := context.AfterFunc(lifetime, func() { t.cancel(context.Cause(lifetime)) })
	t.Cleanup(func() error {
		stop()
		return nil
	})
}

// ServerUnavailableError reports that a job could not start or connect to its server.
type ServerUnavailableError struct{ error }

func (e ServerUnavailableError) Unwrap() error { return e.error }

// RequireServer aborts the experiment with a ServerUnavailableError if err is not nil.
// The runner reports each such error once, however many jobs return it.
func (t *T) RequireServer(err error) {
	if err != nil {
		panic(abortSignal{ServerUnavailableError{err}})
	}
}
