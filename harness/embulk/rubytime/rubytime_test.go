package rubytime_test

import (
	"testing"
	"time"

	"pgregory.net/rapid"

	"idlab/harness/embulk/rubytime"
	"idlab/harness/labtest/assert"
)

func TestTimestampRoundTrips(t *testing.T) {
	formats := []string{"%Y-%m-%d %H:%M:%S.%N %z", "%Y%m%d%H%M%S%N%:z", "%a %e %B %Y %l:%M:%S.%N %p %z", "%s.%N", "%Y %j %T.%N%z"}
	zones := []string{"UTC", "+0900", "-03:30", "America/New_York", "Australia/Lord_Howe"}
	assert.CheckProperty(t, func(r *rapid.T) {
		format := rapid.SampledFrom(formats).Draw(r, "format")
		zone, err := rubytime.ParseZone(rapid.SampledFrom(zones).Draw(r, "zone"))
		assert.NoError(t, err)
		timestamp := time.Unix(rapid.Int64Range(0, 1e11).Draw(r, "seconds"), rapid.Int64Range(0, 1e9-1).Draw(r, "nanoseconds"))

		formatter, err := rubytime.NewFormatter(format)
		assert.NoError(t, err)
		text := string(formatter.AppendTime(nil, timestamp.In(zone)))
		parser, err := rubytime.NewParser(format, time.UTC, time.Unix(0, 0).UTC())
		assert.NoError(t, err)
		parsed, err := parser.ParseTime(text)
		if err != nil || !parsed.Time.Equal(timestamp) || parsed.HasTrailingText || parsed.IsAdjusted {
			r.Fatalf("%v was formatted as %q, and parsed as %+v, %v", timestamp, text, parsed, err)
		}
	})
}
