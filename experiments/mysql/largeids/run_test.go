package largeids

import (
	"maps"
	"testing"

	"idlab/harness/embulk/conformance"
	"idlab/harness/labtest"
	"idlab/harness/labtest/assert"
	"idlab/harness/labtest/verdicttest"
	"idlab/harness/record"
)

func TestRunOnEachServer(t *testing.T) {
	labtest.RunOnEachServer(t, "mysql", func(t *testing.T, name string) {
		r := labtest.RunExperiment(t, Experiment, name)
		labtest.AssertRecord(t, r, labtest.Expected{
			"renumbered": labtest.ConfirmedWithControl, "duplicated": labtest.ConfirmedWithControl, "remedy": labtest.ConfirmedWithControl,
			"insert.ids": "[8]", "as_long.ids": "[3000000000]", "signed_as_long.ending": "1264",
		})
		assert.Contains(t, labtest.RenderPage(t, Experiment, r), "stored as 8")
	})
}

func TestEvaluateClaimsReturnsEachVerdict(t *testing.T) {
	// newObservation returns a run in which every job succeeded. The jobs that are not in ids preserved the ID.
	newObservation := func(ids map[string][]uint64) Observation {
		observation := Observation{PlainInsertID: conformance.DefaultLargeID, Statuses: map[string]JobStatus{}, StoredIDs: map[string][]uint64{}}
		for _, job := range conformance.ListLargeIDJobs() {
			observation.Statuses[job.Name], observation.StoredIDs[job.Name] = statusOK, []uint64{job.LargeID}
		}
		maps.Copy(observation.StoredIDs, ids)
		return observation
	}
	verdicttest.AssertVerdict(t, newObservation(nil), "renumbered", record.Refuted)
	verdicttest.AssertVerdict(t, newObservation(nil), "duplicated", record.Refuted)
	verdicttest.AssertVerdict(t, newObservation(nil), "remedy", record.Inconclusive)

	renumbered := map[string][]uint64{
		"insert": {8}, "insert_direct": {8}, "truncate_insert": {8}, "replace": {8}, "merge": {8}, "merge_direct": {8},
		"one_more": {8}, "merged_thrice": {8, 9, 10},
	}
	for _, claim := range Experiment.Claims {
		verdicttest.AssertVerdict(t, newObservation(renumbered), claim.ID, record.Confirmed)
	}

	warned := newObservation(renumbered)
	warned.WarningCounts = map[string]int{"merge": 1}
	verdicttest.AssertVerdict(t, warned, "renumbered", record.Refuted)

	renumbered["as_long"], renumbered["largest_int"], renumbered["merged_thrice_as_long"] = []uint64{8}, []uint64{8}, []uint64{8, 9, 10}
	verdicttest.AssertVerdict(t, newObservation(renumbered), "remedy", record.Refuted)
	verdicttest.AssertVerdict(t, newObservation(renumbered), "renumbered", record.Inconclusive)
	verdicttest.AssertVerdict(t, newObservation(renumbered), "duplicated", record.Inconclusive)
}
