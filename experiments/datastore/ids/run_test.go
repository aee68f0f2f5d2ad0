package ids

import (
	"testing"

	"idlab/harness/labtest"
	"idlab/harness/labtest/assert"
	"idlab/harness/labtest/verdicttest"
	"idlab/harness/record"
)

func TestRunOnEachEmulator(t *testing.T) {
	expectedD1 := map[string]string{"firestore-scattered": "confirmed", "datastore-scattered": "confirmed", "datastore-legacy": "inconclusive"}
	labtest.RunOnEachServer(t, "datastore", func(t *testing.T, name string) {
		if !Experiment.SupportsServer(labtest.GetServer(t, name)) {
			return
		}
		r := labtest.RunExperiment(t, Experiment, name, "ids=1")
		labtest.AssertRecord(t, r, labtest.Expected{
			"D1": expectedD1[name], "same-sequence": labtest.ConfirmedWithControl,
			"formula": labtest.ConfirmedWithControl, "float-safe": labtest.ConfirmedWithControl,
		})
		assert.Contains(t, labtest.RenderPage(t, Experiment, r), "1 of 1 ID from")
	})
}

func TestEvaluateClaimsReturnsEachVerdict(t *testing.T) {
	var clustered Observation
	clustered.IDCount, clustered.MaxID, clustered.ExplicitID = 10, 1<<53+1, 1<<53+1
	clustered.Put.Policy, clustered.Put.IDs, clustered.Put.SecondDatabaseIDs = "scattered", []int64{1<<52 + 1, 1<<52 + 2}, predictIDs(1, 2)
	for _, claim := range []string{"D1", "same-sequence", "formula", "float-safe"} {
		verdicttest.AssertVerdict(t, clustered, claim, record.Refuted)
	}

	legacy := clustered
	legacy.Put.Policy, legacy.Put.IDs = "other", []int64{1, 2_000_001, 2_000_002}
	verdicttest.AssertVerdict(t, legacy, "D1", record.Confirmed)

	failedControl := clustered
	failedControl.Put.MatchCountWithoutReset, failedControl.Allocate.ShiftedMatchCount, failedControl.ExplicitID = sampleSize, 10, 7
	for _, claim := range []string{"same-sequence", "formula", "float-safe"} {
		verdicttest.AssertVerdict(t, failedControl, claim, record.Inconclusive)
	}
}
