package verify_test

import (
	"slices"
	"strings"
	"testing"

	"idlab/harness/lab"
	"idlab/harness/labtest/assert"
	"idlab/harness/record"
	"idlab/harness/record/store"
	"idlab/harness/verify"
)

const recordJSON = `{"format": 2, "idlab": "0.2.0", "experiment": "e", "params": {"rows": "10"},
"server": {"name": "db", "version": "1.19.9", "backend": "process"}, "facts": {"n": "18446744073709551615", "failures": "30"},
"claims": [{"id": "A", "verdict": "confirmed", "basis": "fact"}, {"id": "R", "verdict": "confirmed", "basis": "fact"},
{"id": "T", "verdict": "confirmed", "basis": "timing"}]}`

var experiment = lab.Experiment{
	Claims:        []lab.Claim{{ID: "A"}, {ID: "R", RuleVersion: "0.3.0"}, {ID: "T"}},
	ServerChanges: []lab.ServerChange{{Server: "db", Version: "1.20.3", Expected: map[string]string{"failures": "0"}}},
}

func decodeRecord(t *testing.T, replacements ...string) *record.Record {
	decoded, err := store.Decode([]byte(strings.NewReplacer(replacements...).Replace(recordJSON)))
	assert.NoError(t, err)
	return decoded
}

func listKinds(t *testing.T, stored, current *record.Record, job lab.Job) (kinds []verify.Kind) {
	differences, err := verify.Compare(stored, current, job)
	assert.NoError(t, err)
	for _, difference := range differences {
		kinds = append(kinds, difference.Kind)
	}
	return kinds
}

func refuteClaim(id string) []string {
	return []string{id + `", "verdict": "confirmed`, id + `", "verdict": "refuted`}
}

func TestCompareClassifiesEachDifference(t *testing.T) {
	newFact, nextPatch, nextMinor := []string{`"n":`, `"m": "", "n":`}, []string{"0.2.0", "0.2.1"}, []string{"0.2.0", "0.3.0"}
	newServer, fixedServer, noFailures := []string{"1.19.9", "1.20.2"}, []string{"1.19.9", "1.21.0"}, []string{`"30"`, `"0"`}
	for name, testCase := range map[string]struct {
		stored, current []string
		expected        []verify.Kind
	}{
		"versions, backend, BOM and CRLF":     {nil, slices.Concat(newServer, nextMinor, []string{"process", "container", `{"format"`, "\uFEFF{\r\n\"format\""}), nil},
		"the last digit of a fact":            {nil, []string{"615", "614"}, []verify.Kind{verify.KindDrift}},
		"a new fact in the same idlab":        {nil, newFact, []verify.Kind{verify.KindDrift}},
		"a fact that is gone in a later one":  {newFact, nextPatch, []verify.Kind{verify.KindDrift}},
		"a verdict and a new fact, later":     {nil, slices.Concat(nextPatch, refuteClaim("A"), newFact), []verify.Kind{verify.KindNotCompared, verify.KindDrift}},
		"a verdict of format 1":               {[]string{`"format": 2`, `"format": 1`}, refuteClaim("A"), []verify.Kind{verify.KindDrift}},
		"a verdict whose rule has changed":    {nil, slices.Concat(nextMinor, refuteClaim("R")), []verify.Kind{verify.KindNotCompared}},
		"the same verdict, by the same rule":  {nextMinor, slices.Concat(nextMinor, refuteClaim("R")), []verify.Kind{verify.KindDrift}},
		"a timed verdict":                     {nil, refuteClaim("T"), []verify.Kind{verify.KindTimingChange}},
		"a change before the documented fix":  {nil, slices.Concat(newServer, noFailures), []verify.Kind{verify.KindVersionChange}},
		"the documented fix":                  {nil, slices.Concat(fixedServer, noFailures), []verify.Kind{verify.KindDocumentedChange}},
		"the documented fix, downgraded":      {slices.Concat(fixedServer, noFailures), nil, []verify.Kind{verify.KindDocumentedChange}},
		"another value than the fix promises": {nil, slices.Concat(fixedServer, []string{`"30"`, `"7"`}), []verify.Kind{verify.KindVersionChange}},
		"a regression after the fix":          {slices.Concat(fixedServer, noFailures), fixedServer, []verify.Kind{verify.KindDrift}},
	} {
		kinds := listKinds(t, decodeRecord(t, testCase.stored...), decodeRecord(t, testCase.current...), lab.Job{Experiment: &experiment})
		if !slices.Equal(kinds, testCase.expected) {
			t.Errorf("%s: expected the kinds %v, got %v", name, testCase.expected, kinds)
		}
	}
}

func TestRunsWithOtherParametersAreNotCompared(t *testing.T) {
	_, err := verify.Compare(decodeRecord(t), decodeRecord(t, `"10"`, `"11"`), lab.Job{Experiment: &experiment})
	if err == nil {
		t.Error("rows=10 was compared with rows=11")
	}
}

func TestAnEditedScenarioIsOutdatedUnlessItsFingerprintIsNotComparable(t *testing.T) {
	stored := decodeRecord(t, `"params"`, `"fingerprint": "old", "user_file": true, "params"`)
	for fingerprintVersion, expected := range map[string]verify.Kind{"": verify.KindOutdated, "0.2.0": verify.KindOutdated, "0.3.0": verify.KindNotCompared} {
		scenario := experiment
		scenario.Definition = &lab.Scenario{UserPath: "e.md", Fingerprint: "new", FingerprintVersion: fingerprintVersion}
		if kinds := listKinds(t, stored, stored, lab.Job{Experiment: &scenario}); !slices.Equal(kinds, []verify.Kind{expected}) {
			t.Errorf("FingerprintVersion %q: expected the kind %v, got %v", fingerprintVersion, expected, kinds)
		}
	}
}
