// Package verdicttest tests the verdicts of synthetic observations. It needs no server.
package verdicttest

import (
	"testing"

	"idlab/harness/lab"
	"idlab/harness/record"
)

// AssertVerdict fails the test unless observation yields the expected verdict for a claim.
func AssertVerdict(t testing.TB, observation lab.Observation, claimID string, expected record.Verdict) {
	t.Helper()
	if actual := observation.EvaluateClaims()[claimID]; actual.Verdict != expected {
		t.Errorf("claim %s: expected %s, got %s: %s\n%+v", claimID, expected, actual.Verdict, actual.Reason, observation)
	}
}
