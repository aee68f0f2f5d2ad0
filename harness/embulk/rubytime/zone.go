package rubytime

import (
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"time"
	_ "time/tzdata" // so that zones do not depend on the machine
)

// offsetsByAbbreviation has hours east of UTC. Embulk parses the US daylight saving zones as standard time.
var offsetsByAbbreviation = map[string]int{
	"Z": 0, "UT": 0, "UTC": 0, "GMT": 0, "JST": 9, "KST": 9, "HST": -10,
	"EST": -5, "EDT": -5, "CST": -6, "CDT": -6, "MST": -7, "MDT": -7, "PST": -8, "PDT": -8,
}

var offsetPattern = regexp.MustCompile(`^(?i:gmt|utc?)?([+-])([01]?\d)(?::?([0-5]\d))?$`)

// ParseZone parses a zone's name, abbreviation or offset.
func ParseZone(name string) (*time.Location, error) {
	if hours, isKnown := offsetsByAbbreviation[strings.ToUpper(name)]; isKnown {
		if hours == 0 {
			return time.UTC, nil
		}
		return time.FixedZone(name, hours*3600), nil
	}
	if parts := offsetPattern.FindStringSubmatch(name); parts != nil {
		hours, _ := strconv.Atoi(parts[1] + parts[2])
		minutes, _ := strconv.Atoi(parts[1] + parts[3])
		return time.FixedZone(name, hours*3600+minutes*60), nil
	}
	zone, err := time.LoadLocation(name)
	if err != nil || zone == time.Local {
		return nil, fmt.Errorf("unknown time zone %q", name)
	}
	return zone, nil
}

// convertWallTime returns the instant at which the local time in zone is wallTime, which is passed as a UTC time. As in
// Java, a time that a daylight saving transition skips or repeats has the offset from before the transition.
func convertWallTime(wallTime time.Time, zone *time.Location) time.Time {
	getOffset := func(timestamp time.Time) time.Duration {
		_, seconds := timestamp.In(zone).Zone()
		return time.Duration(seconds) * time.Second
	}
	offsetBefore := getOffset(wallTime.Add(-24 * time.Hour))
	offsetAfter := getOffset(wallTime.Add(-offsetBefore))
	if getOffset(wallTime.Add(-offsetAfter)) == offsetAfter {
		return wallTime.Add(-offsetAfter)
	}
	return wallTime.Add(-offsetBefore)
}
