package primarykey

import (
	"cmp"
	"errors"

	"idlab/experiments/mysql/timedloads"
	"idlab/harness/lab"
	"idlab/harness/record"
	"idlab/harness/timing"
)

// Observation is the data of one run.
type Observation struct {
	RowCount   int `param:"rows"`
	RoundCount int `param:"rounds"`

	// Indexes is nil without the PROCESS privilege.
	Indexes *IndexNames `fact:"indexes"`

	// Narrow rows are loaded with the server's initial buffer pool.
	Pool   timedloads.BufferPool `fact:"pool"`
	Narrow *KeyTimings           `sample:"narrow"`
	// Wide rows are loaded with a small buffer pool, which requires a restart.
	SmallPool *timedloads.BufferPool `fact:"small_pool"`
	Wide      *KeyTimings            `sample:"wide"`
}

// IndexNames are the names that InnoDB lists for three tables.
type IndexNames struct {
	NoKey         string `fact:"no_key"`
	PrimaryKey    string `fact:"primary_key"`
	UniqueNotNull string `fact:"unique_not_null"`
}

const hiddenIndexName = "GEN_CLUST_INDEX"

// KeyTimings are measurements of loads that differ only in their primary key.
type KeyTimings struct {
	Baseline   timedloads.Measurement `sample:"none"`
	Sequential timedloads.Measurement `sample:"sequential"`
	Random     timedloads.Measurement `sample:"random"`
}

// CompareSequentialKey compares a sequential primary key with no primary key.
func (k KeyTimings) CompareSequentialKey() timing.Comparison {
	return k.Sequential.CompareTo(k.Baseline)
}

// CompareRandomKey compares a random primary key with no primary key.
func (k KeyTimings) CompareRandomKey() timing.Comparison { return k.Random.CompareTo(k.Baseline) }

// FormatRandomTableSize returns the size of the table with a random key.
func (k KeyTimings) FormatRandomTableSize() string {
	return timedloads.FormatBytes(k.Random.TableBytes)
}

// FormatSequentialTableSize returns the size of the table with a sequential key.
func (k KeyTimings) FormatSequentialTableSize() string {
	return timedloads.FormatBytes(k.Sequential.TableBytes)
}

func (k *KeyTimings) validateSamples(roundCount int) error {
	if k == nil {
		return nil
	}
	return timedloads.ValidateMeasurements(roundCount, k.Baseline, k.Sequential, k.Random)
}

// GetWideRowCount returns the row count of the loads in the small pool, which is capped to limit the run time.
func (o Observation) GetWideRowCount() int { return min(o.RowCount, defaultRowCount) }

// GetNarrowTextLength returns the length of the text column in a narrow row.
func (Observation) GetNarrowTextLength() int { return narrowTextLength }

// GetWideTextLength returns the length of the text column in a wide row.
func (Observation) GetWideTextLength() int { return wideTextLength }

// ExceedsSmallPool reports whether the table with a random key was too large for the small pool.
func (o Observation) ExceedsSmallPool() bool {
	return o.Wide != nil && !o.SmallPool.CanHold(o.Wide.Random.TableBytes)
}

// IsRandomKeySlower reports whether the table with a random key exceeded the small pool and was slower to load.
func (o Observation) IsRandomKeySlower() bool {
	return o.ExceedsSmallPool() && o.Wide.CompareRandomKey().ClassifyCost() == timing.CostHigher
}

// IsSavingWithinMargin reports whether claim M6 is confirmed by the wall-clock interval alone.
func (o Observation) IsSavingWithinMargin() bool {
	return o.evaluateM6().Verdict == record.Confirmed && o.Narrow.CompareSequentialKey().ClassifyWallCost() == timing.CostNotHigher
}

// GetM5Verdict returns the verdict of claim M5, for the page template.
func (o Observation) GetM5Verdict() string { return string(o.EvaluateClaims()["M5"].Verdict) }

// GetM6Verdict returns the verdict of claim M6, for the page template.
func (o Observation) GetM6Verdict() string { return string(o.evaluateM6().Verdict) }

// Validate implements lab.Validator.
func (o Observation) Validate() error {
	if o.Wide != nil && o.SmallPool == nil {
		return errors.New("small_pool.bytes is missing, but the wide samples are present")
	}
	return cmp.Or(o.Narrow.validateSamples(o.RoundCount), o.Wide.validateSamples(timedloads.GetReducedRoundCount(o.RoundCount)))
}

const ratioLabel = "Time with the key ÷ time with none"

// EvaluateClaims implements lab.Observation.
func (o Observation) EvaluateClaims() lab.ClaimResults {
	results := lab.ClaimResults{"M5": lab.NotTested, "M6": o.evaluateM6(), "random-key": lab.NotTested}
	if o.Indexes != nil {
		results["M5"] = lab.Holds(o.Indexes.NoKey == hiddenIndexName, "With no key, InnoDB listed %s.", o.Indexes.NoKey).
			WithControl("a table with a primary key has only that", lab.PassIf(o.Indexes.PrimaryKey == "PRIMARY"))
	}
	if o.Wide != nil {
		results["random-key"] = timedloads.EvaluateCostClaim(timing.CostHigher, ratioLabel, o.Wide.CompareRandomKey()).
			MarkInconclusiveIf(!o.ExceedsSmallPool(), "The table did not outgrow the pool.")
	}
	return results
}

func (o Observation) evaluateM6() lab.ClaimResult {
	if o.Narrow == nil {
		return lab.NotTested
	}
	result := timedloads.EvaluateCostClaim(timing.CostNotHigher, ratioLabel, o.Narrow.CompareSequentialKey())
	if !o.ExceedsSmallPool() {
		return result
	}
	return result.WithControl("a random key shows a cost, in a table that outgrows the pool", lab.PassIf(o.IsRandomKeySlower()))
}

// GetOutcome implements lab.Observation. The page template handles any timings.
func (o Observation) GetOutcome() lab.Outcome {
	switch {
	case o.Narrow == nil:
		return lab.OutcomeUnexpected
	case o.Indexes == nil:
		return "indexes-unavailable"
	case *o.Indexes == IndexNames{NoKey: hiddenIndexName, PrimaryKey: "PRIMARY", UniqueNotNull: "by_k"}:
		return "hidden-index"
	}
	return lab.OutcomeUnexpected
}
