package rubytime

import (
	"math"
	"regexp"
	"strings"
	"time"
)

const spaces = " \t\n\v\f\r"

var (
	months      = listNames(12, func(i int) string { return time.Month(i + 1).String() })
	weekdays    = listNames(7, func(i int) string { return time.Weekday(i).String() })
	meridiems   = []string{"am", "pm", "a.m.", "p.m."}
	zonePattern = regexp.MustCompile(`^(?i:(?:gmt|utc?)?[-+]\d+(?:[,.:]\d+(?::\d+)?)?|[a-z]+\b)`)
)

// listNames returns the full names, followed by the three-letter abbreviations.
func listNames(count int, name func(int) string) []string {
	names := make([]string, 2*count)
	for i := range count {
		names[i], names[count+i] = name(i), name(i)[:3]
	}
	return names
}

// scanner consumes the fields of a timestamp from the start of a text.
type scanner struct {
	rest      string
	hasFailed bool
	// cachedZone is a valid zone name. Comparing with it avoids a regular expression match on most rows.
	cachedZone string

	year, month, day, dayOfYear      int
	hour, minute, second, nanosecond int
	meridiemHours                    int // hours to add, or -1
	zone                             string
	epochTime                        *time.Time
}

func (s *scanner) scanLiteral(c byte) {
	switch {
	case strings.IndexByte(spaces, c) >= 0:
		s.rest = strings.TrimLeft(s.rest, spaces)
	case !s.skipByte(c):
		s.hasFailed = true
	}
}

func (s *scanner) scanDirective(letter byte, isBeforeNumber bool) {
	// getMaxWidth returns width if another number follows directly, and no limit otherwise.
	getMaxWidth := func(width int) int {
		if isBeforeNumber {
			return width
		}
		return math.MaxInt
	}
	switch letter {
	case 'Y':
		sign := s.scanSign()
		s.year = sign * s.scanNumber(getMaxWidth(4), 0, 999_999_999)
	case 'y':
		s.year = 1969 + (s.scanNumber(2, 0, 99)+31)%100
	case 'm':
		s.month = s.scanNumber(2, 1, 12)
	case 'B', 'b', 'h':
		s.month = s.scanName(months)%12 + 1
	case 'd', 'e':
		s.day = s.scanPaddedNumber(1, 31)
	case 'j':
		s.dayOfYear = s.scanNumber(3, 1, 366)
	case 'A', 'a':
		s.scanName(weekdays)
	case 'H', 'k':
		s.hour = s.scanPaddedNumber(0, 24)
	case 'I', 'l':
		s.hour = s.scanPaddedNumber(1, 12)
	case 'P', 'p':
		s.meridiemHours = s.scanName(meridiems) % 2 * 12
	case 'M':
		s.minute = s.scanNumber(2, 0, 59)
	case 'S':
		s.second = s.scanNumber(2, 0, 60)
	case 'L':
		s.nanosecond = s.scanFraction(getMaxWidth(3))
	case 'N':
		s.nanosecond = s.scanFraction(getMaxWidth(9))
	case 's':
		sign := s.scanSign()
		s.epochTime = new(time.Unix(int64(sign*s.scanNumber(math.MaxInt, 0, 1<<54)), 0))
	case 'Q':
		sign := s.scanSign()
		s.epochTime = new(time.UnixMilli(int64(sign * s.scanNumber(math.MaxInt, 0, 1<<59))))
	case 'z', 'Z':
		s.zone = s.rest
		if s.rest != s.cachedZone {
			s.zone = zonePattern.FindString(s.rest)
		}
		s.rest, s.hasFailed = s.rest[len(s.zone):], s.zone == ""
	default:
		s.scanLiteral(letter)
	}
}

func (s *scanner) skipByte(c byte) bool {
	if s.rest == "" || s.rest[0] != c {
		return false
	}
	s.rest = s.rest[1:]
	return true
}

func (s *scanner) scanSign() int {
	if s.skipByte('-') {
		return -1
	}
	s.skipByte('+')
	return 1
}

func isDigit(c byte) bool { return '0' <= c && c <= '9' }

// scanDigits consumes from 1 to width digits.
func (s *scanner) scanDigits(width int) (digits string) {
	end := 0
	for end < min(width, len(s.rest)) && isDigit(s.rest[end]) {
		end++
	}
	digits, s.rest = s.rest[:end], s.rest[end:]
	s.hasFailed = s.hasFailed || end == 0
	return digits
}

func (s *scanner) scanNumber(width, minValue, maxValue int) (n int) {
	for _, digit := range s.scanDigits(width) {
		n = min(10*n+int(digit-'0'), maxValue+1)
	}
	s.hasFailed = s.hasFailed || n < minValue || n > maxValue
	return n
}

// scanPaddedNumber consumes two digits, or a space and one digit.
func (s *scanner) scanPaddedNumber(minValue, maxValue int) int {
	if s.skipByte(' ') {
		return s.scanNumber(1, minValue, maxValue)
	}
	return s.scanNumber(2, minValue, maxValue)
}

func (s *scanner) scanFraction(width int) (nanoseconds int) {
	digitWeight := 100_000_000
	for _, digit := range s.scanDigits(width) {
		nanoseconds += digitWeight * int(digit-'0')
		digitWeight /= 10
	}
	return nanoseconds
}

func (s *scanner) scanName(names []string) int {
	for i, name := range names {
		if len(s.rest) >= len(name) && strings.EqualFold(s.rest[:len(name)], name) {
			s.rest = s.rest[len(name):]
			return i
		}
	}
	s.hasFailed = true
	return 0
}

// getEpochTime adds the fraction away from zero, so that "-1.5" is 1.5 seconds before the epoch.
func (s *scanner) getEpochTime() time.Time {
	if s.epochTime.Unix() < 0 {
		return s.epochTime.Add(-time.Duration(s.nanosecond)).UTC()
	}
	return s.epochTime.Add(time.Duration(s.nanosecond)).UTC()
}

// getWallTime returns the fields as a time in UTC. isAdjusted is true if the day or second does not exist.
func (s *scanner) getWallTime() (wallTime time.Time, isAdjusted bool) {
	date := time.Date(s.year, time.Month(s.month), s.day, 0, 0, 0, 0, time.UTC)
	isAdjusted = date.Day() != s.day || s.second == 60
	if s.dayOfYear != 0 {
		date = time.Date(s.year, time.January, s.dayOfYear, 0, 0, 0, 0, time.UTC)
	}
	hour := s.hour
	if s.meridiemHours >= 0 {
		hour = hour%12 + s.meridiemHours
	}
	seconds := hour*3600 + s.minute*60 + min(s.second, 59)
	return date.Add(time.Duration(seconds)*time.Second + time.Duration(s.nanosecond)), isAdjusted
}
