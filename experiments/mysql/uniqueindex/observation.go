package uniqueindex

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	"idlab/experiments/mysql/fixtures"
	"idlab/experiments/mysql/timedloads"
	"idlab/harness/lab"
	"idlab/harness/timing"
)

// Observation is the data of one run.
type Observation struct {
	RowCount   int `param:"rows"`
	RoundCount int `param:"rounds"`

	Replace        DuplicateOutcomes `fact:"duplicates.replace"`
	TruncateInsert DuplicateOutcomes `fact:"duplicates.truncate_insert"`

	// The error codes of a second load of valid rows, with the index created in after_load.
	SecondReplaceError        fixtures.ErrorCode `fact:"second_load.replace"`
	SecondTruncateInsertError fixtures.ErrorCode `fact:"second_load.truncate_insert"`

	// Exactly one of LargePool and ExternalPool is set. An external server keeps its configured pool, which may be
	// small.
	LargePool          *timedloads.BufferPool `fact:"large_pool"`
	ExternalPool       *timedloads.BufferPool `fact:"own_pool"`
	InitialPoolTimings *TimingsByKeyOrder

	// The small pool requires a restart.
	SmallPool        *timedloads.BufferPool `fact:"small_pool"`
	SmallPoolTimings *IndexTimings          `sample:"small_pool.random"`
}

// DuplicateOutcome is the result of a load whose input has a duplicate key.
type DuplicateOutcome string

// The values of DuplicateOutcome. The first two are duplicate-key errors.
const (
	// FailedBeforeCommit means that the table still has the old rows.
	FailedBeforeCommit DuplicateOutcome = "in-time"
	// FailedAfterCommit means that the duplicates have replaced the old rows.
	FailedAfterCommit DuplicateOutcome = "too-late"
	OtherOutcome      DuplicateOutcome = "otherwise"
)

// IsValid implements record.Enum.
func (e DuplicateOutcome) IsValid() bool {
	return slices.Contains([]DuplicateOutcome{FailedBeforeCommit, FailedAfterCommit, OtherOutcome}, e)
}

// DuplicateOutcomes has the results with the index created before the load, and after it.
type DuplicateOutcomes struct {
	IndexBefore DuplicateOutcome `fact:"before"`
	IndexAfter  DuplicateOutcome `fact:"after"`
}

// TimingsByKeyOrder has the timings for each insertion order of the UNIQUE key.
type TimingsByKeyOrder struct {
	Sequential IndexTimings `sample:"sequential"`
	Random     IndexTimings `sample:"random"`
	// Control repeats Random.IndexAfter in the same rounds. It is nil in records before idlab 0.4.0.
	Control *timedloads.Measurement `sample:"control"`
}

// IndexTimings are measurements with the index created before the load, and after it.
type IndexTimings struct {
	IndexBefore timedloads.Measurement `sample:"before"`
	IndexAfter  timedloads.Measurement `sample:"after"`
}

func (i IndexTimings) compareTimes() timing.Comparison { return i.IndexBefore.CompareTo(i.IndexAfter) }

// FormatIndexSize returns the size of the index that existed during the load.
func (i IndexTimings) FormatIndexSize() string {
	return timedloads.FormatBytes(i.IndexBefore.IndexBytes)
}

// GetInitialPool returns the buffer pool that the server started with.
func (o Observation) GetInitialPool() timedloads.BufferPool {
	return *cmp.Or(o.LargePool, o.ExternalPool)
}

// GetSmallPoolRowCount returns the row count of the loads in the small pool, where a million rows would take many
// minutes.
func (o Observation) GetSmallPoolRowCount() int { return min(o.RowCount, defaultRowCount) }

// GetKeyLength returns the length of the UNIQUE key in characters.
func (Observation) GetKeyLength() int { return keyLength }

// CompareSequentialKeys compares loading with the index to creating it afterwards, for sequential keys.
func (o Observation) CompareSequentialKeys() timing.Comparison {
	return o.InitialPoolTimings.Sequential.compareTimes()
}

// CompareRandomKeys is CompareSequentialKeys for random keys.
func (o Observation) CompareRandomKeys() timing.Comparison {
	return o.InitialPoolTimings.Random.compareTimes()
}

// CompareInSmallPool is CompareRandomKeys in the small pool. It returns nil if that was not measured.
func (o Observation) CompareInSmallPool() *timing.Comparison {
	if o.SmallPoolTimings == nil {
		return nil
	}
	return new(o.SmallPoolTimings.compareTimes())
}

// ExceedsSmallPool reports whether the index was too large for the small pool.
func (o Observation) ExceedsSmallPool() bool {
	return o.SmallPoolTimings != nil && !o.SmallPool.CanHold(o.SmallPoolTimings.IndexBefore.IndexBytes)
}

func (o Observation) listComparisons() []timing.Comparison {
	comparisons := []timing.Comparison{o.CompareSequentialKeys(), o.CompareRandomKeys()}
	if o.SmallPoolTimings != nil {
		comparisons = append(comparisons, *o.CompareInSmallPool())
	}
	return comparisons
}

func isCostHigher(c timing.Comparison) bool { return c.ClassifyCost() == timing.CostHigher }

func isWallCostHigher(c timing.Comparison) bool { return c.ClassifyWallCost() == timing.CostHigher }

// CompareControl compares two measurements of the same load. It returns nil if the control was not measured.
func (o Observation) CompareControl() *timing.Comparison {
	timings := o.InitialPoolTimings
	if timings.Control == nil {
		return nil
	}
	return new(timings.Control.CompareTo(timings.Random.IndexAfter))
}

// HasFailedControl reports whether the two measurements of the same load differ significantly, with a median beyond
// timing.CostMargin in either direction. The method is then biased enough to produce a verdict by itself.
func (o Observation) HasFailedControl() bool {
	control := o.CompareControl()
	if control == nil {
		return false
	}
	ratio := control.GetMedianRatio()
	return (control.IsSlower() || control.IsFaster()) && max(ratio, 1/ratio) > 1+timing.CostMargin
}

// HasSavingInAnyCase reports whether loading with the index is timing.CostHigher in at least one case.
func (o Observation) HasSavingInAnyCase() bool {
	return !o.HasFailedControl() && slices.ContainsFunc(o.listComparisons(), isCostHigher)
}

// HasSavingInEveryCase reports whether loading with the index is timing.CostHigher in all cases.
func (o Observation) HasSavingInEveryCase() bool {
	return !o.HasFailedControl() && !slices.ContainsFunc(o.listComparisons(), func(c timing.Comparison) bool { return !isCostHigher(c) })
}

// IsDeferredIndexFasterForRandomKeys reports whether the wall-clock interval shows a saving in a case with random keys.
func (o Observation) IsDeferredIndexFasterForRandomKeys() bool {
	return !o.HasFailedControl() && slices.ContainsFunc(o.listComparisons()[1:], isWallCostHigher)
}

// GetM3Verdict returns the verdict of claim M3, for the page template.
func (o Observation) GetM3Verdict() string { return string(o.evaluateM3().Verdict) }

// Validate implements lab.Validator.
func (o Observation) Validate() error {
	switch {
	case (o.LargePool == nil) == (o.ExternalPool == nil):
		return errors.New("expected exactly one of large_pool.bytes and own_pool.bytes")
	case o.SmallPoolTimings != nil && o.SmallPool == nil:
		return errors.New("small_pool.bytes is missing, but the small_pool samples are present")
	}
	var measurements []timedloads.Measurement
	if timings := o.InitialPoolTimings; timings != nil {
		measurements = append(measurements, timings.Sequential.IndexBefore, timings.Sequential.IndexAfter,
			timings.Random.IndexBefore, timings.Random.IndexAfter)
		if timings.Control != nil {
			measurements = append(measurements, *timings.Control)
		}
	}
	if timings := o.SmallPoolTimings; timings != nil {
		measurements = append(measurements, timings.IndexBefore, timings.IndexAfter)
	}
	return timedloads.ValidateMeasurements(o.RoundCount, measurements...)
}

// EvaluateClaims implements lab.Observation.
func (o Observation) EvaluateClaims() lab.ClaimResults {
	failsAfterCommit := o.Replace.IndexAfter == FailedAfterCommit && o.TruncateInsert.IndexAfter == FailedAfterCommit
	failsBeforeCommit := o.Replace.IndexBefore == FailedBeforeCommit && o.TruncateInsert.IndexBefore == FailedBeforeCommit
	return lab.ClaimResults{
		"M3": o.evaluateM3(),
		"duplicates": lab.Holds(failsAfterCommit, "With replace: %s. With truncate_insert: %s.",
			o.Replace.IndexAfter, o.TruncateInsert.IndexAfter).
			WithControl("with the index there before the load, the old rows stay", lab.PassIf(failsBeforeCommit)),
	}
}

// evaluateM3 decides the claim by random keys in the initial pool. The small pool is excluded, because it is chosen to
// produce a saving. The claim has no figure and is about large loads, so a refutation requires at least defaultRowCount
// rows, and that neither key order shows any saving.
func (o Observation) evaluateM3() lab.ClaimResult {
	if o.InitialPoolTimings == nil {
		return lab.NotTested
	}
	sequential, random := o.CompareSequentialKeys(), o.CompareRandomKeys()
	result := lab.Holds(isCostHigher(random), "Time with the index ÷ time adding it afterwards. Random keys: %s. Keys in order: %s.", random, sequential)
	if !isCostHigher(random) {
		isSavingPossible := func(c timing.Comparison) bool { return c.ClassifyCost() != timing.CostNotHigher || c.IsSlower() }
		result = result.
			MarkInconclusiveIf(isSavingPossible(random) || isSavingPossible(sequential), "That does not rule out a saving.").
			MarkInconclusiveIf(o.RowCount < defaultRowCount, "The load is too small to refute a claim about large loads.")
	}
	if control := o.CompareControl(); control != nil {
		result.Reason += fmt.Sprintf(" The same load against itself: %s.", control.WallRatio)
		result = result.WithControl("the same load, timed twice, shows no significant difference of over 10%", lab.PassIf(!o.HasFailedControl()))
	}
	return result
}

// GetOutcome implements lab.Observation. The page template handles any timings.
func (o Observation) GetOutcome() lab.Outcome {
	expectedOutcomes := DuplicateOutcomes{IndexBefore: FailedBeforeCommit, IndexAfter: FailedAfterCommit}
	isOnlyReplaceRepeatable := o.SecondReplaceError == fixtures.NoError && o.SecondTruncateInsertError == duplicateIndexNameCode
	hasAllTimings := o.InitialPoolTimings != nil && (o.SmallPoolTimings != nil) == (o.SmallPool != nil)
	if !hasAllTimings || o.Replace != expectedOutcomes || o.TruncateInsert != expectedOutcomes || !isOnlyReplaceRepeatable {
		return lab.OutcomeUnexpected
	}
	return "too-late"
}
