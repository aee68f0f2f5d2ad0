// Package rubytime parses and formats timestamps with Ruby's formats, as Embulk does. Unlike package time, it accepts
// unpadded numbers, normalizes February 30 and ignores text after the end of the format.
package rubytime

import (
	"errors"
	"fmt"
	"regexp"
	"strings"
	"time"
)

// ErrMismatch means that Embulk would also reject the text.
var ErrMismatch = errors.New("does not fit the column's format")

// ErrNeverMatches is the ErrMismatch of a format that matches no text.
var ErrNeverMatches = fmt.Errorf("%w: Embulk cannot read by a directive with a flag or a width, such as %%-m or %%6N",
	ErrMismatch)

var (
	prefixPattern        = regexp.MustCompile(`^(java|ruby):`)
	errUnsupportedPrefix = errors.New("the format has a java: or ruby: prefix")
	shorthands           = strings.NewReplacer("%%", "%%", "%F", "%Y-%m-%d", "%T", "%H:%M:%S", "%X", "%H:%M:%S", "%R", "%H:%M",
		"%D", "%m/%d/%y", "%x", "%m/%d/%y", "%r", "%I:%M:%S %p", "%c", "%a %b %e %H:%M:%S %Y", "%:z", "%z",
		"%n", " ", "%t", " ")
	parseDirectivePattern = regexp.MustCompile(`^%[YymBbhdejHkIlPpMSLNzZAasQ%]$`)
)

// Parser parses the timestamps of one column.
type Parser struct {
	format string
	// isOutputOnly is true for a format that Embulk accepts, but that matches no text.
	isOutputOnly bool
	zone         *time.Location
	date         time.Time

	// These cache the last parsed zone, because loading one is slow.
	lastZoneName string
	lastZone     *time.Location
}

// NewParser returns an error if format is unsupported. zone and date are the defaults for a text that lacks them.
func NewParser(format string, zone *time.Location, date time.Time) (*Parser, error) {
	if prefixPattern.MatchString(format) {
		return nil, errUnsupportedPrefix
	}
	p := &Parser{format: shorthands.Replace(format), zone: zone, date: date}
	for _, directive := range directivePattern.FindAllString(p.format, -1) {
		switch {
		case len(directive) > 2 && !strings.Contains(directive, ":"):
			p.isOutputOnly = true
		case !parseDirectivePattern.MatchString(directive):
			return nil, fmt.Errorf("cannot parse the directive %s", directive)
		}
	}
	return p, nil
}

// ParseResult is a timestamp, and the irregularities that Embulk would ignore in its text.
type ParseResult struct {
	Time time.Time
	// HasTrailingText is true if text follows the end of the format, and IsAdjusted if the day or second does not
	// exist.
	HasTrailingText, IsAdjusted bool
}

// ParseTime returns ErrMismatch if Embulk would reject text, and another error if Embulk's result is unknown.
func (p *Parser) ParseTime(text string) (ParseResult, error) {
	if p.isOutputOnly {
		return ParseResult{}, ErrNeverMatches
	}
	s := scanner{rest: text, hasFailed: text == "", meridiemHours: -1, cachedZone: p.lastZoneName}
	s.year, s.month, s.day = p.date.Year(), int(p.date.Month()), p.date.Day()
	for format := p.format; format != "" && !s.hasFailed; {
		if format[0] == '%' {
			s.scanDirective(format[1], startsWithNumber(format[2:]))
			format = format[2:]
		} else {
			s.scanLiteral(format[0])
			format = format[1:]
		}
	}
	if s.hasFailed {
		return ParseResult{}, ErrMismatch
	}
	result := ParseResult{HasTrailingText: strings.TrimSpace(s.rest) != ""}
	if s.epochTime != nil {
		result.Time = s.getEpochTime()
		return result, nil
	}
	zone, err := p.lookUpZone(s.zone)
	if err != nil {
		return ParseResult{}, err
	}
	wallTime, isAdjusted := s.getWallTime()
	if s.dayOfYear != 0 && wallTime.Year() != s.year && s.hour != 24 {
		return ParseResult{}, ErrMismatch
	}
	result.Time, result.IsAdjusted = convertWallTime(wallTime, zone), isAdjusted
	return result, nil
}

func (p *Parser) lookUpZone(name string) (*time.Location, error) {
	if name == "" {
		return p.zone, nil
	}
	if name != p.lastZoneName {
		zone, err := ParseZone(name)
		if err != nil {
			return nil, err
		}
		p.lastZoneName, p.lastZone = name, zone
	}
	return p.lastZone, nil
}

// startsWithNumber reports whether format starts with digits, which a preceding %Y or %N must not consume.
func startsWithNumber(format string) bool {
	if len(format) > 1 && format[0] == '%' {
		return strings.IndexByte("YymdejHkIlMSLNsQ", format[1]) >= 0
	}
	return format != "" && isDigit(format[0])
}
