// Package legacy migrates the records of earlier versions of idlab. It has all the code for record
// format 1, and for the format 2 records of idlab 0.2. Migration happens in memory; no file is changed.
package legacy

import (
	"maps"
	"regexp"
	"slices"
	"strings"

	"idlab/harness/record"
)

// MigrateRecord updates a decoded record to the field semantics of the current version.
func MigrateRecord(r *record.Record) {
	if r.Format == 1 {
		r.IdlabVersion = "0.1.0" // the only version that wrote format 1, in which the key was optional
		migrateControls(r)
		migrateFacts(r)
	}
	if r.Scenario != "" && r.IsOlderThan("0.3.0") {
		migrateFailedRounds(r)
		r.ApplyScenarioControls()
	}
}

// migrateControls derives each control's result. Format 1 stored a verdict for the control instead,
// and stated in the claim's reason whether the control had failed.
func migrateControls(r *record.Record) {
	for _, claim := range r.Claims {
		if claim.Control == nil {
			continue
		}
		claim.Control.Result = record.ControlPassed
		if strings.Contains(claim.Reason, "The control gave the same result") {
			claim.Control.Result = record.ControlFailed
		}
	}
}

var failedRoundsSuffix = regexp.MustCompile(`^ \(after (\d+) errors\)$`)

// migrateFailedRounds adds the facts that count the failed rounds of repeated blocks, and makes a claim
// inconclusive if it was confirmed in spite of them. idlab 0.2 stored the count only in the outcome.
func migrateFailedRounds(r *record.Record) {
	hasFailedRounds := map[string]bool{}
	for _, result := range r.Results {
		fact, exists := r.Facts[result.FactName]
		if match := failedRoundsSuffix.FindStringSubmatch(strings.TrimPrefix(result.Outcome, fact)); exists && match != nil {
			r.Facts[result.FormatFailedRoundsFact()] = match[1]
			hasFailedRounds[result.ClaimID] = hasFailedRounds[result.ClaimID] || !strings.HasPrefix(fact, "error ")
		}
	}
	for i, claim := range r.Claims {
		if claim.Verdict == record.Confirmed && hasFailedRounds[claim.ID] {
			r.Claims[i].Verdict = record.Inconclusive
			r.Claims[i].Reason = r.GetLanguage().Translatef("Rounds of a repeated block failed, which idlab %s did not check. Run it again.",
				"繰り返しブロックの途中で失敗した回がありますが、idlab %s はそれを判定に含めていません。再実行してください。", r.IdlabVersion)
		}
	}
}

// HasSameProse reports whether two scenario records of format 1, which has no fingerprint, are of the same text.
// It reports true if their parameters differ, because the values were substituted into the stored prose.
func HasSameProse(a, b *record.Record) bool {
	return !maps.Equal(a.Params, b.Params) ||
		slices.EqualFunc(a.Transcript, b.Transcript, func(x, y record.TranscriptSection) bool { return x.Markdown == y.Markdown })
}
