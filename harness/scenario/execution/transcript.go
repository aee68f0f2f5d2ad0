package execution

import (
	"fmt"
	"maps"
	"slices"

	"idlab/harness/lab"
	"idlab/harness/record"
	"idlab/harness/scenario/driver"
	"idlab/harness/scenario/parser"
	"idlab/harness/units"
)

// This file writes the transcript: every call and its result, in the order in which the steps observed them.

// truncatedStatementBytes is the length in the transcript of a statement that exceeds maxTextBytes.
const truncatedStatementBytes = 300

// transcribeAction adds an action's calls to the transcript, and returns the statements that they generated.
func (e *execution) transcribeAction(step *parser.Step, result *stepResult) (generatedSteps []record.Step) {
	task, blockedCall, sessionName := result.task, result.blockedCall, result.task.session.GetName()
	if result.hasCancelledPrevious {
		e.t.RecordNote("idlab ends the statement in which %s waits", sessionName)
	}
	if step.IsHidden {
		e.t.RecordNote("the hidden block at line %d runs", step.Line)
		return nil
	}
	if step.Action.RoundCount > 1 {
		e.t.RecordNote("round %s of %[1]s:", units.FormatCount(step.Action.RoundCount))
	}
	calls := task.listUncancelledCalls()
	for _, call := range calls {
		for _, statement := range call.generatedStatements {
			generatedSteps = append(generatedSteps, e.transcribeCall(task, statement))
		}
	}
	if blockedCall == nil {
		e.transcribeCalls(task, calls)
		return generatedSteps
	}
	blockedIndex := min(len(calls), slices.IndexFunc(step.Action.Calls, func(call driver.Call) bool {
		return call.Line == blockedCall.Line && call.Text == blockedCall.Text
	}))
	e.transcribeCalls(task, calls[:blockedIndex])
	e.t.RecordStep(record.Step{
		Conn: sessionName, Statement: blockedCall.Text, ResultLines: []string{"blocks: " + sessionName + " is waiting for a lock"},
	})
	task.unblockedCalls = calls[blockedIndex:]
	// If a check has observed the end of the wait, the remaining calls appear at the position of that check.
	if !task.wasCheckedWhenFinished {
		e.transcribeUnblockedCalls(task)
	}
	return generatedSteps
}

func (e *execution) transcribeUnblockedCalls(task *task) {
	if len(task.unblockedCalls) == 0 {
		return
	}
	e.t.RecordNote("%s stops waiting:", task.session.GetName())
	// The transcript already has the blocked statement, so only its result is added.
	firstCall := task.unblockedCalls[0]
	firstCall.result, firstCall.text = new(e.sanitizeResult(firstCall)), ""
	e.transcribeCall(task, firstCall)
	e.transcribeCalls(task, task.unblockedCalls[1:])
	task.unblockedCalls = nil
}

func (e *execution) transcribeCalls(task *task, calls []completedCall) {
	for _, call := range calls {
		for _, note := range call.notes {
			e.t.RecordSanitizedStep(record.Step{Note: note})
		}
		if call.text != "" {
			e.transcribeCall(task, call)
		}
	}
}

// transcribeCall adds call to the transcript, and returns the stored step.
func (e *execution) transcribeCall(task *task, call completedCall) record.Step {
	step := e.sanitizeResult(call).BuildStep(call.showAffectedRows)
	step.Conn, step.Statement = task.session.GetName(), call.text
	if len(call.text) > maxTextBytes {
		step.Statement = lab.TruncateMiddle(call.text, truncatedStatementBytes)
	}
	return e.t.RecordSanitizedStep(step)
}

func (e *execution) transcribeCheck(step *parser.Step, verdict record.Verdict, note string) {
	if !step.IsHidden {
		e.t.RecordSanitizedStep(record.Step{Note: note, Verdict: verdict})
	}
}

func (e *execution) transcribeRestart(step *parser.Step) {
	note, overrides := parser.DescribeRestart(step.IsCrash).English, step.Restart
	for _, name := range slices.Sorted(maps.Keys(overrides)) {
		note += fmt.Sprintf(", %s=%s", name, overrides[name])
	}
	e.t.RecordNote("%s", note)
}
