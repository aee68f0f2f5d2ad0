package loadmodes

import (
	"testing"

	"idlab/experiments/mysql/fixtures"
	"idlab/experiments/mysql/pagetest"
	"idlab/harness/labtest"
	"idlab/harness/labtest/assert"
	"idlab/harness/labtest/verdicttest"
	"idlab/harness/record"
)

func TestRunOnEachServer(t *testing.T) {
	labtest.RunOnEachServer(t, "mysql", func(t *testing.T, name string) {
		r := labtest.RunExperiment(t, Experiment, name, "rows=10")
		labtest.AssertRecord(t, r, labtest.Expected{
			"M7": "confirmed", "M8": labtest.ConfirmedWithControl, "M9": labtest.ConfirmedWithControl,
			"truncate_insert.counters": "[16 31 46]", "replace.counters": "[11 11 11]",
			"replace.reader_saw": "[old missing new]", "replace_atomic.reader_saw": "[old new]",
			"real_truncate.after_failure": "empty", "insert_direct.after_failure": "part",
			"truncate_insert.clearing.old_index_entries": "1000", "real_truncate.clearing.old_index_entries": "0",
		})
		assert.Contains(t, labtest.RenderPage(t, Experiment, r), "rose from 16 to 46")
	})
}

func TestEvaluateClaimsReturnsEachVerdict(t *testing.T) {
	typical := Observation{
		TruncateInsert: fixtures.LoadBehavior{Counters: [3]uint64{16, 31, 46}, KeepsIndex: true, StateAfterFailure: fixtures.StateOldRows},
		Replace:        fixtures.LoadBehavior{Counters: [3]uint64{11, 11, 11}, StateAfterFailure: fixtures.StateOldRows},
		RealTruncate:   fixtures.LoadBehavior{Counters: [3]uint64{16, 16, 16}, KeepsIndex: true, StateAfterFailure: fixtures.StateEmpty},
		DeleteRemoval:  RowRemoval{RowDeleteCount: removalRowCount, OldIndexEntryCount: removalRowCount},
		IsRepeatable:   true,
	}
	for _, claim := range Experiment.Claims {
		verdicttest.AssertVerdict(t, typical, claim.ID, record.Confirmed)
	}

	identicalModes := typical
	identicalModes.Replace = typical.TruncateInsert
	verdicttest.AssertVerdict(t, identicalModes, "M7", record.Refuted)
	verdicttest.AssertVerdict(t, identicalModes, "M9", record.Refuted)

	for _, mutate := range []func(*Observation){
		func(o *Observation) { o.TruncateInsert.Counters = o.RealTruncate.Counters },
		func(o *Observation) { o.TruncateInsert.StateAfterFailure = fixtures.StateEmpty },
		func(o *Observation) { o.DeleteRemoval.RowDeleteCount = 0 },
		func(o *Observation) { o.DeleteRemoval.OldIndexEntryCount = 0 },
	} {
		observation := typical
		mutate(&observation)
		verdicttest.AssertVerdict(t, observation, "M8", record.Refuted)
	}

	failedControl := typical
	failedControl.TruncateRemoval, failedControl.IsRepeatable = typical.DeleteRemoval, false
	verdicttest.AssertVerdict(t, failedControl, "M8", record.Inconclusive)
	verdicttest.AssertVerdict(t, failedControl, "M9", record.Inconclusive)
}

func TestM9IsRefutedUnlessEachModeHasAnAdvantage(t *testing.T) {
	tradeoff := pagetest.LoadCommittedObservation[Observation](t, Experiment)
	replaceIsBetter, truncateInsertIsBetter, equivalent, failedControl := tradeoff, tradeoff, tradeoff, tradeoff
	replaceIsBetter.Replace.KeepsIndex, replaceIsBetter.Replace.ReaderStates = true, tradeoff.TruncateInsert.ReaderStates
	truncateInsertIsBetter.TruncateInsert.Counters = tradeoff.RealTruncate.Counters
	equivalent.Replace = tradeoff.TruncateInsert
	failedControl.IsRepeatable = false
	for name, c := range map[string]struct {
		observation Observation
		verdict     record.Verdict
		answer      string
	}{
		"tradeoff":                  {tradeoff, record.Confirmed, "Depends"},
		"replace is better":         {replaceIsBetter, record.Refuted, "Yes"},
		"truncate_insert is better": {truncateInsertIsBetter, record.Refuted, "Yes"},
		"equivalent":                {equivalent, record.Refuted, "No"},
		"failed control":            {failedControl, record.Inconclusive, "Untested"},
	} {
		t.Run(name, func(t *testing.T) {
			verdicttest.AssertVerdict(t, c.observation, "M9", c.verdict)
			pagetest.AssertAnswer(t, Experiment, "M9", c.answer, c.observation)
		})
	}
}

func TestAnswersDependOnVerdicts(t *testing.T) {
	typical := pagetest.LoadCommittedObservation[Observation](t, Experiment)
	withoutDeletes := typical
	withoutDeletes.DeleteRemoval.RowDeleteCount = 0
	for _, claimID := range []string{"M7", "M8"} {
		pagetest.AssertAnswer(t, Experiment, claimID, "True", typical)
		pagetest.AssertAnswer(t, Experiment, claimID, "False", withoutDeletes)
	}
}
