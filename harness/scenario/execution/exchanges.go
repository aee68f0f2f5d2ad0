package execution

import (
	"fmt"

	"idlab/harness/i18n"
	"idlab/harness/lab"
	"idlab/harness/record"
	"idlab/harness/scenario/driver"
	"idlab/harness/scenario/parser"
)

// The facts of an exchange that is not refuted. They omit the result, which may have values from the clock.
const (
	factMatches     = "as in the post"
	factNotCompared = "not compared"
)

var lockWaitReason = i18n.Message{English: "the statement waited for a lock", Japanese: "文がロック待ちになりました"}

// evaluateExchange compares the result of a transcript's statement with its pasted output. It updates summary and slot,
// and returns the facts. The page shows the result only if it differs, because the post shows it already.
func (e *execution) evaluateExchange(step *parser.Step, result *stepResult, summary *claimSummary, slot *record.SlotResult) map[string]string {
	task, comparison := result.task, driver.Comparison{Verdict: record.Inconclusive, Reason: lockWaitReason}
	slot.Statements = e.transcribeAction(step, result)
	if !task.isCancelled.Load() {
		call := task.getLastCall()
		actual := e.sanitizeResult(call)
		comparison = step.Action.Exchange.CompareOutput(task.session, actual, e.getSkipReason(call.result.Err))
		for _, note := range call.notes {
			slot.Outcome, slot.Replies = note, append(slot.Replies, record.Reply{Note: e.formatForPage(note)})
		}
		if comparison.Verdict != record.Confirmed || (step.Action.Exchange.PastedOutput == "" && actual.Columns != nil) {
			reply := e.buildReply(actual, call.showAffectedRows, 0)
			reply.Statement = formatReplyStatement(call.text)
			slot.Outcome, slot.Replies = actual.FormatOutcome(), append(slot.Replies, reply)
		}
	}
	if step.ClaimID == "" {
		if comparison.Verdict == record.Refuted {
			reason := e.language.Translatef("a statement with no pasted output failed with %s", "出力が示されていない文が %s で失敗しました", comparison.Actual)
			e.addFailure(e.findNearestClaim(step), failure{reason: e.formatNotTested(step.Line, reason)})
		}
		return nil
	}
	summary.checkCount++
	fact := factMatches
	expected, actual := lab.TruncateMiddle(comparison.Expected, maxDifferenceBytes), lab.TruncateMiddle(e.formatForPage(comparison.Actual), maxDifferenceBytes)
	difference := e.language.Translatef("the post has “%s”, the server returned “%s”", "記事では「%s」、サーバーの結果は「%s」でした", expected, actual)
	switch comparison.Verdict {
	case record.Confirmed:
		summary.passedCount++
	case record.Refuted:
		fact, slot.Expected = actual, expected
		reason := e.language.Translatef("%s: %s.", "%s: %s。", e.formatLocation(step.Line), difference)
		summary.failures = append(summary.failures, e.newRefutation(reason, e.firstDeniedLine))
		e.transcribeCheck(step, record.Refuted, reason)
	default:
		reason := e.language.TranslateMessage(comparison.Reason)
		if comparison.Actual != "" {
			reason = e.language.Translatef("%s, but %s", "%s。ただし、%s", difference, reason)
		}
		fact = factNotCompared
		summary.failures = append(summary.failures, failure{reason: e.formatNotTested(step.Line, reason)})
	}
	slot.ClaimID, slot.FactName, slot.Outcome = step.ClaimID, fmt.Sprintf("claim_%s.%d", step.ClaimID, summary.checkCount), fact
	return map[string]string{slot.FactName: fact}
}

// findNearestClaim returns the ID of the first claim after step, or else of the last claim, or "" if there is none.
func (e *execution) findNearestClaim(step *parser.Step) string {
	for _, later := range e.plan.Steps[step.Slot:] {
		if later.ClaimID != "" {
			return later.ClaimID
		}
	}
	if len(e.plan.Claims) == 0 {
		return ""
	}
	return e.plan.Claims[len(e.plan.Claims)-1].ID
}
