package primarykey

import (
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

// newObservation returns a run with the given timings for a sequential key, and for a random key in the small pool.
func newObservation(sequential, random timedloads.Measurement) Observation {
	return Observation{
		RowCount: 200, RoundCount: 6, Indexes: &IndexNames{hiddenIndexName, "PRIMARY", "by_k"},
		Pool: timedloads.BufferPool{SizeBytes: 256 << 20}, Narrow: &KeyTimings{same, sequential, same},
		SmallPool: &timedloads.BufferPool{SizeBytes: 6 << 20}, Wide: &KeyTimings{same, same, random},
	}
}

func newUnprivilegedObservation() Observation {
	observation := newObservation(same, slower)
	observation.Indexes, observation.SmallPool, observation.Wide = nil, nil, nil
	return observation
}

func TestEvaluateClaimsReturnsEachVerdict(t *testing.T) {
	typical := newObservation(same, slower)
	verdicttest.AssertVerdict(t, typical, "M5", record.Confirmed)
	verdicttest.AssertVerdict(t, typical, "M6", record.Confirmed)
	verdicttest.AssertVerdict(t, typical, "random-key", record.Confirmed)

	verdicttest.AssertVerdict(t, newObservation(slower, slower), "M6", record.Refuted)
	verdicttest.AssertVerdict(t, newObservation(noisy, slower), "M6", record.Inconclusive)

	controlFails := newObservation(same, same)
	verdicttest.AssertVerdict(t, controlFails, "M6", record.Inconclusive)
	verdicttest.AssertVerdict(t, controlFails, "random-key", record.Refuted)

	tableFits := newObservation(same, same)
	tableFits.Wide.Random.TableBytes = 1 << 20
	verdicttest.AssertVerdict(t, tableFits, "random-key", record.Inconclusive)

	verdicttest.AssertVerdict(t, Observation{Indexes: &IndexNames{NoKey: "by_k", PrimaryKey: "PRIMARY"}}, "M5", record.Refuted)
	verdicttest.AssertVerdict(t, Observation{Indexes: &IndexNames{NoKey: hiddenIndexName, PrimaryKey: hiddenIndexName}}, "M5", record.Inconclusive)

	verdicttest.AssertVerdict(t, newUnprivilegedObservation(), "M5", record.Inconclusive)
	verdicttest.AssertVerdict(t, newUnprivilegedObservation(), "M6", record.Confirmed)
	verdicttest.AssertVerdict(t, newUnprivilegedObservation(), "random-key", record.Inconclusive)
}

func TestAnswersDependOnVerdicts(t *testing.T) {
	typical, withoutHiddenIndex := newObservation(same, slower), newObservation(same, slower)
	withoutHiddenIndex.Indexes.NoKey = "by_k"
	pagetest.AssertAnswer(t, Experiment, "M5", "True", typical, newUnprivilegedObservation())
	pagetest.AssertAnswer(t, Experiment, "M5", "False", withoutHiddenIndex)
	pagetest.AssertAnswer(t, Experiment, "M5", "Partly", typical, withoutHiddenIndex)
	pagetest.AssertAnswer(t, Experiment, "M5", "Untested", newUnprivilegedObservation())

	pagetest.AssertAnswer(t, Experiment, "M6", "True", newUnprivilegedObservation())
	pagetest.AssertAnswer(t, Experiment, "M6", "Partly", typical)
	pagetest.AssertAnswer(t, Experiment, "M6", "False", newObservation(slower, slower))
	pagetest.AssertAnswer(t, Experiment, "M6", "Untested", newObservation(noisy, slower))
}

func TestM6ConclusionStatesMeasuredRatio(t *testing.T) {
	english, japanese := pagetest.RenderPart(t, Experiment, "conclusion M6", newObservation(timedtest.NewMeasurement(0.96, 1.08), slower))
	assert.Contains(t, english, "1.02× as long", "0.96–1.08", "2.00×")
	assert.Contains(t, japanese, "1.02 倍でした", "0.96–1.08", "2.00 倍")
}

func TestTitleStatesSavingOnlyIfEveryIntervalSupportsIt(t *testing.T) {
	const neutralEnglish, neutralJapanese = "creates a hidden index", "隠しインデックス"
	below, across := newObservation(timedtest.BelowMargin, slower), newObservation(timedtest.AcrossMargin, slower)
	pagetest.AssertTitle(t, Experiment, "at most 10%", "10% 以内", below, below)
	pagetest.AssertTitle(t, Experiment, neutralEnglish, neutralJapanese, across)
	pagetest.AssertTitle(t, Experiment, neutralEnglish, neutralJapanese, below, across)
	pagetest.AssertTitle(t, Experiment, neutralEnglish, neutralJapanese, newObservation(same, timedtest.AcrossMargin))

	decidedByCPUTime := newObservation(timedtest.WithCPUTime(timedtest.NewMeasurement(0.99, 1.101), 1), slower)
	decidedByCPUTime.Narrow.Baseline = timedtest.WithCPUTime(same, 1)
	verdicttest.AssertVerdict(t, decidedByCPUTime, "M6", record.Confirmed)
	pagetest.AssertTitle(t, Experiment, neutralEnglish, neutralJapanese, decidedByCPUTime)
}

func TestRunAndRenderEachTimingResult(t *testing.T) {
	r := timedtest.RunSmallExperiment(t, Experiment, labtest.DefaultServer)
	labtest.AssertRecord(t, r, labtest.Expected{
		"M5": labtest.ConfirmedWithControl, "indexes.unique_not_null": "by_k", "small_pool.bytes": "6291456", "random-key": "inconclusive",
	})

	for expected, observation := range map[string]Observation{
		"# Leaving out the primary key saves at most 10%": newObservation(same, slower),
		"even a key in order added over 10%":              newObservation(slower, slower),
		"the timings were inconclusive":                   newObservation(noisy, noisy),
		"does not show that a key adds at most 10%":       newObservation(same, same),
		"there was no control":                            newUnprivilegedObservation(),
	} {
		assert.Contains(t, labtest.RenderPage(t, Experiment, timedtest.ReplaceObservation(t, r, observation)), expected)
	}
}
