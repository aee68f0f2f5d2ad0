package lab

import (
	"fmt"
	"strings"

	"idlab/harness/record"
)

// ClaimResult is a claim's verdict, with its reason and its control.
type ClaimResult struct {
	Verdict record.Verdict
	Reason  string
	Control *record.Control
}

// ClaimResults is keyed by claim ID.
type ClaimResults map[string]ClaimResult

// NotTested is the result of a claim whose step was skipped. The record's skip reason becomes its reason.
var NotTested = ClaimResult{Verdict: record.Inconclusive}

// NewClaimResult returns a result with a formatted reason.
func NewClaimResult(verdict record.Verdict, format string, args ...any) ClaimResult {
	return ClaimResult{Verdict: verdict, Reason: fmt.Sprintf(format, args...)}
}

// Holds returns a confirmed result if holds is true, and a refuted one otherwise.
func Holds(holds bool, format string, args ...any) ClaimResult {
	return NewClaimResult(record.NewVerdict(holds), format, args...)
}

// MarkInconclusiveIf makes the verdict inconclusive and appends reason, if condition is true.
func (r ClaimResult) MarkInconclusiveIf(condition bool, reason string) ClaimResult {
	if condition {
		r.Verdict, r.Reason = record.Inconclusive, strings.TrimSpace(r.Reason+" "+reason)
	}
	return r
}

// PassIf returns the result of a control that passes if condition is true.
func PassIf(condition bool) record.ControlResult {
	if condition {
		return record.ControlPassed
	}
	return record.ControlFailed
}

// WithControl attaches a control, which setup describes. A failed control makes the verdict inconclusive.
func (r ClaimResult) WithControl(setup string, result record.ControlResult) ClaimResult {
	r.Control, r.Verdict = &record.Control{Setup: setup, Result: result}, result.ApplyTo(r.Verdict)
	return r.MarkInconclusiveIf(result == record.ControlFailed, "The control failed, so the test shows nothing.")
}
