package exhaustion

import (
	"fmt"
	"math"
	"time"

	"idlab/experiments/mysql/fixtures"
	"idlab/harness/idspace"
	"idlab/harness/lab"
	"idlab/harness/record"
	"idlab/harness/units"
)

// Observation is the data of one run.
type Observation struct {
	RowCount     uint64          `param:"rows"`
	LoadInterval time.Duration   `param:"every"`
	KeyType      idspace.IntType `param:"type"`
	FastForward  bool            `param:"fast_forward"`

	EndState   EndState           `fact:"ending"`
	ErrorCode  fixtures.ErrorCode `fact:"failure_code"`
	IDsPerLoad uint64             `fact:"ids_per_load"`
	// SuccessfulLoadCount includes the skipped loads.
	SuccessfulLoadCount uint64 `fact:"loads_survived"`
	SkippedLoadCount    uint64 `fact:"loads_skipped"`

	// A sample of the executed loads, starting with load 0, with the counter and the row count after each.
	ChartedLoads     []uint64 `fact:"charted_loads"`
	ChartedCounters  []uint64 `fact:"charted_counters"`
	ChartedRowCounts []uint64 `fact:"charted_rows"`

	Reader struct {
		RowCount               uint64 `fact:"rows"`
		SeesLastSuccessfulLoad bool   `fact:"sees_last_good_load"`
	} `fact:"reader"`

	// Control is set if requiresControl is true, and Replace if at least one load succeeded.
	Control          *BigIntControl   `fact:"control"`
	Replace          *ReplaceResult   `fact:"replace"`
	FastForwardCheck FastForwardCheck `fact:"shortcut"`

	// These settings only reduce the run time, and differ between managed and external servers.
	PurgePaused     bool `text:"purge_paused"`
	RedoLogDisabled bool `text:"redo_log_off"`
}

// BigIntControl is the result of repeating the failed load with a BIGINT key.
type BigIntControl struct {
	ErrorCode fixtures.ErrorCode `fact:"error"`
	RowCount  uint64             `fact:"rows"`
	MaxID     uint64             `fact:"top_id"`
}

// ReplaceResult is the result of two loads in `replace` mode, which the article's author uses.
type ReplaceResult struct {
	Counters [2]uint64 `fact:"counters"`
	RowCount uint64    `fact:"rows"`
}

// FastForwardCheck compares a complete run with a fast-forwarded run, on a SMALLINT key.
type FastForwardCheck struct {
	FullRunLoadCount     uint64 `fact:"loads_survived_in_full"`
	FastForwardLoadCount uint64 `fact:"loads_survived_fast_forwarded"`
	SkippedLoadCount     uint64 `fact:"loads_skipped"`
	// HasSameFinalState is true if both runs had the same last load, counter and error.
	HasSameFinalState bool `fact:"same_end"`
}

// EndState is the reason why the reloads ended.
type EndState string

// The values of EndState.
const (
	EndExhausted EndState = "refused"
	// EndSaturated means that the counter stays at the maximum, so each load reuses that ID.
	EndSaturated EndState = "stuck"
	// EndCounterReset means that the counter restarted from a lower value.
	EndCounterReset EndState = "rewound"
	// EndIncomplete means that the run stopped before the key's limit.
	EndIncomplete EndState = "stopped"
)

// IsValid implements record.Enum.
func (e EndState) IsValid() bool {
	return e == EndExhausted || e == EndSaturated || e == EndCounterReset || e == EndIncomplete
}

func (o *Observation) setHistory(history reloadHistory) {
	o.EndState, o.ErrorCode, o.IDsPerLoad = history.endState, history.errorCode, history.idsPerLoad
	o.SuccessfulLoadCount, o.SkippedLoadCount = history.getLastSnapshot().loadNumber, history.skippedCount
	const maxChartPoints = 40
	stride := len(history.snapshots)/maxChartPoints + 1
	for i, r := range history.snapshots {
		if i%stride == 0 || r == history.getLastSnapshot() {
			o.ChartedLoads = append(o.ChartedLoads, r.loadNumber)
			o.ChartedCounters = append(o.ChartedCounters, r.counter)
			o.ChartedRowCounts = append(o.ChartedRowCounts, r.rowCount)
		}
	}
}

// GetDaysToExhaustion returns the duration of the successful loads at one per LoadInterval.
func (o Observation) GetDaysToExhaustion() float64 {
	return units.ComputeDays(o.SuccessfulLoadCount, o.LoadInterval)
}

// GetIntervalDays returns LoadInterval in days.
func (o Observation) GetIntervalDays() float64 { return units.ComputeDays(1, o.LoadInterval) }

// CountExecutedLoads returns the number of successful loads that were not skipped.
func (o Observation) CountExecutedLoads() uint64 { return o.SuccessfulLoadCount - o.SkippedLoadCount }

// GetFailedLoadNumber returns the number of the load that failed.
func (o Observation) GetFailedLoadNumber() uint64 { return o.SuccessfulLoadCount + 1 }

// CountUnusedIDsPerLoad returns the number of IDs that each load reserves but assigns to no row.
func (o Observation) CountUnusedIDsPerLoad() uint64 {
	return max(o.IDsPerLoad, o.RowCount) - o.RowCount
}

// GetEstimateError returns the fraction by which the measured duration is below the article's estimate.
func (o Observation) GetEstimateError() float64 { return 1 - o.GetDaysToExhaustion()/articleDays }

// UsesArticleParams reports whether the parameters are the article's.
func (o Observation) UsesArticleParams() bool {
	return o.KeyType == fixtures.Int && o.RowCount == articleRowCount && o.LoadInterval == articleInterval
}

// IsNearEstimate reports whether the key was exhausted within 10% of the article's estimate.
func (o Observation) IsNearEstimate() bool {
	return o.EndState == EndExhausted && math.Abs(o.GetEstimateError()) <= 0.1
}

// CoversClaimM1 reports whether the run repeated bulk loads into an INT key until an end state.
func (o Observation) CoversClaimM1() bool {
	return o.KeyType == fixtures.Int && o.RowCount > 1 && o.SuccessfulLoadCount > 0 && o.EndState != EndIncomplete
}

func (o Observation) requiresControl() bool {
	return o.EndState == EndExhausted && o.SuccessfulLoadCount > 0 && o.KeyType.Bits < fixtures.BigInt.Bits
}

func (o Observation) isControlPassed() bool {
	// With one row per load, the rejected ID can be the maximum itself.
	return !o.Control.ErrorCode.IsError() && o.Control.RowCount == o.RowCount && o.Control.MaxID >= o.KeyType.GetMaxValue()
}

func (o Observation) isCounterResetByReplace() bool {
	return o.Replace.RowCount == o.RowCount && o.Replace.Counters[1] == o.Replace.Counters[0]
}

func (s FastForwardCheck) isConsistent() bool {
	return s.HasSameFinalState && s.FullRunLoadCount == s.FastForwardLoadCount
}

// Validate implements lab.Validator.
func (o Observation) Validate() error {
	switch pointCount := len(o.ChartedLoads); {
	case pointCount == 0 || o.ChartedLoads[pointCount-1] != o.SuccessfulLoadCount:
		return fmt.Errorf("charted_loads is %v, expected it to end with loads_survived (%d)", o.ChartedLoads, o.SuccessfulLoadCount)
	case len(o.ChartedCounters) != pointCount:
		return fmt.Errorf("charted_counters has %d values, expected %d", len(o.ChartedCounters), pointCount)
	case len(o.ChartedRowCounts) != pointCount:
		return fmt.Errorf("charted_rows has %d values, expected %d", len(o.ChartedRowCounts), pointCount)
	case o.SkippedLoadCount > o.SuccessfulLoadCount:
		return fmt.Errorf("loads_skipped (%d) exceeds loads_survived (%d)", o.SkippedLoadCount, o.SuccessfulLoadCount)
	case (o.EndState == EndExhausted) != o.ErrorCode.IsError():
		return fmt.Errorf("ending (%s) contradicts failure_code (%s)", o.EndState, o.ErrorCode)
	case (o.Control != nil) != o.requiresControl():
		return fmt.Errorf("presence of the control facts is %t, expected %t", o.Control != nil, o.requiresControl())
	case (o.Replace != nil) != (o.SuccessfulLoadCount > 0):
		return fmt.Errorf("presence of the replace facts is %t, but loads_survived is %d", o.Replace != nil, o.SuccessfulLoadCount)
	}
	return nil
}

// EvaluateClaims implements lab.Observation.
func (o Observation) EvaluateClaims() lab.ClaimResults {
	const incompleteReason = "The run stopped before the limit."
	exhaustionResult := lab.Holds(o.EndState == EndExhausted, "With a key of type %s, %s succeeded. The error of the last one tried: %s.",
		o.KeyType.FormatSQL(), units.FormatQuantity(o.SuccessfulLoadCount, "load"), o.ErrorCode).
		MarkInconclusiveIf(o.KeyType != fixtures.Int, "These are other parameters: the claim is about INT.").
		MarkInconclusiveIf(o.RowCount == 1, "These are other parameters: one row is no bulk load.").
		MarkInconclusiveIf(o.SuccessfulLoadCount == 0, "The first load did not fit, which says nothing of repeated ones.").
		MarkInconclusiveIf(o.EndState == EndIncomplete, incompleteReason)
	if o.Control != nil {
		exhaustionResult = exhaustionResult.WithControl("the load that failed, with a BIGINT key", lab.PassIf(o.isControlPassed()))
	}

	replaceResult := lab.NewClaimResult(record.Inconclusive, "No load fits this key.")
	if o.Replace != nil {
		replaceResult = lab.Holds(o.isCounterResetByReplace(), "The counter read %s after one load, and %s after the next.",
			units.FormatCount(o.Replace.Counters[0]), units.FormatCount(o.Replace.Counters[1]))
	}

	return lab.ClaimResults{
		"M1": exhaustionResult,
		"M2": lab.Holds(o.IsNearEstimate(), "The loads that succeeded come to %s.", units.FormatDays(o.GetDaysToExhaustion())).
			MarkInconclusiveIf(!o.UsesArticleParams(), "These are not the article's parameters.").
			MarkInconclusiveIf(o.EndState == EndIncomplete, incompleteReason),
		"replace-restarts": replaceResult,
		"shortcut": lab.Holds(o.FastForwardCheck.isConsistent(), "A SMALLINT key survived %d loads; with %d of them skipped, %d.",
			o.FastForwardCheck.FullRunLoadCount, o.FastForwardCheck.SkippedLoadCount, o.FastForwardCheck.FastForwardLoadCount).
			MarkInconclusiveIf(o.FastForwardCheck.SkippedLoadCount == 0, "No load was skipped."),
	}
}

// maxSystemLifetimeDays is the duration beyond which exhaustion is irrelevant in practice.
const maxSystemLifetimeDays = 100 * units.DaysInYear

// GetM1Verdict returns the verdict of claim M1, for the page template.
func (o Observation) GetM1Verdict() string { return string(o.EvaluateClaims()["M1"].Verdict) }

// GetM2Verdict returns the verdict of claim M2, for the page template.
func (o Observation) GetM2Verdict() string { return string(o.EvaluateClaims()["M2"].Verdict) }

// GetOutcome implements lab.Observation.
func (o Observation) GetOutcome() lab.Outcome {
	switch {
	case !o.FastForwardCheck.isConsistent(), o.FastForwardCheck.SkippedLoadCount == 0, o.Control != nil && !o.isControlPassed():
		return lab.OutcomeUnexpected
	case o.SuccessfulLoadCount == 0 && o.RowCount > o.KeyType.GetMaxValue():
		return "too-many-rows"
	case o.SuccessfulLoadCount == 0, o.EndState == EndCounterReset, !o.isCounterResetByReplace(), !o.Reader.SeesLastSuccessfulLoad:
		return lab.OutcomeUnexpected
	case o.EndState == EndSaturated:
		return "stuck"
	case o.EndState == EndIncomplete && !o.FastForward && o.SuccessfulLoadCount == boundaryLoadCount:
		return "limit-unreachable"
	case o.EndState == EndIncomplete, o.UsesArticleParams() && !o.IsNearEstimate():
		return lab.OutcomeUnexpected
	case o.GetDaysToExhaustion() >= maxSystemLifetimeDays:
		return "exceeds-lifetime"
	}
	return "exhausted"
}
