package uniqueindex

import (
	"fmt"
	"testing"

	"idlab/experiments/mysql/pagetest"
	"idlab/experiments/mysql/timedloads"
	"idlab/experiments/mysql/timedloads/timedtest"
	"idlab/harness/labtest"
	"idlab/harness/labtest/assert"
	"idlab/harness/labtest/verdicttest"
	"idlab/harness/record"
)

var same, slower, noisy = timedtest.Baseline, timedtest.Slower, timedtest.Noisy

// newObservation returns a run with the given timings for the loads that have the index from the start.
func newObservation(sequential, random, smallPool timedloads.Measurement) Observation {
	expectedOutcomes := DuplicateOutcomes{IndexBefore: FailedBeforeCommit, IndexAfter: FailedAfterCommit}
	return Observation{
		RowCount: defaultRowCount, RoundCount: 6, Replace: expectedOutcomes, TruncateInsert: expectedOutcomes,
		SecondReplaceError: "none", SecondTruncateInsertError: "1061",
		LargePool:          &timedloads.BufferPool{SizeBytes: 1 << 30},
		InitialPoolTimings: &TimingsByKeyOrder{IndexTimings{sequential, same}, IndexTimings{random, same}, new(same)},
		SmallPool:          &timedloads.BufferPool{SizeBytes: 6 << 20}, SmallPoolTimings: &IndexTimings{smallPool, same},
	}
}

func convertToExternal(observation Observation) Observation {
	observation.ExternalPool, observation.LargePool, observation.SmallPool, observation.SmallPoolTimings = observation.LargePool, nil, nil, nil
	return observation
}

func withControl(observation Observation, control timedloads.Measurement) Observation {
	observation.InitialPoolTimings.Control = &control
	return observation
}

func TestM3VerdictAndAnswerDependOnTimings(t *testing.T) {
	smallLoad, withoutControl := newObservation(same, same, same), newObservation(same, slower, slower)
	smallLoad.RowCount, withoutControl.InitialPoolTimings.Control = defaultRowCount-1, nil
	slightlySlower := timedtest.NewMeasurement(1.05)
	for name, c := range map[string]struct {
		observation Observation
		verdict     record.Verdict
		answer      string
	}{
		"saving in every case":          {newObservation(slower, slower, slower), record.Confirmed, "True"},
		"saving with random keys":       {newObservation(same, slower, slower), record.Confirmed, "Partly"},
		"saving only in the small pool": {newObservation(same, same, slower), record.Refuted, "Partly"},
		"no saving":                     {newObservation(same, same, same), record.Refuted, "False"},
		"external server":               {convertToExternal(newObservation(same, same, same)), record.Refuted, "False"},
		"noisy random keys":             {newObservation(same, noisy, same), record.Inconclusive, "Untested"},
		"saving below the margin":       {newObservation(same, slightlySlower, same), record.Inconclusive, "Untested"},
		"saving with sequential keys":   {newObservation(slower, same, same), record.Inconclusive, "Partly"},
		"small load":                    {smallLoad, record.Inconclusive, "Untested"},
		"record without a control":      {withoutControl, record.Confirmed, "Partly"},
		"slower control":                {withControl(newObservation(slower, slower, slower), slower), record.Inconclusive, "Untested"},
		"faster control":                {withControl(newObservation(same, same, same), timedtest.NewMeasurement(0.9)), record.Inconclusive, "Untested"},
		"control within the margin":     {withControl(newObservation(same, slower, slower), slightlySlower), record.Confirmed, "Partly"},
	} {
		t.Run(name, func(t *testing.T) {
			verdicttest.AssertVerdict(t, c.observation, "M3", c.verdict)
			pagetest.AssertAnswer(t, Experiment, "M3", c.answer, c.observation)
		})
	}
}

func TestTitleStatesSavingOnlyIfEveryIntervalSupportsIt(t *testing.T) {
	const neutralEnglish, neutralJapanese = "A UNIQUE index that is added", "ロード後に作ると、重複"
	above, across := newObservation(same, same, timedtest.AboveMargin), newObservation(same, same, timedtest.AcrossMargin)
	pagetest.AssertTitle(t, Experiment, "can be faster", "速いことがある", above, above)
	pagetest.AssertTitle(t, Experiment, neutralEnglish, neutralJapanese, across)
	pagetest.AssertTitle(t, Experiment, neutralEnglish, neutralJapanese, above, across)
	pagetest.AssertTitle(t, Experiment, neutralEnglish, neutralJapanese, withControl(newObservation(slower, slower, slower), slower))

	decidedByCPUTime := newObservation(same, same, same)
	decidedByCPUTime.SmallPoolTimings = &IndexTimings{timedtest.WithCPUTime(timedtest.AcrossMargin, 2), timedtest.WithCPUTime(same, 1)}
	pagetest.AssertTitle(t, Experiment, neutralEnglish, neutralJapanese, decidedByCPUTime)
}

func TestDuplicatesClaimReturnsEachVerdict(t *testing.T) {
	observation := newObservation(same, same, same)
	verdicttest.AssertVerdict(t, observation, "duplicates", record.Confirmed)
	observation.TruncateInsert.IndexAfter = FailedBeforeCommit
	verdicttest.AssertVerdict(t, observation, "duplicates", record.Refuted)
	observation.TruncateInsert = DuplicateOutcomes{IndexBefore: FailedAfterCommit, IndexAfter: FailedAfterCommit}
	verdicttest.AssertVerdict(t, observation, "duplicates", record.Inconclusive)
}

func TestRunAndRenderEachTimingResult(t *testing.T) {
	r := timedtest.RunSmallExperiment(t, Experiment, labtest.DefaultServer)
	labtest.AssertRecord(t, r, labtest.Expected{
		"duplicates": labtest.ConfirmedWithControl, "second_load.replace": "none", "second_load.truncate_insert": "1061",
	})

	if claim, _ := r.FindClaim("M3"); claim.Control == nil || len(r.Samples["control"]) != 6 {
		t.Errorf("expected a control for M3 with 6 samples, got %v and %v", claim.Control, r.Samples["control"])
	}

	released := labtest.ReadRecords(t, "../../../tests/testdata/released")
	releasedRecord := released.Filter(func(r *record.Record) bool { return r.Experiment == Experiment.Name })[0]
	labtest.AssertRecord(t, r, releasedRecord.Facts)

	r.Params["rows"] = fmt.Sprint(defaultRowCount) // ReplaceObservation keeps the parameters of the record
	for expected, observation := range map[string]Observation{
		"so the timings are not used":                        withControl(newObservation(same, slower, slower), slower),
		"after the load can be faster":                       newObservation(same, same, slower),
		"neither key order showed a saving on":               newObservation(same, same, same),
		"initial buffer pool were inconclusive":              newObservation(noisy, noisy, noisy),
		"With keys in order, it cost over 10% more":          newObservation(slower, slower, slower),
		"loading with the index cost over 10% more":          convertToExternal(newObservation(same, slower, same)),
		"too small for the 10 MB index of 60,000 random key": newObservation(same, same, noisy),
	} {
		assert.Contains(t, labtest.RenderPage(t, Experiment, timedtest.ReplaceObservation(t, r, observation)), expected)
	}
}
