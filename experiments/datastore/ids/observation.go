package ids

import (
	"fmt"
	"slices"

	"idlab/experiments/datastore/fixtures"
	"idlab/harness/idspace"
	"idlab/harness/lab"
	"idlab/harness/record"
	"idlab/harness/units"
)

// Observation is the data of one run.
type Observation struct {
	IDCount int `param:"ids"`

	Put struct {
		Policy            fixtures.Policy `fact:"policy"`
		IDs               []int64         `fact:"ids"`
		SecondDatabaseIDs []int64         `fact:"ids_of_second_database"`
		// These count the IDs that equal the first database's ID at the same index.
		MatchCountAfterReset   int `fact:"same_after_reset"`
		MatchCountWithoutReset int `fact:"same_when_used"`
	} `fact:"put"`

	Allocate struct {
		Policy            fixtures.Policy `fact:"policy"`
		FormulaMatchCount int             `fact:"match_formula"`
		// ShiftedMatchCount is the control: the matches with the formula's counter incremented by one.
		ShiftedMatchCount int `fact:"match_shifted_formula"`
	} `fact:"allocate"`

	MaxID      int64 `fact:"largest_id"`
	ExplicitID int64 `fact:"hand_picked_id"`

	SharesCounter struct {
		Kind      bool `fact:"kind"`
		Namespace bool `fact:"namespace"`
		Parent    bool `fact:"parent"`
		Project   bool `fact:"project"`
	} `fact:"shares_counter"`
}

// Validate implements lab.Validator.
func (o Observation) Validate() error {
	switch put := o.Put; {
	case len(put.IDs) != sampleSize:
		return fmt.Errorf("put.ids has %d IDs, expected %d", len(put.IDs), sampleSize)
	case len(put.SecondDatabaseIDs) != sampleSize:
		return fmt.Errorf("put.ids_of_second_database has %d IDs, expected %d", len(put.SecondDatabaseIDs), sampleSize)
	case put.Policy != fixtures.DetectPolicy(put.IDs):
		return fmt.Errorf("put.policy is %s, but put.ids are %s", put.Policy, fixtures.DetectPolicy(put.IDs))
	}
	return nil
}

// CountMatchesAfterRestart returns the number of indexes at which two new databases allocated the same ID.
func (o Observation) CountMatchesAfterRestart() int {
	return countMatches(o.Put.IDs, o.Put.SecondDatabaseIDs)
}

// CountFilledBuckets divides the scattered range into 16 equal buckets, and returns how many contain an ID.
func (o Observation) CountFilledBuckets() int {
	buckets := map[int64]bool{}
	for _, id := range o.Put.IDs {
		buckets[(id-idspace.ScatteredBase)>>47] = true
	}
	return len(buckets)
}

func isExactAsFloat(id int64) bool {
	return id < idspace.MaxExactFloatInteger && int64(float64(id)) == id
}

// EvaluateClaims implements lab.Observation.
func (o Observation) EvaluateClaims() lab.ClaimResults {
	return lab.ClaimResults{
		"D1": o.evaluateD1(),
		"same-sequence": lab.Holds(o.CountMatchesAfterRestart() == sampleSize && o.Put.MatchCountAfterReset == sampleSize,
			"%d of %d IDs were the same in a new process, and %d after a reset.", o.CountMatchesAfterRestart(), sampleSize, o.Put.MatchCountAfterReset).
			WithControl("a database that has been used gives other IDs", lab.PassIf(o.Put.MatchCountWithoutReset == 0)),
		"formula": lab.Holds(o.Allocate.FormulaMatchCount == o.IDCount,
			"%s of %s matched.", units.FormatCount(o.Allocate.FormulaMatchCount), units.FormatQuantity(o.IDCount, "ID")).
			WithControl("the formula with its counter one too high matches none", lab.PassIf(o.Allocate.ShiftedMatchCount == 0)),
		"float-safe": lab.Holds(isExactAsFloat(o.MaxID), "The largest was %d.", o.MaxID).
			WithControl("2^53+1, picked by hand and read back, does not survive", lab.PassIf(!isExactAsFloat(o.ExplicitID))),
	}
}

// evaluateD1 evaluates the half of claim D1 that applies to this server's policy.
func (o Observation) evaluateD1() lab.ClaimResult {
	switch o.Put.Policy {
	case fixtures.PolicyScattered:
		return lab.Holds(o.CountFilledBuckets() == 16,
			"%d IDs fell into %d of the 16 equal parts of their range.", sampleSize, o.CountFilledBuckets())
	case fixtures.PolicySequential:
		return lab.NewClaimResult(record.Inconclusive, "This server counts 1, 2, 3, which is neither of the article's policies.")
	}
	maxID := slices.Max(o.Put.IDs)
	return lab.Holds(maxID < 1<<32, "The IDs were not a plain increment, and the largest was %d.", maxID)
}

// GetOutcome implements lab.Observation.
func (o Observation) GetOutcome() lab.Outcome {
	results := o.EvaluateClaims()
	for _, id := range []string{"same-sequence", "formula", "float-safe"} {
		if results[id].Verdict != record.Confirmed {
			return lab.OutcomeUnexpected
		}
	}
	switch {
	case slices.Equal(o.Put.IDs, predictIDs(1, sampleSize)):
		return "scattered"
	case o.Put.Policy == fixtures.PolicySequential && o.Put.IDs[0] == 1:
		return "sequential"
	}
	return lab.OutcomeUnexpected
}
