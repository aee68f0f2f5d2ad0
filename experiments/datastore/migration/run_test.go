package migration

import (
	"testing"

	engine "idlab/harness/engine/datastore"

	"idlab/harness/labtest"
	"idlab/harness/labtest/assert"
	"idlab/harness/labtest/verdicttest"
	"idlab/harness/record"
)

func TestRunOnEachEmulator(t *testing.T) {
	expected := map[string]labtest.Expected{
		"firestore-scattered": {"failed_puts": "40", "overwritten": "0", "D4": labtest.ConfirmedWithControl, "D5": "refuted"},
		"datastore-scattered": {"failed_puts": "0", "overwritten": "40", "D4": labtest.ConfirmedWithControl, "D5": "refuted"},
		"datastore-legacy":    {"failed_puts": "0", "overwritten": "40", "D4": labtest.ConfirmedWithControl, "D5": "inconclusive"},
		"appengine-scattered": {"failed_puts": "40", "overwritten": "0", "D4": labtest.ConfirmedWithControl, "D5": "refuted"},
		"appengine-legacy":    {"failed_puts": "40", "overwritten": "0", "D4": labtest.ConfirmedWithControl, "D5": "inconclusive"},
	}
	labtest.RunOnEachServer(t, "datastore", func(t *testing.T, name string) {
		r := labtest.RunExperiment(t, Experiment, name, "entities=40")
		labtest.AssertRecord(t, r, expected[name])
		importCollisions := "32"
		if Experiment.ServerChanges[0].AppliesTo(r.Server) {
			importCollisions = "0"
		}
		labtest.AssertRecord(t, r, labtest.Expected{"puts": "41", "control.puts": "32", "control.collisions": "0"})
		if engine.HasCloudAPI(labtest.GetServer(t, name)) {
			labtest.AssertRecord(t, r, labtest.Expected{"restored.collisions": importCollisions})
		}
		assert.Contains(t, labtest.RenderPage(t, Experiment, labtest.RunExperiment(t, Experiment, name, "entities=1")), "We copied 1 entity")
	})
}

func TestEvaluateClaimsReturnsEachVerdict(t *testing.T) {
	noCollisions := Observation{EntityCount: 30, Policy: "scattered", PutCount: 30, Control: PutResult{PutCount: 30}}
	verdicttest.AssertVerdict(t, noCollisions, "D4", record.Refuted)
	verdicttest.AssertVerdict(t, noCollisions, "D5", record.Confirmed)

	differentPolicies := noCollisions
	differentPolicies.DestinationIDs = []int64{1, 2, 3}
	verdicttest.AssertVerdict(t, differentPolicies, "D4", record.Inconclusive)
	verdicttest.AssertVerdict(t, differentPolicies, "D5", record.Inconclusive)

	collided := noCollisions
	collided.FailedPutCount = 1
	verdicttest.AssertVerdict(t, collided, "D4", record.Confirmed)
	verdicttest.AssertVerdict(t, collided, "D5", record.Refuted)

	safeRestore := collided
	safeRestore.Restored = &PutResult{PutCount: 30}
	verdicttest.AssertVerdict(t, safeRestore, "D4", record.Confirmed)

	controlCollides := collided
	controlCollides.Control.CollisionCount = 1
	verdicttest.AssertVerdict(t, controlCollides, "D4", record.Inconclusive)
	verdicttest.AssertVerdict(t, controlCollides, "D5", record.Inconclusive)
}
