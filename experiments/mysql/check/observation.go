package check

import (
	"cmp"
	"fmt"

	"idlab/experiments/mysql/timedloads"
	"idlab/harness/lab"
	"idlab/harness/record"
	"idlab/harness/timing"
)

// Observation is the data of one run.
type Observation struct {
	RowCount   int `param:"rows"`
	RoundCount int `param:"rounds"`

	IsEnforced           bool `fact:"enforced"`
	RejectedWithoutCheck bool `fact:"control.refused"`

	Timings *Timings
}

// Timings are measurements of loads that differ only in their CHECK.
type Timings struct {
	Baseline  timedloads.Measurement `sample:"none"`
	Simple    timedloads.Measurement `sample:"flag"`
	Expensive ExpensiveTimings       `sample:"heavy"`
}

// ExpensiveTimings are measurements of the expensive CHECKs, with a baseline from the same rounds.
type ExpensiveTimings struct {
	Baseline timedloads.Measurement `sample:"none"`
	Repeated timedloads.Measurement `sample:"repeated"`
	Hash     timedloads.Measurement `sample:"costly"`
}

// GetExpensiveRowCount returns the row count of the loads with an expensive CHECK, which is capped to limit the run
// time.
func (o Observation) GetExpensiveRowCount() int { return min(o.RowCount, defaultRowCount) }

// GetRepeatCount returns the number of copies of the article's condition in the repeated CHECK.
func (Observation) GetRepeatCount() int { return repeatCount }

// CompareSimpleCheck compares the article's CHECK with the baseline.
func (o Observation) CompareSimpleCheck() timing.Comparison {
	return o.Timings.Simple.CompareTo(o.Timings.Baseline)
}

// CompareRepeatedCheck compares the repeated CHECK with the baseline.
func (o Observation) CompareRepeatedCheck() timing.Comparison {
	return o.Timings.Expensive.Repeated.CompareTo(o.Timings.Expensive.Baseline)
}

// CompareHashCheck compares the CHECK that hashes each row with the baseline.
func (o Observation) CompareHashCheck() timing.Comparison {
	return o.Timings.Expensive.Hash.CompareTo(o.Timings.Expensive.Baseline)
}

// FormatOverheadPerCondition returns the percentage that each copy of the condition adds to the load time.
func (o Observation) FormatOverheadPerCondition() string {
	return fmt.Sprintf("%.1f%%", 100*(o.CompareRepeatedCheck().GetMedianRatio()-1)/repeatCount)
}

// Saving classifies the evidence that dropping the article's CHECK saves time.
type Saving string

// The values of Saving.
const (
	// SavingMeasured means that the load with the article's CHECK was significantly slower.
	SavingMeasured Saving = "measured"
	// SavingExtrapolated means that only the repeated CHECK showed a cost.
	SavingExtrapolated Saving = "extrapolated"
	// SavingNone means that the server ignores CHECK, or that even the repeated CHECK showed no cost.
	SavingNone       Saving = "none"
	SavingUndetected Saving = "undetected"
)

// ClassifySaving returns the evidence for claim M4. Only the article's own CHECK can confirm the claim. The claim has
// no figure, so a cost that is too small to measure in that CHECK does not refute it.
func (o Observation) ClassifySaving() Saving {
	simple, repeated := o.CompareSimpleCheck(), o.CompareRepeatedCheck()
	switch {
	case !o.IsEnforced && repeated.ClassifyCost() != timing.CostHigher:
		return SavingNone
	case !o.IsEnforced, !o.isControlPassed():
		return SavingUndetected
	case simple.IsSlower(), simple.ClassifyCost() == timing.CostHigher:
		return SavingMeasured
	case repeated.ClassifyCost() == timing.CostHigher:
		return SavingExtrapolated
	case simple.ClassifyCost() == timing.CostNotHigher && repeated.ClassifyCost() == timing.CostNotHigher && !repeated.IsSlower():
		return SavingNone
	}
	return SavingUndetected
}

func (o Observation) isControlPassed() bool {
	return o.CompareHashCheck().ClassifyCost() == timing.CostHigher
}

// IsRepeatedCheckSlower reports whether the server enforces the repeated CHECK, and its cost is timing.CostHigher.
func (o Observation) IsRepeatedCheckSlower() bool {
	return o.IsEnforced && o.CompareRepeatedCheck().ClassifyCost() == timing.CostHigher
}

// IsSavingWithinMargin reports whether the wall-clock intervals show that the article's CHECK adds at most
// timing.CostMargin, and that the control's CHECK adds more.
func (o Observation) IsSavingWithinMargin() bool {
	return o.IsEnforced && o.CompareSimpleCheck().ClassifyWallCost() == timing.CostNotHigher &&
		o.CompareHashCheck().ClassifyWallCost() == timing.CostHigher
}

// Validate implements lab.Validator.
func (o Observation) Validate() error {
	if o.Timings == nil {
		return nil
	}
	expensive := o.Timings.Expensive
	return cmp.Or(
		timedloads.ValidateMeasurements(o.RoundCount, o.Timings.Baseline, o.Timings.Simple),
		timedloads.ValidateMeasurements(timedloads.GetReducedRoundCount(o.RoundCount), expensive.Baseline, expensive.Repeated, expensive.Hash),
	)
}

// EvaluateClaims implements lab.Observation.
func (o Observation) EvaluateClaims() lab.ClaimResults {
	enforced := lab.NewClaimResult(record.Confirmed, "A flag of 2 was refused.")
	if !o.IsEnforced {
		enforced = lab.NewClaimResult(record.Refuted, "A flag of 2 was stored.")
	}
	results := lab.ClaimResults{
		"enforced": enforced.WithControl("the same row is stored when there is no CHECK", lab.PassIf(!o.RejectedWithoutCheck)),
		"M4":       lab.NotTested, "costly-check": lab.NotTested,
	}
	if o.Timings != nil {
		results["M4"] = o.evaluateM4()
		results["costly-check"] = timedloads.EvaluateCostClaim(timing.CostHigher, "Time with it ÷ time without", o.CompareHashCheck()).
			MarkInconclusiveIf(!o.IsEnforced, "This server runs no CHECK.")
	}
	return results
}

func (o Observation) evaluateM4() lab.ClaimResult {
	const reasonFormat = "Time with the CHECK ÷ time without: %s. With %d copies of its test: %s."
	saving := o.ClassifySaving()
	result := lab.Holds(saving == SavingMeasured, reasonFormat, o.CompareSimpleCheck(), repeatCount, o.CompareRepeatedCheck()).
		MarkInconclusiveIf(saving == SavingExtrapolated, "The copies show a cost, but the single CHECK does not.").
		MarkInconclusiveIf(saving == SavingUndetected, "That neither shows a cost nor rules one out.")
	if !o.IsEnforced {
		result.Reason += " This server runs no CHECK."
		return result // the server would also ignore the control's CHECK
	}
	return result.WithControl("a CHECK that hashes each row shows a cost", lab.PassIf(o.isControlPassed()))
}

// GetOutcome implements lab.Observation. The page template handles any timings.
func (o Observation) GetOutcome() lab.Outcome {
	switch {
	case o.Timings == nil, o.RejectedWithoutCheck:
		return lab.OutcomeUnexpected
	case o.IsEnforced:
		return "enforced"
	}
	return "ignored"
}
