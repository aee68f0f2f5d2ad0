package legacy_test

import (
	"testing"

	"idlab/harness/labtest/assert"
	"idlab/harness/record"
	"idlab/harness/record/legacy"
)

func TestFormat1ControlResultIsDerivedFromReason(t *testing.T) {
	for reason, expected := range map[string]record.ControlResult{"": record.ControlPassed, "The control gave the same result, so": record.ControlFailed} {
		storedRecord := &record.Record{Format: 1, Claims: []record.Claim{{Reason: reason, Control: &record.Control{}}}}
		legacy.MigrateRecord(storedRecord)
		if actual := storedRecord.Claims[0].Control.Result; actual != expected {
			t.Errorf("reason %q: expected %s, got %s", reason, expected, actual)
		}
	}
}

func TestFormat1PhrasesBecomeEnumValues(t *testing.T) {
	const name, phrase = "replace.reader_saw", "old rows → old and new rows → new rows"
	for _, testCase := range []struct {
		stored   record.Record
		expected string
	}{
		{record.Record{Format: 1, Experiment: "mysql-load-modes"}, "[old both new]"},
		{record.Record{Format: 2, Experiment: "mysql-load-modes"}, phrase},
		{record.Record{Format: 1, Experiment: "mysql-load-modes", Scenario: "mysql-load-modes.md"}, phrase},
	} {
		testCase.stored.Facts = map[string]string{name: phrase}
		legacy.MigrateRecord(&testCase.stored)
		if actual := testCase.stored.Facts[name]; actual != testCase.expected {
			t.Errorf("expected %q, got %q", testCase.expected, actual)
		}
	}
}

func TestUncheckedScenarioVerdictsBecomeInconclusive(t *testing.T) {
	for name, testCase := range map[string]struct {
		version, fact, outcomeSuffix string
		control, expected            record.Verdict
	}{
		"no failure":                  {"0.2.0", "affected 1", "", record.Confirmed, record.Confirmed},
		"a failed control":            {"0.2.0", "affected 1", "", record.Refuted, record.Inconclusive},
		"failed rounds":               {"0.2.0", "affected 1", " (after 99 errors)", record.Confirmed, record.Inconclusive},
		"failed rounds, and an error": {"0.2.0", "error 1062", " (after 99 errors)", record.Confirmed, record.Confirmed},
		"the current version":         {"0.3.0", "affected 1", "", record.Refuted, record.Confirmed},
	} {
		storedRecord := &record.Record{
			Format: 2, IdlabVersion: testCase.version, Scenario: "e.md", Document: &record.Document{},
			Claims:  []record.Claim{{ID: "control", Verdict: testCase.control}, {ID: "a", Verdict: record.Confirmed}},
			Facts:   map[string]string{"claim_a.1": testCase.fact},
			Results: []record.SlotResult{{FactName: "claim_a.1", ClaimID: "a", Outcome: testCase.fact + testCase.outcomeSuffix}},
		}
		legacy.MigrateRecord(storedRecord)
		assert.NoError(t, storedRecord.ValidateScenario())
		if actual := storedRecord.Claims[1].Verdict; actual != testCase.expected {
			t.Errorf("%s: expected %s, got %s", name, testCase.expected, actual)
		}
	}
}
