package scenario_test

import (
	"strings"
	"testing"

	"idlab/harness/engine"
	"idlab/harness/lab"
	"idlab/harness/labtest/assert"
	"idlab/harness/scenario"
)

// TestFingerprintsAreStable pins the digests that users' records contain. The files use every block kind,
// option and front matter key. idlab 0.2.0 computed the expected digests.
func TestFingerprintsAreStable(t *testing.T) {
	for _, testCase := range []struct{ fileName, expected, expectedVersion string }{
		{"mysql.md", "19b62ad63235b731", ""},
		{"datastore.md", "5c08a8d88dbfc48f", ""},
		// Since 0.3.0 an allowlist selects the hashed options of a job, which can change a digest but not this one.
		{"embulk.md", "36934ad1e890d3d7", "0.3.0"},
	} {
		experiment, err := scenario.Open("testdata/fingerprint/"+testCase.fileName, engine.All)
		assert.NoError(t, err)
		definition, _ := experiment.AsScenario()
		if definition.Fingerprint != testCase.expected || definition.FingerprintVersion != testCase.expectedVersion {
			t.Errorf("%s: expected fingerprint %s with version %q, got %s with version %q",
				testCase.fileName, testCase.expected, testCase.expectedVersion, definition.Fingerprint, definition.FingerprintVersion)
		}
	}
}

func TestFingerprintCoversOnlyStepsAndClaims(t *testing.T) {
	const text = "---\nparams: {n: 1}\n---\nProse.\n## Claim: c\n~~~data name=d\nrow\n~~~\n~~~sql\nDO ${n}; -- why\n~~~\n~~~expect\nok\n~~~\n"
	computeFingerprint := func(oldText, newText string) string {
		experiment, err := scenario.Open(writeScenario(t, strings.Replace(text, oldText, newText, 1)), engine.All)
		assert.NoError(t, err)
		specialized, err := experiment.Specialize(lab.NoServer, map[string]string{"n": "7"})
		assert.NoError(t, err)
		definition, _ := specialized.AsScenario()
		return definition.Fingerprint
	}
	original := computeFingerprint("", "")
	for oldText, newText := range map[string]string{
		"Prose.": "Other\n\nprose.", "why": "because", "~~~sql": "~~~sql:demo.sql", "{n: 1}": "{n: 1}\ntitle: T",
	} {
		if actual := computeFingerprint(oldText, newText); actual != original {
			t.Errorf("with %q: expected fingerprint %s, got %s", newText, original, actual)
		}
	}
	for oldText, newText := range map[string]string{
		"Claim: c": "Claim: d", "DO": "SELECT", "ok": "affected 0", "row": "other", "{n: 1}": "{n: 1}\nsettings: {sql_mode: ''}",
		"~~~sql": "~~~sql repeat=2", "~~~expect": "~~~expect server=mysql",
	} {
		if computeFingerprint(oldText, newText) == original {
			t.Errorf("with %q: expected a fingerprint other than %s", newText, original)
		}
	}
}
