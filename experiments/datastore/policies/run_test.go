package policies

import (
	"maps"
	"strings"
	"testing"

	"idlab/harness/lab"
	"idlab/harness/labtest"
	"idlab/harness/labtest/assert"
	"idlab/harness/labtest/verdicttest"
	"idlab/harness/record"
)

func TestRunOnEachServer(t *testing.T) {
	withAppEngineAPI := labtest.Expected{
		"scattered-protects-allocate": "refuted, control passed", "two-counters": labtest.ConfirmedWithControl,
		"range-protects-legacy": labtest.ConfirmedWithControl, "range-protects-scattered": "refuted, control passed",
		"migration.legacy.scattered.appengine_allocate.overwritten": "7", "migration.mixed.scattered.appengine_allocate.overwritten": "3",
	}
	expectedByProduct := map[string][]labtest.Expected{
		"firestore": {{
			"migration.mixed.scattered.put.failed": "4", "migration.scattered.scattered.cloud_allocate.overwritten": "7",
			"reserved.put.collisions": "0", "two-counters": "inconclusive", "scattered-protects-allocate": "inconclusive",
		}},
		"datastore": {withAppEngineAPI, {
			"migration.legacy.legacy.put.overwritten": "7", "migration.scattered.legacy.cloud_allocate.overwritten": "7", "reserved.put.collisions": "4",
		}},
		"appengine": {withAppEngineAPI, {
			"migration.legacy.legacy.put.failed": "7", "reserved.put.collisions": "0", "reserved.appengine_allocate.collisions": "0",
		}},
	}
	labtest.RunOnEachServer(t, "datastore", func(t *testing.T, name string) {
		r := labtest.RunExperiment(t, Experiment, name, "entities=7")
		labtest.AssertRecord(t, r, labtest.Expected{"scattered-protects-put": labtest.ConfirmedWithControl})
		product, _, _ := strings.Cut(name, "-")
		for _, expected := range expectedByProduct[product] {
			labtest.AssertRecord(t, r, expected)
		}
		assert.Contains(t, labtest.RenderPage(t, Experiment, r), "We copied 7 entities")
	})
}

// newObservation returns the observation that the page describes, except for the given collision counts.
func newObservation(overrides map[Trial]int) Observation {
	observation := Observation{
		EntityCount: 4, FailedCounts: map[string]int{}, OverwrittenCounts: map[string]int{},
		Counters: &CounterResult{FirstIDAfterReset: 1, IDs: []int64{
			1, 2, 3, 5629499534213120, 5066549580791808, 6192449487634432, 4, 5, 6, 4785074604081152, 5910974510923776, 5348024557502464,
		}},
		Range: &RangeResult{ReportsCollision: true, ScatteredPutCollisions: 4, NextAllocatedID: 6192449487634433},
	}
	counts := map[Trial]int{}
	for _, trial := range listTrials() {
		counts[trial] = trial.predictCollisions(observation.EntityCount)
	}
	maps.Copy(counts, overrides)
	for trial, count := range counts {
		observation.FailedCounts[trial.String()], observation.OverwrittenCounts[trial.String()] = 0, count
	}
	return observation
}

func TestEvaluateClaimsReturnsEachVerdict(t *testing.T) {
	if outcome := newObservation(nil).GetOutcome(); outcome != "overwrote" {
		t.Fatalf("expected the outcome overwrote, got %s", outcome)
	}
	oneCounter, noReset, legacyUnprotected, scatteredProtected := newObservation(nil), newObservation(nil), newObservation(nil), newObservation(nil)
	oneCounter.Counters.IDs[6], noReset.Counters.FirstIDAfterReset = 7, 7
	legacyUnprotected.Range.LegacyAllocateCollisions, scatteredProtected.Range.ScatteredPutCollisions = 1, 0
	for _, testCase := range []struct {
		observation Observation
		claim       string
		expected    record.Verdict
	}{
		{newObservation(map[Trial]int{switchedPut: 1}), "scattered-protects-put", record.Refuted},
		{newObservation(map[Trial]int{scatteredPut: 0}), "scattered-protects-put", record.Inconclusive},
		{newObservation(map[Trial]int{switchedAllocate: 0}), "scattered-protects-allocate", record.Confirmed},
		{newObservation(map[Trial]int{scatteredAllocate: 4}), "scattered-protects-allocate", record.Inconclusive},
		{oneCounter, "two-counters", record.Refuted},
		{noReset, "two-counters", record.Inconclusive},
		{legacyUnprotected, "range-protects-legacy", record.Refuted},
		{newObservation(map[Trial]int{legacyPut: 0}), "range-protects-legacy", record.Inconclusive},
		{scatteredProtected, "range-protects-scattered", record.Confirmed},
	} {
		verdicttest.AssertVerdict(t, testCase.observation, testCase.claim, testCase.expected)
		if outcome := testCase.observation.GetOutcome(); outcome != lab.OutcomeUnexpected {
			t.Errorf("%s is %s, but the page would describe the run as %s", testCase.claim, testCase.expected, outcome)
		}
	}
}
