package lab

import (
	"context"
	"fmt"

	"idlab/harness/record"
	"idlab/harness/units"
)

// T is the state of one experiment's run on one server. Its methods must be called from the goroutine of Run.
type T struct {
	ctx        context.Context
	cancel     context.CancelCauseFunc
	job        Job
	lease      Lease
	onProgress func(message string)
	record     *record.Record
	claims     map[string]*record.Claim // pointers into record.Claims, by ID
	cleanups   []func() error
	cleanupErr error // the errors of the cleanups that have run
	transcript transcriptState
}

// Context returns a context that is cancelled on Ctrl-C, and when the server exits.
func (t *T) Context() context.Context { return t.ctx }

// Cleanup registers a function to call when the experiment ends, even if it is aborted.
func (t *T) Cleanup(cleanup func() error) { t.cleanups = append(t.cleanups, cleanup) }

// ReportProgress shows a progress message to the user.
func (t *T) ReportProgress(format string, args ...any) { t.onProgress(fmt.Sprintf(format, args...)) }

// Connect opens a named SQL connection to the experiment's schema.
func (t *T) Connect(name string) Conn {
	connector, ok := t.lease.(interface{ Connect(string) Conn })
	t.Require(ok, "server %s does not support SQL", t.job.Server.Name)
	return connector.Connect(name)
}

// Count returns the value of an integer parameter.
func (t *T) Count(name string) uint64 {
	text, isDeclared := t.record.Params[name]
	t.Require(isDeclared, "the experiment declares no parameter %q", name)
	value, err := units.ParseCount(text)
	t.Require(err == nil, "parameter %s: %v", name, err)
	return value
}

// Fact records an exact value, which `verify` compares.
func (t *T) Fact(name, format string, args ...any) {
	t.record.Facts[name] = t.SanitizeText(fmt.Sprintf(format, args...))
}

// RecordText records a text for the report, such as a server's error message, which `verify` does not compare.
func (t *T) RecordText(name, text string) { t.record.Texts[name] = t.SanitizeText(text) }
