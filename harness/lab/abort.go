package lab

import (
	"errors"
	"fmt"
	"runtime/debug"
	"strings"

	"idlab/harness/record"
)

// abortSignal is the panic value that ends Run early.
type abortSignal struct{ err error }

// skipError ends a run or an optional step without failing it. The claims without a verdict become inconclusive.
type skipError struct{ reason string }

func (e skipError) Error() string { return e.reason }

// Must aborts the experiment if err is not nil.
func (t *T) Must(err error) {
	if err == nil {
		return
	}
	if t.lease != nil {
		if reason := t.lease.GetSkipReason(err); reason != "" {
			t.Skip(reason)
		}
	}
	panic(abortSignal{err})
}

// Require aborts the experiment with a formatted error if condition is false.
func (t *T) Require(condition bool, format string, args ...any) {
	if !condition {
		t.Must(fmt.Errorf(format, args...))
	}
}

// Skip ends the experiment without an error, because this server cannot run the rest of it.
// The claims without a verdict become inconclusive, with reason as their reason.
func (t *T) Skip(reason string) { panic(abortSignal{skipError{reason}}) }

// RunOptionalStep runs a step that some servers cannot run, such as a restart. If step calls Skip, the
// experiment continues, so step should set its optional field of the observation last.
func (t *T) RunOptionalStep(step func()) {
	err := recoverAbort(step)
	if skip, ok := errors.AsType[skipError](err); ok {
		t.addSkipReason(skip.reason)
	} else if err != nil {
		panic(abortSignal{err})
	}
}

// RunTimedStep is RunOptionalStep for a step that only measures time. `verify` skips it without --timings.
func (t *T) RunTimedStep(step func()) {
	if t.job.SkipTimings {
		t.addSkipReason("timings were not asked for")
		return
	}
	t.RunOptionalStep(step)
}

// addSkipReason appends reason to the record's skip reason, unless that contains it already.
func (t *T) addSkipReason(reason string) {
	reason = t.SanitizeText(reason)
	switch {
	case t.record.SkipReason == "":
		t.record.SkipReason = reason
	case !strings.Contains(t.record.SkipReason, reason):
		t.record.SkipReason += "; " + reason
	}
}

func (t *T) newSkippedResult() ClaimResult {
	return NewClaimResult(record.Inconclusive, "Not tested: %s.", t.record.SkipReason)
}

// recoverAbort calls run, and returns the error that aborted it. Any other panic is returned with its
// stack trace, so that a bug in one experiment does not end the others.
func recoverAbort(run func()) (err error) {
	defer func() {
		switch cause := recover().(type) {
		case nil:
		case abortSignal:
			err = cause.err
		default:
			err = fmt.Errorf("panic: %v\n%s", cause, debug.Stack())
		}
	}()
	run()
	return nil
}
