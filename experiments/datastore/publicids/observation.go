package publicids

import (
	"cmp"
	"fmt"

	"idlab/harness/i18n"
	"idlab/harness/lab"
	"idlab/harness/record"
)

// Observation is the statistics of the published IDs.
type Observation struct {
	RowCount     int `fact:"rows"`
	ProjectCount int `fact:"projects"`

	// Production and Unlabelled cover scattered IDs. Legacy covers production's other IDs, which are not decoded.
	Production SampleStats `fact:"production"`
	Unlabelled SampleStats `fact:"unlabelled"`
	Legacy     SampleStats `fact:"legacy"`

	// These describe production's scattered IDs. An outlier is a counter that is not at the start of a block.
	Remainders     []uint64 `fact:"production.remainders"`
	SharedCounters []uint64 `fact:"production.shared_counters"`
	// SharedYears are the years in which the IDs of SharedCounters were published. Records older than 0.4.0 lack it.
	SharedYears               *YearRange `fact:"production.shared_years"`
	FirstThreeOffsetsCount    int        `fact:"production.in_first_three"`
	OutlierProjectCount       int        `fact:"production.misfit_projects"`
	OutliersNearThousandCount int        `fact:"production.misfits_near_a_thousand"`

	// Random aggregates all the samples of the control, except that Remainders is from the first sample only.
	Random struct {
		MatchCount         int      `fact:"fitting"`
		MaxMatchCount      int      `fact:"most_fitting"`
		SharedCounterCount int      `fact:"shared"`
		Remainders         []uint64 `fact:"remainders"`
	} `fact:"random"`

	Article struct {
		IDsMatch bool `fact:"ids_fit"`
		// ScatteredID is the scattered ID whose counter is the article's second ID.
		ScatteredID            uint64 `fact:"twin"`
		IsScatteredIDPublished bool   `fact:"twin_published"`
	} `fact:"article"`
}

// YearRange is an inclusive range of years.
type YearRange struct {
	First uint16 `fact:"first"`
	Last  uint16 `fact:"last"`
}

// SampleStats describes a set of IDs. An ID matches if its counter is at the start of a block.
type SampleStats struct {
	IDCount      int `fact:"ids"`
	MatchCount   int `fact:"fitting"`
	ProjectCount int `fact:"projects"`
}

// GetMatchRatio returns the fraction of the IDs that match.
func (s SampleStats) GetMatchRatio() float64 {
	return float64(s.MatchCount) / float64(s.IDCount)
}

// CountOutliers returns the number of IDs that do not match.
func (s SampleStats) CountOutliers() int { return s.IDCount - s.MatchCount }

func (s SampleStats) validateCounts(prefix string) error {
	switch {
	case s.IDCount == 0:
		return fmt.Errorf("%s.ids is 0, expected at least 1", prefix)
	case s.MatchCount > s.IDCount:
		return fmt.Errorf("%[1]s.fitting (%[2]d) exceeds %[1]s.ids (%[3]d)", prefix, s.MatchCount, s.IDCount)
	}
	return nil
}

// GetRandomMatchRatio returns the fraction of the control's IDs that match.
func (o Observation) GetRandomMatchRatio() float64 {
	return float64(o.Random.MatchCount) / float64(controlSampleCount*o.Production.IDCount)
}

// FormatSharedYears returns SharedYears for use in a sentence, or "".
func (o Observation) FormatSharedYears(language i18n.Language) string {
	if o.SharedYears == nil {
		return ""
	}
	if o.SharedYears.First == o.SharedYears.Last {
		return language.Translatef("%d", "%d 年", o.SharedYears.First)
	}
	return language.Translatef("the years %d to %d", "%d 年から %d 年", o.SharedYears.First, o.SharedYears.Last)
}

// GetControlSampleCount returns the number of random samples in the control.
func (Observation) GetControlSampleCount() int { return controlSampleCount }

// GetMaxMatchOffset returns the largest block offset of a matching counter.
func (o Observation) GetMaxMatchOffset() (maxOffset uint64) {
	for _, offset := range o.Remainders {
		if offset <= maxStartOffset {
			maxOffset = max(maxOffset, offset)
		}
	}
	return maxOffset
}

// Validate implements lab.Validator.
func (o Observation) Validate() error {
	switch idCount := o.Production.IDCount; {
	case len(o.Remainders) != idCount:
		return fmt.Errorf("production.remainders has %d values, expected %d", len(o.Remainders), idCount)
	case len(o.Random.Remainders) != idCount:
		return fmt.Errorf("random.remainders has %d values, expected %d", len(o.Random.Remainders), idCount)
	}
	return cmp.Or(o.Production.validateCounts("production"), o.Unlabelled.validateCounts("unlabelled"), o.Legacy.validateCounts("legacy"))
}

// EvaluateClaims implements lab.Observation.
func (o Observation) EvaluateClaims() lab.ClaimResults {
	const control = "no sample of random IDs comes near"
	isMajority, ids := func(n int) bool { return 2*n > o.Production.IDCount }, o.Production
	return lab.ClaimResults{
		"blocks": lab.Holds(isMajority(ids.MatchCount), "%d of %d were 1 to %d above a multiple of 10,000.",
			ids.MatchCount, ids.IDCount, maxStartOffset).
			WithControl(control, lab.PassIf(!isMajority(2*o.Random.MaxMatchCount))),
		"shared": lab.Holds(len(o.SharedCounters) > 0, "The shared counters were %v.", o.SharedCounters).
			WithControl("random IDs are never shared", lab.PassIf(o.Random.SharedCounterCount == 0)),
		"article-ids": lab.Holds(o.Article.IDsMatch, "Each was set against the same blocks."),
	}
}

// GetOutcome implements lab.Observation.
func (o Observation) GetOutcome() lab.Outcome {
	for _, result := range o.EvaluateClaims() {
		if result.Verdict != record.Confirmed {
			return lab.OutcomeUnexpected
		}
	}
	if !o.Article.IsScatteredIDPublished {
		return lab.OutcomeUnexpected
	}
	return "blocks"
}
