package audit

import (
	"cmp"
	"slices"
	"time"

	"idlab/harness/units"
)

const (
	// historyWindow covers a weekly cycle of loads. The newest sample before the window is kept too.
	historyWindow = 7 * units.Day
	// minSampleSpacing bounds the history to about 15 samples for each key, however often the audit runs.
	minSampleSpacing = 12 * time.Hour
	// minRateInterval keeps a nightly job from being extrapolated as if it ran all day.
	minRateInterval = units.Day
)

// The values of Trend.State. It is unknown if either report lacks the counter.
const (
	trendGrowing = "growing"
	trendSteady  = "steady"
	trendReset   = "reset"
)

// Trend is a column's growth since earlier reports, projected at a constant rate.
type Trend struct {
	State     string   `json:"trend"`
	IDsPerDay *float64 `json:"ids_per_day"`
	DaysLeft  *float64 `json:"days_left"`
	Date      *string  `json:"date"`
}

// counterSample is a counter's value in one report.
type counterSample struct {
	TakenAt time.Time `json:"taken_at"`
	NextID  string    `json:"next_id"`
}

// counterHistory is what earlier reports recorded about a counter.
type counterHistory struct {
	// History has the samples that the rate was computed from, oldest first.
	History []counterSample `json:"history,omitempty"`
	// HighestNextID is the counter's highest earlier value. It is set only while the counter is below it.
	HighestNextID string `json:"highest_next_id,omitempty"`
}

func (t *Trend) getDaysLeft() *float64 {
	if t == nil {
		return nil
	}
	return t.DaysLeft
}

// setTrend sets the column's Trend and counterHistory from its state in the previous report.
func (c *Column) setTrend(previous RememberedKey, now time.Time) {
	c.Trend = &Trend{State: Unknown}
	if ParseBigInt(previous.NextID) == nil || c.Counter.IsCycling {
		return
	}
	for _, earlierID := range []string{previous.NextID, previous.HighestNextID} {
		if ParseBigInt(earlierID) != nil && c.getDistance(c.getHighestNextID(), earlierID).Sign() > 0 {
			c.HighestNextID = earlierID
		}
	}
	if c.getDistance(previous.NextID, c.NextID).Sign() < 0 {
		c.State = trendReset
		return
	}

	c.History = selectSamples(previous.History, counterSample{previous.LastReadAt, previous.NextID}, now)
	var idsPerDay float64
	for i, sample := range c.History {
		interval := now.Sub(sample.TakenAt)
		if i > 0 {
			interval = max(interval, minRateInterval)
		}
		// The highest rate is used, so that a quiet interval does not hide the growth before it.
		days := max(interval, time.Millisecond).Seconds() / units.Day.Seconds()
		idsPerDay = max(idsPerDay, ConvertToFloat(c.getDistance(sample.NextID, c.NextID))/days)
	}
	if idsPerDay == 0 {
		c.Trend = &Trend{State: trendSteady, IDsPerDay: new(0.0)}
		return
	}
	c.Trend = projectGrowth(now, idsPerDay, max(0, ConvertToFloat(c.getDistance(c.NextID, c.MaxID))+1))
}

// getHighestNextID returns the highest value that the counter is known to have had.
func (c Column) getHighestNextID() string {
	return cmp.Or(c.HighestNextID, c.NextID)
}

// selectSamples adds latest to history and removes expired samples. Only latest is ever dropped for being too close
// to another sample, so a sample that caused a finding is still there in the next audit.
func selectSamples(history []counterSample, latest counterSample, now time.Time) []counterSample {
	samples := slices.DeleteFunc(slices.Clone(history), func(s counterSample) bool { return ParseBigInt(s.NextID) == nil })
	if len(samples) == 0 || latest.TakenAt.Sub(samples[len(samples)-1].TakenAt) >= minSampleSpacing {
		samples = append(samples, latest)
	}
	for len(samples) > 1 && now.Sub(samples[1].TakenAt) >= historyWindow {
		samples = samples[1:]
	}
	return samples
}

func projectGrowth(from time.Time, idsPerDay, idsLeft float64) *Trend {
	days := idsLeft / idsPerDay
	return &Trend{trendGrowing, &idsPerDay, &days, units.FormatDateAfter(from, days)}
}
