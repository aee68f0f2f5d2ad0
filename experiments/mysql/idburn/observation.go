package idburn

import (
	"errors"
	"fmt"
	"slices"

	"idlab/harness/idspace"
	"idlab/harness/lab"
	"idlab/harness/units"
)

// Observation is the data of one run.
type Observation struct {
	RowCount uint64          `param:"rows"`
	KeyType  idspace.IntType `param:"type"`

	// LockMode is the server's initial lock mode. It applies to every field whose name has no lock mode.
	LockMode idspace.LockMode `fact:"own_lock_mode"`
	// LocalInfileEnabled is false on a server that rejects LOAD DATA LOCAL.
	LocalInfileEnabled bool `fact:"local_infile"`

	LockMode0Usage *IDUsage `fact:"lock_mode_0"`
	LockMode1Usage *IDUsage `fact:"lock_mode_1"`
	LockMode2Usage *IDUsage `fact:"lock_mode_2"`
	// UpdateIDCount is the control: the number of IDs that RowCount plain UPDATEs consumed.
	UpdateIDCount uint64 `fact:"control.update"`

	Bulk struct {
		RowCounts []uint64 `fact:"rows"`
		IDCounts  []uint64 `fact:"ids"`
	} `fact:"bulk"`
	FailedInserts FailedInsertResult `fact:"failed_inserts"`

	// These require a restart, as does the usage in the other two lock modes.
	IDAfterRestart         *uint64             `fact:"id_after_restart"`
	LockMode0FailedInserts *FailedInsertResult `fact:"control.failed_inserts"`
}

// IDUsage is the number of IDs that each kind of statement consumed in one lock mode.
type IDUsage struct {
	Values      uint64  `fact:"values"`
	Select      uint64  `fact:"select"`
	LoadData    *uint64 `fact:"load_data"`
	Rollback    uint64  `fact:"rollback"`
	Upsert      uint64  `fact:"upsert"`
	Ignore      uint64  `fact:"ignore"`
	Merge       uint64  `fact:"merge"`
	MergeDirect uint64  `fact:"merge_direct"`
}

// FailedInsertResult is the effect of repeated failing INSERTs on a table with one row.
type FailedInsertResult struct {
	StatementCount   uint64 `fact:"statements"`
	RowsPerStatement uint64 `fact:"rows_each"`
	Counter          uint64 `fact:"counter"`
	StoredRowCount   uint64 `fact:"rows_stored"`
	// IsExhausted is true if a valid INSERT then failed because the key was exhausted.
	IsExhausted bool `fact:"exhausted"`
}

// CountUsedIDs returns the number of IDs that the failed inserts consumed. The stored row has ID 1.
func (result FailedInsertResult) CountUsedIDs() uint64 { return max(result.Counter, 2) - 2 }

// isLimitUnreachable reports whether maxFailedInserts statements at the measured rate cannot exhaust keyType.
func (result FailedInsertResult) isLimitUnreachable(keyType idspace.IntType) bool {
	return result.StatementCount >= minFailedInserts && result.CountUsedIDs()/result.StatementCount <= keyType.GetMaxValue()/maxFailedInserts
}

// StoppedBeforeLimit reports whether the failed inserts advanced the counter, but the run stopped before the limit.
func (o Observation) StoppedBeforeLimit() bool {
	return !o.FailedInserts.IsExhausted && o.FailedInserts.CountUsedIDs() >= o.FailedInserts.StatementCount
}

func (o Observation) getUsageByLockMode() []*IDUsage {
	return []*IDUsage{o.LockMode0Usage, o.LockMode1Usage, o.LockMode2Usage}
}

func (o *Observation) setUsage(mode idspace.LockMode, usage IDUsage) {
	switch mode {
	case 0:
		o.LockMode0Usage = &usage
	case 1:
		o.LockMode1Usage = &usage
	default:
		o.LockMode2Usage = &usage
	}
}

// LockModeUsage is one column of the page's table.
type LockModeUsage struct {
	LockMode int
	IDUsage
}

// ListUsageByLockMode returns the usage in each tested lock mode, in ascending order of mode.
func (o Observation) ListUsageByLockMode() (columns []LockModeUsage) {
	for mode, usage := range o.getUsageByLockMode() {
		if usage != nil {
			columns = append(columns, LockModeUsage{mode, *usage})
		}
	}
	return columns
}

// ListTestedLockModes returns the tested lock modes in ascending order.
func (o Observation) ListTestedLockModes() (modes []int) {
	for _, column := range o.ListUsageByLockMode() {
		modes = append(modes, column.LockMode)
	}
	return modes
}

// GetLoadDataIDCount returns the number of IDs that LOAD DATA consumed. It requires LocalInfileEnabled.
func (u IDUsage) GetLoadDataIDCount() uint64 { return *u.LoadData }

// GetBulkIDCount returns the number of IDs that INSERT … SELECT consumed. rowCount must be in bulkSizes.
func (o Observation) GetBulkIDCount(rowCount uint64) uint64 {
	return o.Bulk.IDCounts[slices.Index(o.Bulk.RowCounts, rowCount)]
}

// GetInitialUsage returns the usage in the server's initial lock mode.
func (o Observation) GetInitialUsage() IDUsage { return *o.getUsageByLockMode()[o.LockMode] }

// prediction pairs a measured ID count with the count that package idspace predicts.
type prediction struct{ measured, expected uint64 }

func (o Observation) listPredictions() (predictions []prediction) {
	for mode, usage := range o.getUsageByLockMode() {
		if usage == nil {
			continue
		}
		bulkIDs := idspace.CountBulkIDs(o.RowCount, idspace.LockMode(mode))
		// Lock modes 1 and 2 allocate an ID before the duplicate check. Lock mode 0 does not.
		duplicateIDs := o.RowCount
		if mode == 0 {
			duplicateIDs = 0
		}
		predictions = append(predictions,
			prediction{usage.Values, o.RowCount}, prediction{usage.Rollback, o.RowCount}, prediction{usage.Select, bulkIDs},
			prediction{usage.Upsert, duplicateIDs}, prediction{usage.Ignore, duplicateIDs}, prediction{usage.MergeDirect, duplicateIDs},
			prediction{usage.Merge, 1}) // in a bulk upsert, the next row reuses the ID of an updated row
		if usage.LoadData != nil {
			predictions = append(predictions, prediction{*usage.LoadData, bulkIDs})
		}
	}
	for i, rowCount := range o.Bulk.RowCounts {
		predictions = append(predictions, prediction{o.Bulk.IDCounts[i], idspace.CountBulkIDs(rowCount, o.LockMode)})
	}
	return predictions
}

func (o Observation) countWrongPredictions() int {
	return len(slices.DeleteFunc(o.listPredictions(), func(p prediction) bool { return p.measured == p.expected }))
}

// Validate implements lab.Validator.
func (o Observation) Validate() error {
	wasRestarted := o.IDAfterRestart != nil
	switch {
	case o.LockMode > 2:
		return fmt.Errorf("own_lock_mode is %d, expected 0, 1 or 2", o.LockMode)
	case !slices.Equal(o.Bulk.RowCounts, bulkSizes):
		return fmt.Errorf("bulk.rows is %v, expected %v", o.Bulk.RowCounts, bulkSizes)
	case len(o.Bulk.IDCounts) != len(bulkSizes):
		return fmt.Errorf("bulk.ids has %d values, expected %d", len(o.Bulk.IDCounts), len(bulkSizes))
	case (o.LockMode0FailedInserts != nil) != wasRestarted:
		return errors.New("expected both or neither of control.failed_inserts and id_after_restart")
	}
	for mode, usage := range o.getUsageByLockMode() {
		switch wasTested := wasRestarted || idspace.LockMode(mode) == o.LockMode; {
		case (usage != nil) != wasTested:
			return fmt.Errorf("presence of the lock_mode_%d facts is %t, expected %t", mode, usage != nil, wasTested)
		case usage != nil && (usage.LoadData != nil) != o.LocalInfileEnabled:
			return fmt.Errorf("presence of lock_mode_%d.load_data contradicts local_infile (%t)", mode, o.LocalInfileEnabled)
		}
	}
	return nil
}

// EvaluateClaims implements lab.Observation.
func (o Observation) EvaluateClaims() lab.ClaimResults {
	usage, failures := o.GetInitialUsage(), o.FailedInserts
	exhaustionResult := lab.Holds(failures.IsExhausted && failures.StoredRowCount == 1, "%s of %s each moved the counter of the %s key to %s.",
		units.FormatQuantity(failures.StatementCount, "failed insert"), units.FormatQuantity(failures.RowsPerStatement, "row"),
		o.KeyType.FormatSQL(), units.FormatCount(failures.Counter)).
		MarkInconclusiveIf(o.StoppedBeforeLimit(), "The run stopped there, as the limit was out of reach.")
	if o.LockMode0FailedInserts != nil {
		exhaustionResult = exhaustionResult.WithControl("lock mode 0", lab.PassIf(o.isControlPassed()))
	}
	restartResult := lab.NotTested
	if o.IDAfterRestart != nil {
		restartResult = lab.Holds(*o.IDAfterRestart > 6, "Row 6 was deleted, and the new row got ID %d.", *o.IDAfterRestart)
	}
	return lab.ClaimResults{
		"predicted": lab.Holds(o.countWrongPredictions() == 0, "%d of %d predictions were wrong.",
			o.countWrongPredictions(), len(o.listPredictions())),
		"upserts-burn": lab.Holds(usage.Upsert > 0 && usage.Ignore > 0, "On one existing row, %s used %s, and as many ignored inserts %s.",
			units.FormatQuantity(o.RowCount, "upsert"), units.FormatQuantity(usage.Upsert, "ID"), units.FormatCount(usage.Ignore)).
			WithControl("plain UPDATEs", lab.PassIf(o.UpdateIDCount == 0)),
		"failures-exhaust": exhaustionResult,
		"restart-keeps":    restartResult,
	}
}

func (o Observation) isControlPassed() bool {
	return !o.LockMode0FailedInserts.IsExhausted && o.LockMode0FailedInserts.CountUsedIDs() == 0
}

// GetOutcome implements lab.Observation.
func (o Observation) GetOutcome() lab.Outcome {
	switch {
	case o.countWrongPredictions() > 0, o.UpdateIDCount > 0, o.FailedInserts.StoredRowCount != 1,
		o.LockMode0FailedInserts != nil && !o.isControlPassed(),
		o.IDAfterRestart != nil && *o.IDAfterRestart != 6 && *o.IDAfterRestart != 7:
		return lab.OutcomeUnexpected
	case o.LockMode == 0 && o.FailedInserts.CountUsedIDs() == 0:
		return "no-ids-consumed"
	case o.LockMode != 0 && (o.FailedInserts.IsExhausted || o.StoppedBeforeLimit()):
		return "ids-consumed"
	}
	return lab.OutcomeUnexpected
}
