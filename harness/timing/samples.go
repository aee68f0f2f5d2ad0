package timing

import (
	"fmt"
	"slices"
	"time"
)

// Samples are the times of one variant in seconds, one for each round. The tags are observation tags.
type Samples struct {
	WallTime []float64 `sample:""`
	// CPUTime is the CPU time of the server process, or nil if it is unavailable.
	CPUTime *[]float64 `sample:"processor"`
}

// GetMedianSeconds returns the median wall-clock time.
func (s Samples) GetMedianSeconds() float64 { return EstimateMedian(s.WallTime).Median }

// CompareTo divides these times by those of another variant from the same rounds.
func (s Samples) CompareTo(other Samples) Comparison {
	comparison := CompareSamples(s.WallTime, other.WallTime)
	if s.CPUTime != nil && other.CPUTime != nil {
		comparison.CPURatio = new(CompareSamples(*s.CPUTime, *other.CPUTime).WallRatio)
	}
	return comparison
}

// ValidateSamples returns an error unless each series has roundCount positive values.
func (s Samples) ValidateSamples(roundCount int) error {
	series := [][]float64{s.WallTime}
	if s.CPUTime != nil {
		series = append(series, *s.CPUTime)
	}
	for _, seconds := range series {
		if len(seconds) != roundCount || slices.Min(seconds) <= 0 {
			return fmt.Errorf("expected %d positive timing samples, got %v", roundCount, seconds)
		}
	}
	return nil
}

// Variant is one implementation of the task under measurement.
type Variant struct {
	// Only Run is timed. Setup and Teardown receive the round number, starting at 1.
	Run             func()
	Setup, Teardown func(round int)
}

// MeasureInterleaved runs each variant once per round, and rotates their order between rounds. getCPUTime returns the
// server's cumulative CPU time, and may be nil.
func MeasureInterleaved(roundCount int, getCPUTime func() time.Duration, variants ...Variant) []Samples {
	samples := make([]Samples, len(variants))
	for round := range roundCount {
		for offset := range variants {
			i := (round + offset) % len(variants)
			variants[i].Setup(round + 1)
			samples[i].measureRun(variants[i].Run, getCPUTime)
			variants[i].Teardown(round + 1)
		}
	}
	return samples
}

func (s *Samples) measureRun(run func(), getCPUTime func() time.Duration) {
	var startCPUTime time.Duration
	if getCPUTime != nil {
		startCPUTime = getCPUTime()
	}
	start := time.Now()
	run()
	s.WallTime = append(s.WallTime, convertToSeconds(time.Since(start)))
	if getCPUTime == nil {
		return
	}
	if s.CPUTime == nil {
		s.CPUTime = new([]float64)
	}
	*s.CPUTime = append(*s.CPUTime, convertToSeconds(getCPUTime()-startCPUTime))
}

// convertToSeconds truncates to microseconds, to keep records short.
func convertToSeconds(duration time.Duration) float64 { return float64(duration.Microseconds()) / 1e6 }
