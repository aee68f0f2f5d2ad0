package timing

import (
	"math"
	"math/big"
	"slices"
	"strings"
	"testing"
	"time"

	"pgregory.net/rapid"

	"idlab/harness/labtest/assert"
)

var baseline = []float64{1.00, 1.01, 0.99, 1.02, 0.98, 1.005}

// scaleBaseline returns the baseline in reverse order, multiplied by the factors cyclically.
func scaleBaseline(factors ...float64) (samples []float64) {
	for i, seconds := range slices.Backward(baseline) {
		samples = append(samples, seconds*factors[i%len(factors)])
	}
	return samples
}

func TestClassifyCostRequiresEntireIntervalOnOneSideOfMargin(t *testing.T) {
	for _, c := range []struct {
		first          []float64
		expectedCost   Cost
		expectedSlower bool
	}{
		{scaleBaseline(1.5), CostHigher, true},
		{scaleBaseline(1), CostNotHigher, false},
		{scaleBaseline(0.5), CostNotHigher, false},
		{scaleBaseline(1.06), CostNotHigher, true},
		{scaleBaseline(0.7, 1.6), CostInconclusive, false},
		// Every round is slower and the median exceeds the margin, but the lower bound does not.
		{scaleBaseline(1.05, 1.3, 1.3), CostInconclusive, true},
	} {
		actual := CompareSamples(c.first, baseline)
		if actual.ClassifyCost() != c.expectedCost || actual.IsSlower() != c.expectedSlower {
			t.Errorf("%s: got cost %s and slower %t, expected %s and %t", actual, actual.ClassifyCost(), actual.IsSlower(), c.expectedCost, c.expectedSlower)
		}
	}
}

func TestPairedSamplesCancelDriftBetweenRounds(t *testing.T) {
	actual := CompareSamples([]float64{1.2, 2.4, 3.6, 4.8, 6, 7.2}, []float64{1, 2, 3, 4, 5, 6})
	if actual.String() != "1.20× (1.20–1.20)" || actual.ClassifyCost() != CostHigher {
		t.Errorf("expected a higher cost of exactly 1.20×, got %s (%s)", actual, actual.ClassifyCost())
	}
}

func TestCPUTimeDecidesOnlyInconclusiveWallTime(t *testing.T) {
	same, double := Estimate{1, 0.98, 1.02}, Estimate{2, 1.9, 2.1}
	noisySame, noisyDouble := Estimate{1, 0.5, 3}, Estimate{2, 0.5, 3}
	for _, c := range []struct {
		wall, cpu     Estimate
		expectedCost  Cost
		expectedByCPU bool
	}{
		{double, same, CostHigher, false},
		{same, double, CostNotHigher, false},
		{noisySame, same, CostNotHigher, true},
		{noisyDouble, double, CostHigher, true},
		{noisyDouble, same, CostInconclusive, false}, // the extra time may be disk waits
		{noisySame, double, CostInconclusive, false},
		{noisySame, noisySame, CostInconclusive, false},
	} {
		actual := Comparison{c.wall, &c.cpu}
		if actual.ClassifyCost() != c.expectedCost || actual.IsDecidedByCPUTime() != c.expectedByCPU {
			t.Errorf("%s: got cost %s and decided by CPU %t, expected %s and %t",
				actual, actual.ClassifyCost(), actual.IsDecidedByCPUTime(), c.expectedCost, c.expectedByCPU)
		}
	}
}

// isRejectedBySignTest is the two-sided sign test at the 5% level, in exact integer arithmetic.
func isRejectedBySignTest(values []float64, median float64) bool {
	n := int64(len(values))
	belowCount := int64(len(slices.DeleteFunc(slices.Clone(values), func(v float64) bool { return v > median })))
	tailCount := new(big.Int)
	for k := range min(belowCount, n-belowCount) + 1 {
		tailCount.Add(tailCount, new(big.Int).Binomial(n, k))
	}
	outcomeCount := new(big.Int).Lsh(big.NewInt(1), uint(n))
	return tailCount.Mul(tailCount, big.NewInt(40)).Cmp(outcomeCount) <= 0
}

func TestIntervalMatchesSignTestAcceptanceRegion(t *testing.T) {
	assert.CheckProperty(t, func(t *rapid.T) {
		values := make([]float64, rapid.IntRange(MinRounds, 120).Draw(t, "rounds"))
		for i := range values {
			values[i] = float64(len(values) - i)
		}
		e := EstimateMedian(values)
		if !isRejectedBySignTest(values, e.LowerBound-0.5) || isRejectedBySignTest(values, e.LowerBound+0.5) ||
			isRejectedBySignTest(values, e.UpperBound-0.5) || !isRejectedBySignTest(values, e.UpperBound+0.5) {
			t.Errorf("the interval %s is not the acceptance region of the sign test", e.FormatInterval())
		}
		if expected := float64(len(values)+1) / 2; e.Median != expected {
			t.Errorf("got median %v, expected %v", e.Median, expected)
		}
	})
}

func TestCriticalValueDoesNotUnderflowAtMaxRounds(t *testing.T) {
	if actual := getCriticalValue(1000); actual != 468 {
		t.Errorf("got critical value %d, expected 468", actual)
	}
}

func TestTooFewRoundsAreInconclusive(t *testing.T) {
	actual := CompareSamples([]float64{9, 9, 9, 9, 9}, []float64{1, 1, 1, 1, 1})
	if actual.GetMedianRatio() != 9 || !math.IsInf(actual.WallRatio.UpperBound, 1) || actual.ClassifyCost() != CostInconclusive {
		t.Errorf("expected a median of 9 with an unbounded interval, got %s (%s)", actual, actual.ClassifyCost())
	}
}

func TestMeasureInterleavedRotatesVariantsAndTimesOnlyRun(t *testing.T) {
	var order []string
	var cpuTime time.Duration
	newVariant := func(name string, cost time.Duration) Variant {
		addUntimedWork := func(int) { cpuTime += time.Hour }
		return Variant{Setup: addUntimedWork, Teardown: addUntimedWork, Run: func() {
			order, cpuTime = append(order, name), cpuTime+cost
		}}
	}
	samples := MeasureInterleaved(3, func() time.Duration { return cpuTime }, newVariant("a", time.Second), newVariant("b", 2*time.Second), newVariant("c", 0))
	if actual := strings.Join(order, ""); actual != "abcbcacab" {
		t.Errorf("got order %s, expected abcbcacab", actual)
	}
	if actual := *samples[1].CPUTime; !slices.Equal(actual, []float64{2, 2, 2}) {
		t.Errorf("got CPU times %v, expected [2 2 2]", actual)
	}
	if wallOnly := MeasureInterleaved(1, nil, newVariant("a", 0))[0]; wallOnly.CPUTime != nil || len(wallOnly.WallTime) != 1 {
		t.Errorf("expected one wall time and no CPU time, got %+v", wallOnly)
	}
}

func TestValidateSamplesRejectsMissingAndZeroTimes(t *testing.T) {
	assert.NoError(t, Samples{WallTime: baseline, CPUTime: &baseline}.ValidateSamples(6))
	for _, samples := range []Samples{{}, {WallTime: baseline[1:]}, {WallTime: scaleBaseline(0, 1)}, {WallTime: baseline, CPUTime: new(baseline[1:])}} {
		if samples.ValidateSamples(6) == nil {
			t.Errorf("expected an error for %+v", samples)
		}
	}
}
