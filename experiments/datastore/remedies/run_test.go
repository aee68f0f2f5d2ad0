package remedies

import (
	"testing"

	"idlab/harness/labtest"
	"idlab/harness/labtest/assert"
	"idlab/harness/labtest/verdicttest"
	"idlab/harness/record"
)

func TestReservingLargestIDSufficesForThreeEntitiesButNotFour(t *testing.T) {
	for entities, expectedVerdict := range map[string]string{"3": labtest.ConfirmedWithControl, "4": "refuted, control passed"} {
		r := labtest.RunExperiment(t, Experiment, "firestore-scattered", "entities="+entities)
		labtest.AssertRecord(t, r, labtest.Expected{
			"D9": labtest.ConfirmedWithControl, "reserve-all": labtest.ConfirmedWithControl,
			"reserve-largest": expectedVerdict, "allocate_put.damaged_originals": entities,
		})
		assert.Contains(t, labtest.RenderPage(t, Experiment, r), "removed all collisions")
	}
}

func TestReserveCheckFailsWhenServerIgnoresReservations(t *testing.T) {
	for _, name := range []string{"datastore-legacy", "datastore-scattered"} {
		r := labtest.RunExperiment(t, Experiment, name)
		labtest.AssertRecord(t, r, labtest.Expected{"D9": labtest.ConfirmedWithControl, "reserve-all": "inconclusive", "reserve_all.check_said_clear": "false"})
		assert.Contains(t, labtest.RenderPage(t, Experiment, r), "ignored them")
	}
}

func TestEvaluateClaimsReturnsEachVerdict(t *testing.T) {
	collides := WriteResult{FailedCount: 1}
	alwaysCollides := Observation{SupportsReserveIDs: true, Baseline: collides, OtherKind: collides, ReserveAll: collides}
	verdicttest.AssertVerdict(t, alwaysCollides, "D9", record.Refuted)
	verdicttest.AssertVerdict(t, alwaysCollides, "reserve-all", record.Refuted)

	neverCollides := Observation{SupportsReserveIDs: true}
	for _, claim := range []string{"D9", "reserve-all", "reserve-largest"} {
		verdicttest.AssertVerdict(t, neverCollides, claim, record.Inconclusive)
	}
}
