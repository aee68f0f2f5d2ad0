package largeids

import (
	"fmt"
	"slices"
	"strconv"

	"idlab/harness/embulk"
	"idlab/harness/embulk/conformance"
	"idlab/harness/lab"
)

// Observation is the data of one run. The maps are keyed by the job names of conformance.ListLargeIDJobs.
type Observation struct {
	// PlainInsertID is the control: the ID stored by a plain INSERT of the large ID.
	PlainInsertID uint64 `fact:"control.id"`

	Statuses      map[string]JobStatus `fact:"*.ending"`
	WarningCounts map[string]int       `fact:"*.warnings"`
	// StoredIDs has the ID of each stored copy of the test row, with 0 for NULL.
	StoredIDs map[string][]uint64 `fact:"*.ids"`
}

// JobStatus is "ok", or the server error number with which the job failed.
type JobStatus string

const statusOK JobStatus = "ok"

// IsValid implements record.Enum.
func (j JobStatus) IsValid() bool {
	_, err := strconv.ParseUint(string(j), 10, 16)
	return j == statusOK || err == nil
}

// JobResult is the result of one job for the test row.
type JobResult struct {
	InputID      uint64
	Status       JobStatus
	WarningCount int
	StoredIDs    []uint64
}

// GetJobResult returns the result of the named job.
func (o Observation) GetJobResult(name string) JobResult {
	result := JobResult{Status: o.Statuses[name], WarningCount: o.WarningCounts[name], StoredIDs: o.StoredIDs[name]}
	for _, job := range conformance.ListLargeIDJobs() {
		if job.Name == name {
			result.InputID = job.LargeID
		}
	}
	return result
}

// GetFirstID returns the first stored ID, or 0 if no row was stored.
func (r JobResult) GetFirstID() uint64 {
	if len(r.StoredIDs) == 0 {
		return 0
	}
	return r.StoredIDs[0]
}

func (r JobResult) isCleanSuccess() bool { return r.Status == statusOK && r.WarningCount == 0 }
func (r JobResult) isIDPreserved() bool {
	return r.isCleanSuccess() && slices.Equal(r.StoredIDs, []uint64{r.InputID})
}

func (r JobResult) isRenumbered() bool {
	return r.isCleanSuccess() && len(r.StoredIDs) == 1 && r.GetFirstID() != r.InputID && r.GetFirstID() != 0
}

func (r JobResult) hasFailedWith(errorCode JobStatus) bool {
	return r.Status == errorCode && len(r.StoredIDs) == 0
}

// CountRenumberingModes returns the number of modes that stored a different ID with no error or warning.
func (o Observation) CountRenumberingModes() (count int) {
	for _, mode := range embulk.Modes {
		if o.GetJobResult(string(mode)).isRenumbered() {
			count++
		}
	}
	return count
}

// Validate implements lab.Validator.
func (o Observation) Validate() error {
	for _, job := range conformance.ListLargeIDJobs() {
		_, hasWarnings := o.WarningCounts[job.Name]
		_, hasIDs := o.StoredIDs[job.Name]
		switch {
		case o.Statuses[job.Name] == "":
			return fmt.Errorf("%s.ending is missing", job.Name)
		case !hasWarnings:
			return fmt.Errorf("%s.warnings is missing", job.Name)
		case !hasIDs:
			return fmt.Errorf("%s.ids is missing", job.Name)
		}
	}
	return nil
}

// EvaluateClaims implements lab.Observation.
func (o Observation) EvaluateClaims() lab.ClaimResults {
	isAlwaysRenumbered := o.CountRenumberingModes() == len(embulk.Modes) && o.GetJobResult("one_more").isRenumbered()
	merged, asLong, bigint := o.GetJobResult("merged_thrice"), o.GetJobResult("as_long"), o.GetJobResult("bigint")
	return lab.ClaimResults{
		"renumbered": lab.Holds(isAlwaysRenumbered, "%d of %d modes renumbered the row.", o.CountRenumberingModes(), len(embulk.Modes)).
			WithControl("an ID of 2^31-1, and a plain INSERT of the large one",
				lab.PassIf(o.GetJobResult("largest_int").isIDPreserved() && o.PlainInsertID == conformance.DefaultLargeID)),
		"duplicated": lab.Holds(merged.isCleanSuccess() && len(merged.StoredIDs) == 3, "Three merges left the IDs %v.", merged.StoredIDs).
			WithControl("the same merges with value_type: long", lab.PassIf(o.GetJobResult("merged_thrice_as_long").isIDPreserved())),
		"remedy": lab.Holds(asLong.isIDPreserved() && bigint.isIDPreserved(), "They left the IDs %v and %v.", asLong.StoredIDs, bigint.StoredIDs).
			WithControl("the same job with neither", lab.PassIf(!o.GetJobResult("insert").isIDPreserved())),
	}
}

// GetOutcome implements lab.Observation.
func (o Observation) GetOutcome() lab.Outcome {
	reference := o.GetJobResult("reference")
	expectations := []bool{
		o.PlainInsertID == conformance.DefaultLargeID,
		o.CountRenumberingModes() == len(embulk.Modes),
		o.GetJobResult("largest_int").isIDPreserved(),
		o.GetJobResult("one_more").isRenumbered(),
		o.GetJobResult("signed").isRenumbered(),
		o.GetJobResult("staged_as_bigint").isRenumbered(),
		reference.isCleanSuccess() && slices.Equal(reference.StoredIDs, []uint64{0}),
		o.GetJobResult("not_null").hasFailedWith("1048"),
		o.GetJobResult("merged_thrice").isCleanSuccess() && len(o.GetJobResult("merged_thrice").StoredIDs) == 3,
		o.GetJobResult("as_long").isIDPreserved(),
		o.GetJobResult("merged_thrice_as_long").isIDPreserved(),
		o.GetJobResult("signed_as_long").hasFailedWith("1264"),
		o.GetJobResult("bigint").isIDPreserved(),
		o.GetJobResult("without_ids").isIDPreserved(),
	}
	if slices.Contains(expectations, false) {
		return lab.OutcomeUnexpected
	}
	return "renumbered"
}
