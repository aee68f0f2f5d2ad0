package blocks_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"idlab/harness/engine/datastore/blocks"
	"idlab/harness/lab"
	"idlab/harness/labtest"
	"idlab/harness/labtest/assert"
	"idlab/harness/scenario"
	"idlab/harness/scenario/driver"
)

func TestEveryCommand(t *testing.T) {
	experiment, err := scenario.Open("testdata/calls.md", []driver.Engine{blocks.Engine})
	assert.NoError(t, err)
	labtest.RunOnEachServer(t, "datastore", func(t *testing.T, serverName string) {
		// The Datastore emulator ignores reservations. The App Engine stub cannot import, which ends the test there.
		expected := labtest.Expected{
			"values": "confirmed", "insert": "confirmed", "namespace": "confirmed", "copy": "confirmed",
			"reserve": "confirmed", "import": "confirmed", "allocate": "confirmed",
		}
		switch product, _, _ := strings.Cut(serverName, "-"); product {
		case "datastore":
			expected["reserve"] = "refuted"
		case "appengine":
			expected["import"] = "inconclusive"
		}
		labtest.AssertRecord(t, labtest.RunExperiment(t, experiment, serverName), expected)
	})
}

func TestPolicyOption(t *testing.T) {
	experiment, err := scenario.Open("testdata/policies.md", []driver.Engine{blocks.Engine})
	assert.NoError(t, err)
	labtest.RunOnEachServer(t, "datastore", func(t *testing.T, serverName string) {
		// After an unsupported policy, even a claim whose expectation would hold is inconclusive.
		verdict := "confirmed"
		if serverName == "firestore-scattered" {
			verdict = "inconclusive"
		}
		// The second run reuses the emulators, whose policies must have been reset.
		for range 2 {
			labtest.AssertRecord(t, labtest.RunExperiment(t, experiment, serverName), labtest.Expected{
				"initial": "confirmed", "scattered-scattered": "confirmed",
				"legacy-legacy": verdict, "legacy-scattered": verdict, "scattered-legacy": verdict, "persists": verdict,
			})
		}
	})
}

func TestPolicyOptionIsValidatedAndFingerprinted(t *testing.T) {
	openScenario := func(options, calls string) (*lab.Experiment, error) {
		name := filepath.Join(t.TempDir(), "post.md")
		assert.NoError(t, os.WriteFile(name, []byte("```datastore "+options+"\n"+calls+"\n```\n"), 0o600))
		return scenario.Open(name, []driver.Engine{blocks.Engine})
	}
	_, err := openScenario("policy=random", "put Item")
	assert.Contains(t, fmt.Sprint(err), `post.md:1: policy= must be legacy or scattered, got "random"`)
	_, err = openScenario("policy=legacy", "# no call")
	assert.Contains(t, fmt.Sprint(err), "post.md:1: policy= requires a block with at least one call")

	fingerprints := map[string]bool{}
	for _, options := range []string{"", "policy=legacy", "policy=Scattered"} {
		experiment, err := openScenario(options, "put Item")
		assert.NoError(t, err)
		definition, _ := experiment.AsScenario()
		fingerprints[definition.Fingerprint] = true
	}
	if len(fingerprints) != 3 {
		t.Errorf("expected 3 distinct fingerprints, got %v", fingerprints)
	}
}
