// Package timing measures variants of one task, and compares them with the paired sign test.
//
// The variants are interleaved, so each round yields one ratio. The estimate is the median of the ratios,
// and its confidence interval is the set of values that the sign test does not reject. Verdicts are
// derived from that interval, so they are always consistent with it.
package timing

import (
	"fmt"
	"math"
	"slices"

	"idlab/harness/i18n"
)

// CostMargin is the fraction by which a variant's time must exceed the baseline's to be CostHigher.
const CostMargin = 0.10

// MinRounds is the smallest sample size for which the sign test has a 95% confidence interval.
const MinRounds = 6

// Estimate is a median with its 95% confidence interval.
type Estimate struct{ Median, LowerBound, UpperBound float64 }

// EstimateMedian returns the median of values, which must not be empty. With fewer than MinRounds values, the interval
// is unbounded.
func EstimateMedian(values []float64) Estimate {
	sorted, n := slices.Sorted(slices.Values(values)), len(values)
	estimate := Estimate{Median: (sorted[(n-1)/2] + sorted[n/2]) / 2, LowerBound: math.Inf(-1), UpperBound: math.Inf(1)}
	if n >= MinRounds {
		excludedCount := getCriticalValue(n)
		estimate.LowerBound, estimate.UpperBound = sorted[excludedCount], sorted[n-1-excludedCount]
	}
	return estimate
}

// getCriticalValue returns the number of values, out of n, that lie outside each end of the interval: the largest k
// with P(X ≤ k) ≤ 0.025 for X ~ Binomial(n, 0.5).
func getCriticalValue(n int) (k int) {
	probability := math.Pow(0.5, float64(n))
	for cumulative := probability; ; k++ {
		probability *= float64(n-k) / float64(k+1)
		cumulative += probability
		if cumulative > 0.025 {
			return k
		}
	}
}

// FormatRatio formats the estimate as a ratio, such as "1.20× (1.15–1.25)".
func (e Estimate) FormatRatio(language i18n.Language) string {
	return language.Translatef("%.2f× (%s)", "%.2f 倍（%s）", e.Median, e.FormatInterval())
}

// String is FormatRatio in English.
func (e Estimate) String() string { return e.FormatRatio(i18n.English) }

// FormatInterval formats the two bounds of the interval.
func (e Estimate) FormatInterval() string {
	return fmt.Sprintf("%.2f–%.2f", e.LowerBound, e.UpperBound)
}

// Cost classifies a time ratio relative to 1+CostMargin.
type Cost string

// CostHigher requires the entire interval to be above 1+CostMargin, and CostNotHigher requires it to be at or below.
const (
	CostHigher       Cost = "more"
	CostNotHigher    Cost = "no-more"
	CostInconclusive Cost = "unclear"
)

func (e Estimate) classifyCost() Cost {
	switch {
	case e.LowerBound > 1+CostMargin:
		return CostHigher
	case e.UpperBound <= 1+CostMargin:
		return CostNotHigher
	}
	return CostInconclusive
}

// Comparison is the time of one variant divided by the time of another.
type Comparison struct {
	// WallRatio is the ratio of wall-clock times.
	WallRatio Estimate
	// CPURatio is the ratio of the server's CPU times, or nil if they were not measured.
	CPURatio *Estimate
}

// CompareSamples compares paired samples: first[i] and second[i] must be from the same round.
func CompareSamples(first, second []float64) Comparison {
	ratios := make([]float64, len(first))
	for round := range ratios {
		ratios[round] = first[round] / second[round]
	}
	return Comparison{WallRatio: EstimateMedian(ratios)}
}

// GetMedianRatio returns the median ratio of wall-clock times.
func (c Comparison) GetMedianRatio() float64 { return c.WallRatio.Median }

// IsSlower reports whether the first variant's wall-clock time is significantly higher, regardless of CostMargin.
func (c Comparison) IsSlower() bool { return c.WallRatio.LowerBound > 1 }

// IsFaster reports whether the first variant's wall-clock time is significantly lower, regardless of CostMargin.
func (c Comparison) IsFaster() bool { return c.WallRatio.UpperBound < 1 }

// ClassifyWallCost classifies WallRatio alone. A title that states an effect on elapsed time requires it.
func (c Comparison) ClassifyWallCost() Cost { return c.WallRatio.classifyCost() }

// ClassifyCost classifies WallRatio. If that is inconclusive, CPURatio decides, but only if it agrees with the
// wall-clock median, because CPU time excludes disk waits.
func (c Comparison) ClassifyCost() Cost {
	wallCost := c.ClassifyWallCost()
	if wallCost != CostInconclusive || c.CPURatio == nil {
		return wallCost
	}
	medianCost := CostNotHigher
	if c.WallRatio.Median > 1+CostMargin {
		medianCost = CostHigher
	}
	if c.CPURatio.classifyCost() == medianCost {
		return medianCost
	}
	return CostInconclusive
}

// IsDecidedByCPUTime reports whether the result of ClassifyCost depends on CPURatio.
func (c Comparison) IsDecidedByCPUTime() bool { return c.ClassifyCost() != c.ClassifyWallCost() }

func (c Comparison) String() string {
	if c.CPURatio == nil {
		return c.WallRatio.String()
	}
	return fmt.Sprintf("%s by the clock, %s in processor time", c.WallRatio, c.CPURatio)
}
