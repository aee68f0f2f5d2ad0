package rubytime

import (
	"fmt"
	"regexp"
	"strconv"
	"time"

	"github.com/ncruces/go-strftime"
)

// Formatter formats timestamps.
type Formatter struct{ segments []segment }

// segment is a strftime format, followed by digitCount digits of fractional seconds.
type segment struct {
	format     string
	digitCount int
}

var (
	directivePattern       = regexp.MustCompile(`%[-0^#_:]*\d*.?`)
	fractionPattern        = regexp.MustCompile(`^%([1-9]?)([NL])$`)
	formatDirectivePattern = regexp.MustCompile(`^%([YCymBbhdejHkIlPpMSzZAauwGgVUWsQnt%cDFxXrRT]|-[mdjHIMS]|:z)$`)
)

// NewFormatter returns an error if format is unsupported.
func NewFormatter(format string) (Formatter, error) {
	var f Formatter
	if prefixPattern.MatchString(format) {
		return f, errUnsupportedPrefix
	}
	start := 0
	for _, bounds := range directivePattern.FindAllStringIndex(format, -1) {
		directive := format[bounds[0]:bounds[1]]
		parts := fractionPattern.FindStringSubmatch(directive)
		if parts == nil {
			if !formatDirectivePattern.MatchString(directive) {
				return f, fmt.Errorf("cannot format the directive %s", directive)
			}
			continue
		}
		digitCount, err := strconv.Atoi(parts[1])
		if err != nil {
			digitCount = map[string]int{"N": 9, "L": 3}[parts[2]]
		}
		f.segments = append(f.segments, segment{format[start:bounds[0]], digitCount})
		start = bounds[1]
	}
	f.segments = append(f.segments, segment{format[start:], 0})
	return f, nil
}

// AppendTime appends timestamp, formatted in its own zone.
func (f Formatter) AppendTime(buffer []byte, timestamp time.Time) []byte {
	for _, segment := range f.segments {
		buffer = strftime.AppendFormat(buffer, segment.format, timestamp)
		if segment.digitCount > 0 {
			buffer = fmt.Appendf(buffer, "%09d", timestamp.Nanosecond())
			buffer = buffer[:len(buffer)-9+segment.digitCount]
		}
	}
	return buffer
}
