package execution

import (
	"cmp"
	"fmt"
	"path/filepath"

	"idlab/harness/dbresult"
)

// abortRun ends the run with an error at a line of the file. It does not return, and there is no record.
func (e *execution) abortRun(line int, format string, args ...any) {
	e.t.Must(fmt.Errorf("%s:%d: %s", e.plan.Path, line, fmt.Sprintf(format, args...)))
}

// stopRun skips the remaining steps. The claims that they belong to become inconclusive.
func (e *execution) stopRun(line int, reason string) {
	if !e.isStopped() {
		e.stopReason = e.t.SanitizeText(e.formatLocation(line) + ": " + reason)
	}
}

func (e *execution) isStopped() bool { return e.stopReason != "" }

// abortOrStopRun aborts the run with message and abortSuffix. If an earlier call was denied or cancelled,
// the file may be correct, so it stops the run instead.
func (e *execution) abortOrStopRun(line int, message, abortSuffix string) {
	incompleteLine := cmp.Or(e.firstDeniedLine, e.firstCancelledLine)
	if incompleteLine == 0 {
		e.abortRun(line, "%s%s", message, abortSuffix)
	}
	e.stopRun(line, e.language.Translatef("%s, which may be because line %d did not run to its end",
		"%s。最後まで実行されなかった %d 行目が原因かもしれません", message, incompleteLine))
}

// handleUncheckedErrors handles the errors of the finished tasks that no later expect block can check.
func (e *execution) handleUncheckedErrors() {
	for _, task := range e.filterTasks((*task).isFinished) {
		if task.remainingCheckCount == 0 || !task.hasStartedLastCall() {
			e.handleTaskError(task)
		}
	}
}

// handleTaskError ends the run if task has an unhandled server error, unless that is a denied call.
func (e *execution) handleTaskError(task *task) {
	var serverError *dbresult.ServerError
	switch {
	case !task.isErrorHandled && !task.isCancelled.Load() && task.getLastResult().Err != nil:
		serverError = task.getLastResult().Err
	case !task.areRoundErrorsHandled && task.firstRoundError.Load() != nil:
		// The expect block that allowed the round to fail is for other servers.
		serverError = task.firstRoundError.Load()
	default:
		return
	}
	task.isErrorHandled, task.areRoundErrorsHandled = true, true
	line := task.getCurrentCall().Line
	if skipReason := e.getSkipReason(serverError); skipReason != "" {
		e.addFailure(task.step.ClaimID, failure{reason: e.formatNotTested(line, skipReason)})
		e.handleDeniedCall(task, task.step.ClaimID, skipReason)
		return
	}
	e.abortOrStopRun(line, serverError.Error(), ", and no expect block checks it")
}

func (e *execution) getSkipReason(serverError *dbresult.ServerError) string {
	if serverError == nil {
		return ""
	}
	return e.driver.GetSkipReason(serverError)
}

// handleDeniedCall handles a call that the account was not allowed to run. Unless it is a final read,
// it stops the run if it is part of the setup, and otherwise makes later refutations inconclusive.
func (e *execution) handleDeniedCall(task *task, claimID, skipReason string) {
	switch call := task.getCurrentCall(); {
	case call.IsReadOnly && task.hasStartedLastCall():
	case claimID == "":
		e.stopRun(call.Line, skipReason)
	case e.firstDeniedLine == 0:
		e.firstDeniedLine = call.Line
	}
}

// formatNotTested returns the reason for a claim that could not be tested because of the call at line.
func (e *execution) formatNotTested(line int, reason string) string {
	return e.translateNotTested(e.t.SanitizeText(e.formatLocation(line) + ": " + reason))
}

func (e *execution) translateNotTested(reason string) string {
	return e.language.Translatef("Not tested: %s.", "検証できませんでした（%s）。", reason)
}

// formatLocation returns "file:line" without the directory, which a record must not contain.
func (e *execution) formatLocation(line int) string {
	return fmt.Sprintf("%s:%d", filepath.Base(e.plan.Path), line)
}
