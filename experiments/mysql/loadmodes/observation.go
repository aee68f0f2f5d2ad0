package loadmodes

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"idlab/experiments/mysql/fixtures"
	"idlab/harness/lab"
	"idlab/harness/units"
)

// Observation is the data of one run.
type Observation struct {
	RowCount uint64 `param:"rows"`

	TruncateInsert fixtures.LoadBehavior `fact:"truncate_insert"`
	Replace        fixtures.LoadBehavior `fact:"replace"`
	AtomicReplace  fixtures.LoadBehavior `fact:"replace_atomic"`
	RealTruncate   fixtures.LoadBehavior `fact:"real_truncate"`
	Insert         fixtures.LoadBehavior `fact:"insert"`
	InsertDirect   fixtures.LoadBehavior `fact:"insert_direct"`
	Merge          fixtures.LoadBehavior `fact:"merge"`
	MergeDirect    fixtures.LoadBehavior `fact:"merge_direct"`
	// IsRepeatable is true if a second run of truncate_insert behaved identically.
	IsRepeatable bool `fact:"control.same_twice"`

	DeleteRemoval   RowRemoval `fact:"truncate_insert.clearing"`
	TruncateRemoval RowRemoval `fact:"real_truncate.clearing"`

	// TableSwap has further properties of the atomic replace mode.
	TableSwap struct {
		KeepsDeclaredIndex bool               `fact:"keeps_declared_index"`
		OldSnapshotError   fixtures.ErrorCode `fact:"error_in_old_snapshot"`
		ErrorWithoutTable  fixtures.ErrorCode `fact:"error_without_table"`
	} `fact:"replace_atomic"`
}

// RowRemoval describes how a reload removed removalRowCount old rows.
type RowRemoval struct {
	// RowDeleteCount is the increase in Handler_delete, which includes data dictionary rows.
	RowDeleteCount uint64 `fact:"row_deletes"`
	// OldIndexEntryCount is the number of old rows that an earlier snapshot read through the index, or 0 if that query
	// failed.
	OldIndexEntryCount uint64             `fact:"old_index_entries"`
	ErrorCode          fixtures.ErrorCode `fact:"error"`
}

// IsRowByRow reports whether the rows were deleted individually, and their index entries remained.
func (removal RowRemoval) IsRowByRow() bool {
	return removal.RowDeleteCount >= removalRowCount && removal.OldIndexEntryCount == removalRowCount
}

func (removal RowRemoval) isBulk() bool {
	return removal.RowDeleteCount < removalRowCount/10 && removal.OldIndexEntryCount == 0
}

// Validate implements lab.Validator.
func (o Observation) Validate() error {
	const maxStateCount = 5
	for _, mode := range o.listModes() {
		if count := len(mode.ReaderStates); count == 0 || count > maxStateCount {
			return fmt.Errorf("reader_saw of mode %q has %d states, expected 1 to %d", mode.Name.English, count, maxStateCount)
		}
	}
	return nil
}

// EvaluateClaims implements lab.Observation.
func (o Observation) EvaluateClaims() lab.ClaimResults {
	truncateInsert, replace, realTruncate := o.TruncateInsert, o.Replace, o.RealTruncate
	deletedRows := units.FormatQuantity(o.DeleteRemoval.RowDeleteCount, "row")

	swapsTable := !replace.KeepsIndex && replace.IsCounterReset()
	keepsTable := truncateInsert.KeepsIndex && o.DeleteRemoval.RowDeleteCount >= removalRowCount
	neverTruncates := truncateInsert.IsCounterIncreasing() && o.DeleteRemoval.IsRowByRow() &&
		truncateInsert.StateAfterFailure == fixtures.StateOldRows
	// The control must reverse all three indicators; otherwise they do not distinguish DELETE from TRUNCATE.
	isControlPassed := realTruncate.IsCounterReset() && o.TruncateRemoval.isBulk() && realTruncate.StateAfterFailure == fixtures.StateEmpty

	return lab.ClaimResults{
		"M7": lab.Holds(swapsTable && keepsTable, "`replace` %s the table's index. `truncate_insert` %s it, and deleted %s.",
			describeIndexEffect(replace), describeIndexEffect(truncateInsert), deletedRows),
		"M8": lab.Holds(neverTruncates, "The counter read %v. Of %s, %s were deleted one by one, and %s stayed in the index. "+
			"What a failed load left: %s.", truncateInsert.Counters, units.FormatQuantity(removalRowCount, "old row"),
			units.FormatCount(o.DeleteRemoval.RowDeleteCount), units.FormatCount(o.DeleteRemoval.OldIndexEntryCount),
			truncateInsert.StateAfterFailure).
			WithControl("a real TRUNCATE", lab.PassIf(isControlPassed)),
		"M9": lab.Holds(o.ClassifyModes() == "tradeoff", "Advantages of `replace`: %s. Of `truncate_insert`: %s.",
			formatAdvantages(replace, truncateInsert), formatAdvantages(truncateInsert, replace)).
			WithControl("`truncate_insert` against itself", lab.PassIf(o.IsRepeatable)),
	}
}

// criteria are the properties by which claim M9 compares two modes.
var criteria = []struct {
	description string
	isMetBy     func(fixtures.LoadBehavior) bool
}{
	{"resets the counter", fixtures.LoadBehavior.IsCounterReset},
	{"keeps an existing index", func(b fixtures.LoadBehavior) bool { return b.KeepsIndex }},
	{"always shows readers a complete table", func(b fixtures.LoadBehavior) bool {
		return b.HasReaderStates(fixtures.StateOldRows, fixtures.StateNewRows)
	}},
	{"keeps the old rows after a failed load", func(b fixtures.LoadBehavior) bool { return b.StateAfterFailure == fixtures.StateOldRows }},
}

// listAdvantages returns the descriptions of the criteria that mode meets and other does not.
func listAdvantages(mode, other fixtures.LoadBehavior) (advantages []string) {
	for _, criterion := range criteria {
		if criterion.isMetBy(mode) && !criterion.isMetBy(other) {
			advantages = append(advantages, criterion.description)
		}
	}
	return advantages
}

func formatAdvantages(mode, other fixtures.LoadBehavior) string {
	return cmp.Or(strings.Join(listAdvantages(mode, other), ", "), "none")
}

// ClassifyModes compares replace with truncate_insert. It returns "tradeoff" if each has an advantage, "dominated" if
// only one has, and "equivalent" if neither has.
func (o Observation) ClassifyModes() string {
	hasReplaceAdvantage := listAdvantages(o.Replace, o.TruncateInsert) != nil
	hasTruncateInsertAdvantage := listAdvantages(o.TruncateInsert, o.Replace) != nil
	switch {
	case hasReplaceAdvantage && hasTruncateInsertAdvantage:
		return "tradeoff"
	case hasReplaceAdvantage || hasTruncateInsertAdvantage:
		return "dominated"
	}
	return "equivalent"
}

func describeIndexEffect(b fixtures.LoadBehavior) string {
	if b.KeepsIndex {
		return "kept"
	}
	return "lost"
}

// GetM7Verdict returns the verdict of claim M7, for the page template.
func (o Observation) GetM7Verdict() string { return string(o.EvaluateClaims()["M7"].Verdict) }

// GetM8Verdict returns the verdict of claim M8, for the page template.
func (o Observation) GetM8Verdict() string { return string(o.EvaluateClaims()["M8"].Verdict) }

// GetM9Verdict returns the verdict of claim M9, for the page template.
func (o Observation) GetM9Verdict() string { return string(o.EvaluateClaims()["M9"].Verdict) }

// GetOutcome implements lab.Observation. It ignores the modes that do not reload, which the page only tabulates.
func (o Observation) GetOutcome() lab.Outcome {
	const oldRows, newRows = fixtures.StateOldRows, fixtures.StateNewRows
	truncateInsert, replace, atomicReplace, realTruncate := o.TruncateInsert, o.Replace, o.AtomicReplace, o.RealTruncate
	expectations := []bool{
		truncateInsert.IsCounterIncreasing(), truncateInsert.KeepsIndex,
		truncateInsert.HasReaderStates(oldRows, newRows), truncateInsert.StateAfterFailure == oldRows,
		replace.IsCounterReset(), !replace.KeepsIndex,
		replace.HasReaderStates(oldRows, fixtures.StateMissing, newRows), replace.StateAfterFailure == oldRows,
		atomicReplace.IsCounterReset(), !atomicReplace.KeepsIndex,
		atomicReplace.HasReaderStates(oldRows, newRows), atomicReplace.StateAfterFailure == oldRows,
		realTruncate.IsCounterReset(),
		realTruncate.HasReaderStates(oldRows, fixtures.StateEmpty, newRows), realTruncate.StateAfterFailure == fixtures.StateEmpty,
		o.DeleteRemoval.IsRowByRow(), o.TruncateRemoval.isBulk(), o.IsRepeatable,
		o.TableSwap.KeepsDeclaredIndex, o.TableSwap.ErrorWithoutTable.IsError(),
	}
	if slices.Contains(expectations, false) {
		return lab.OutcomeUnexpected
	}
	return "expected-tradeoffs"
}
