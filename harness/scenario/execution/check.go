package execution

import (
	"cmp"
	"fmt"
	"slices"

	"idlab/harness/dbresult"
	"idlab/harness/scenario/expectation"
	"idlab/harness/scenario/parser"
)

// findTargetTask returns the task of the last of targets that ran on this server, or nil.
func (e *execution) findTargetTask(targets []*parser.Action) *task {
	for _, action := range slices.Backward(targets) {
		if task := e.tasks[action]; task != nil {
			return task
		}
	}
	return nil
}

// runCheck waits for the result that the check's most specific variant applies to. evaluateExpectation evaluates it later.
func (e *execution) runCheck(step *parser.Step) *stepResult {
	task := e.findTargetTask(step.Check.Targets)
	if task == nil {
		return nil
	}
	task.remainingCheckCount--
	variant := slices.MaxFunc(step.Check.Variants, func(a, b parser.Variant) int {
		return a.Servers.ScoreMatch(e.serverNames...) - b.Servers.ScoreMatch(e.serverNames...)
	})
	if variant.Servers.ScoreMatch(e.serverNames...) < 0 {
		return nil
	}
	if variant.Expectation.ExpectsBlocked {
		e.moveToForeground(task)
	} else {
		e.waitForTask(task, e.expectsServerTimeout(task, variant.Expectation))
	}
	if e.isStopped() {
		return nil
	}
	action := task.step.Action
	result := &stepResult{
		task: task, expected: variant.Expectation.ExpandVariables(e.newExpander(action, action.RoundCount)),
		isServerSpecific: variant.Servers != nil && len(step.Check.Variants) > 1,
		firstDeniedLine:  e.firstDeniedLine, failedRoundCount: int(task.failedRoundCount.Load()),
	}
	task.areRoundErrorsHandled = true
	switch {
	case !task.isFinished() || task.isCancelled.Load():
		result.blockedCall, task.wasCheckedWhileBlocked = task.getCurrentCall(), true
		// If the wait was unexpected, this check fails, and an error at the end of the wait is not reported as well.
		task.isErrorHandled = task.isErrorHandled || !result.expected.ExpectsBlocked
	case !task.hasStartedLastCall():
		e.handleTaskError(task)
		serverError := task.getLastResult().Err
		result.skipReason = e.formatNotTested(task.getCurrentCall().Line, cmp.Or(e.getSkipReason(serverError), serverError.Error()))
		return result
	default:
		e.showLastResult(step, task)
		task.isErrorHandled, task.wasCheckedWhenFinished = true, true
	}
	if !e.isSatisfied(result, result.expected.MatchesIgnoringWarningCodes) {
		e.handleMismatch(step, result)
	}
	return result
}

func (e *execution) expectsServerTimeout(task *task, expected expectation.Expectation) bool {
	// A lock request with a deadline, such as GET_LOCK, returns 0 when it times out.
	return e.lockMonitor != nil &&
		(slices.ContainsFunc(expected.ErrorCodes, e.lockMonitor.IsTimeoutError) || (e.lockMonitor.HasDeadline(task.session) && expected.HasCell("0")))
}

// isSatisfied reports whether a check's expectation holds. Either the raw or the sanitized result may match,
// because an author may copy from a page, where the schema is always named idlab.
func (e *execution) isSatisfied(result *stepResult, matches func(dbresult.Result) bool) bool {
	switch {
	case !result.expected.AllowsFailedRounds(result.failedRoundCount):
		return false
	case result.blockedCall != nil:
		return result.expected.ExpectsBlocked
	}
	return matches(*result.task.getLastResult()) || matches(e.sanitizeResult(result.task.getLastCall()))
}

// sanitizeResult returns a call's result in the form that a record may store.
func (e *execution) sanitizeResult(call completedCall) dbresult.Result {
	result, _ := e.t.SanitizeResult(call.text, *call.result)
	return result
}

// handleMismatch handles the mismatches that refute no claim: a denied call, a typo, and a failed setup check.
func (e *execution) handleMismatch(step *parser.Step, result *stepResult) {
	task := result.task
	skipReason := e.getSkipReason(task.firstRoundError.Load())
	if result.blockedCall == nil {
		skipReason = cmp.Or(e.getSkipReason(task.getLastResult().Err), skipReason)
	}
	if skipReason != "" {
		result.skipReason = e.formatNotTested(task.getCurrentCall().Line, skipReason)
		e.handleDeniedCall(task, step.ClaimID, skipReason)
		return
	}
	if result.blockedCall == nil {
		actual := e.sanitizeResult(task.getLastCall())
		if err := result.expected.DetectTypo(actual); err != nil {
			e.abortRun(result.expected.Line, "%v (the result was “%s”)", err, actual.FormatOutcome())
		}
	}
	if step.ClaimID == "" && !result.expected.IsPlaceholder {
		e.failSetup(result)
	}
}

// failSetup ends the run after a failed check outside any claim, because the later steps depend on it.
func (e *execution) failSetup(result *stepResult) {
	e.abortOrStopRun(result.expected.Line, fmt.Sprintf("expected “%.400s”, got “%s”", result.expected, e.describeOutcome(result)), ".")
}

func (e *execution) runChart(step *parser.Step) *stepResult {
	task := e.findTargetTask(step.Chart.Targets)
	if task == nil {
		return nil
	}
	if !e.waitForTask(task, false) {
		e.abortRun(step.Line, "cannot draw the chart: the statement is waiting for a lock")
	}
	if task.isCancelled.Load() || task.getLastResult().Err != nil {
		return nil
	}
	e.showLastResult(step, task)
	return &stepResult{task: task}
}

// showLastResult records that step displays the task's last result, and aborts the run if that exceeds maxResultBytes.
func (e *execution) showLastResult(step *parser.Step, task *task) {
	if err := e.addResultSize(task.getLastResult()); err != nil {
		e.abortRun(step.Line, "%v", err)
	}
	task.isShownByLaterStep = task.isShownByLaterStep || !step.IsHidden
}
