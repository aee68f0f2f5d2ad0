package remedies

import (
	"fmt"
	"slices"

	"idlab/experiments/mysql/fixtures"
	"idlab/harness/idspace"
	"idlab/harness/lab"
)

// Observation is the data of one run. Each load count is the number of successful loads, up to maxLoadCount.
type Observation struct {
	RowCount uint64 `param:"rows"`

	// LockMode is the server's initial lock mode. It applies to every field whose name has no lock mode.
	LockMode             idspace.LockMode `fact:"own_lock_mode"`
	BaselineLoadCount    uint64           `fact:"unchanged.loads_survived"`
	BigIntLoadCount      uint64           `fact:"bigint.loads_survived"`
	NoSurrogateLoadCount uint64           `fact:"no_surrogate.loads_survived"`
	UnsignedLoadCount    uint64           `fact:"unsigned.loads_survived"`

	Replace      CounterResetResult `fact:"replace"`
	RealTruncate CounterResetResult `fact:"real_truncate"`
	Widening     struct {
		InPlaceErrorCode  fixtures.ErrorCode `fact:"error_in_place"`
		LockNoneErrorCode fixtures.ErrorCode `fact:"error_without_lock"`
		CopiedRowCount    uint64             `fact:"rows_copied"`
		LoadCount         uint64             `fact:"loads_survived"`
	} `fact:"widening"`

	// TableBytes has the sizes of tables with a unique index on n.
	TableBytes struct {
		Int         float64 `sample:"int"`
		BigInt      float64 `sample:"bigint"`
		NoSurrogate float64 `sample:"no_surrogate"`
	} `sample:"bytes"`

	// These require the named lock mode. The last two also require the privilege to monitor lock waits.
	LockMode0LoadCount *uint64           `fact:"lock_mode_0.loads_survived"`
	LockMode0Insert    *ConcurrentInsert `fact:"lock_mode_0"`
	LockMode2Insert    *ConcurrentInsert `fact:"lock_mode_2"`
}

// CounterResetResult is the result of a remedy that resets the counter at every load.
type CounterResetResult struct {
	LoadCount uint64 `fact:"loads_survived"`
	fixtures.LoadBehavior
}

// ConcurrentInsert is the result of an INSERT with a one-second lock timeout during a bulk insert.
type ConcurrentInsert struct {
	ErrorCode fixtures.ErrorCode `fact:"other_insert"`
	IsStored  bool               `fact:"other_row_stored"`
}

// GetMaxLoadCount returns the number of loads attempted for each remedy.
func (Observation) GetMaxLoadCount() uint64 { return maxLoadCount }

// GetRowsPerLoad returns the row count of each load.
func (Observation) GetRowsPerLoad() uint64 { return rowsPerLoad }

// GetLockMode0LoadCount dereferences LockMode0LoadCount, which must not be nil.
func (o Observation) GetLockMode0LoadCount() uint64 { return *o.LockMode0LoadCount }

// Validate implements lab.Validator.
func (o Observation) Validate() error {
	loadCount := max(o.BaselineLoadCount, o.BigIntLoadCount, o.NoSurrogateLoadCount, o.UnsignedLoadCount,
		o.Replace.LoadCount, o.RealTruncate.LoadCount, o.Widening.LoadCount)
	if o.LockMode0LoadCount != nil {
		loadCount = max(loadCount, *o.LockMode0LoadCount)
	}
	switch sizes := o.TableBytes; {
	case loadCount > maxLoadCount:
		return fmt.Errorf("a loads_survived fact is %d, expected at most %d", loadCount, maxLoadCount)
	case o.LockMode > 2:
		return fmt.Errorf("own_lock_mode is %d, expected 0, 1 or 2", o.LockMode)
	case min(sizes.Int, sizes.BigInt, sizes.NoSurrogate) == 0:
		return fmt.Errorf("the bytes samples are %v, expected positive sizes", sizes)
	}
	return nil
}

// EvaluateClaims implements lab.Observation.
func (o Observation) EvaluateClaims() lab.ClaimResults {
	const control, reason = "no remedy", "%d of %d loads succeeded, against %d with no remedy."
	evaluateRemedy := func(loadCount uint64) lab.ClaimResult {
		return lab.Holds(loadCount == maxLoadCount, reason, loadCount, maxLoadCount, o.BaselineLoadCount).
			WithControl(control, lab.PassIf(o.BaselineLoadCount < maxLoadCount))
	}
	results := lab.ClaimResults{"M10": evaluateRemedy(o.NoSurrogateLoadCount), "widening": evaluateRemedy(o.Widening.LoadCount), "lock-mode-0": lab.NotTested}
	if o.LockMode0LoadCount != nil {
		results["lock-mode-0"] = evaluateRemedy(*o.LockMode0LoadCount)
	}
	return results
}

// GetM10Verdict returns the verdict of claim M10, for the page template.
func (o Observation) GetM10Verdict() string { return string(o.EvaluateClaims()["M10"].Verdict) }

// GetOutcome implements lab.Observation.
func (o Observation) GetOutcome() lab.Outcome {
	const oldRows, newRows = fixtures.StateOldRows, fixtures.StateNewRows
	// An UNSIGNED key allows twice the loads or one more. In lock mode 0 that exceeds maxLoadCount.
	isDoubled := o.UnsignedLoadCount >= min(2*o.BaselineLoadCount, maxLoadCount) && o.UnsignedLoadCount <= 2*o.BaselineLoadCount+1
	expectations := []bool{
		o.BaselineLoadCount < maxLoadCount, isDoubled,
		min(o.BigIntLoadCount, o.NoSurrogateLoadCount, o.Replace.LoadCount, o.RealTruncate.LoadCount, o.Widening.LoadCount) == maxLoadCount,
		o.Replace.HasReaderStates(oldRows, fixtures.StateMissing, newRows), !o.Replace.KeepsIndex,
		o.RealTruncate.HasReaderStates(oldRows, fixtures.StateEmpty, newRows), o.RealTruncate.StateAfterFailure == fixtures.StateEmpty,
		o.Widening.InPlaceErrorCode.IsError(), o.Widening.LockNoneErrorCode.IsError(), o.Widening.CopiedRowCount == rowsPerLoad,
		o.LockMode0LoadCount == nil || (*o.LockMode0LoadCount >= o.BaselineLoadCount && *o.LockMode0LoadCount < maxLoadCount),
		o.LockMode0Insert == nil || !o.LockMode0Insert.IsStored,
		o.LockMode2Insert == nil || o.LockMode2Insert.IsStored,
	}
	if slices.Contains(expectations, false) {
		return lab.OutcomeUnexpected
	}
	return "exhaustion-prevented"
}
