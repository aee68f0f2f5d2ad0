package embulk

import (
	"cmp"
	"fmt"
	"time"
)

// Connector/J formats a timestamp as local time in the column's zone, with java.util.Calendar.

func setTimestamp(b *binding, v *value) (lossDescription string) {
	if b.input.Type != Timestamp {
		return b.setNull()
	}
	rounded := v.time.Round(time.Microsecond)
	if !rounded.Equal(v.time) {
		lossDescription = "is rounded to microseconds"
	}
	localTime := b.getLocalTime(rounded)
	calendarLoss := b.appendDate(localTime)
	b.output = localTime.AppendFormat(b.output, " 15:04:05.999999")
	return cmp.Or(calendarLoss, lossDescription)
}

func setDate(b *binding, v *value) (lossDescription string) {
	if b.input.Type != Timestamp {
		return b.setNull()
	}
	localTime := b.getLocalTime(v.time)
	if hour, minute, second := localTime.Clock(); hour+minute+second+localTime.Nanosecond() > 0 {
		lossDescription = b.timeOfDayLoss
	}
	return cmp.Or(b.appendDate(localTime), lossDescription)
}

func setTime(b *binding, v *value) (lossDescription string) {
	if b.input.Type != Timestamp {
		return b.setNull()
	}
	localTime := b.getLocalTime(v.time)
	b.output = localTime.AppendFormat(b.output, time.TimeOnly)
	if localTime.Nanosecond() >= 1e6 {
		b.output = localTime.AppendFormat(b.output, ".000")
	}
	if localTime.Nanosecond()%1e6 != 0 {
		return "is cut to milliseconds"
	}
	return ""
}

// getLocalTime returns timestamp in the column's zone. Before 1900, Calendar uses the current standard offset.
func (b *binding) getLocalTime(timestamp time.Time) time.Time {
	if timestamp.Year() >= 1900 {
		return timestamp.In(b.zone)
	}
	_, january := time.Date(2030, time.January, 1, 0, 0, 0, 0, b.zone).Zone()
	_, july := time.Date(2030, time.July, 1, 0, 0, 0, 0, b.zone).Zone()
	return timestamp.In(time.FixedZone("", min(january, july)))
}

var firstGregorianDay = time.Date(1582, time.October, 15, 0, 0, 0, 0, time.UTC)

func (b *binding) appendDate(localTime time.Time) (lossDescription string) {
	year, month, day := localTime.Date()
	date := time.Date(year, month, day, 0, 0, 0, 0, time.UTC)
	if !date.Before(firstGregorianDay) {
		b.output = date.AppendFormat(b.output, time.DateOnly)
		return ""
	}
	// Count the days from March 1 of the Julian year -4800, so that a leap day ends every fourth year.
	days := int(date.Unix()/86400) + 2472670
	years := (4*days + 3) / 1461
	dayOfYear := days - 1461*years/4
	months := (5*dayOfYear + 2) / 153
	day = dayOfYear - (153*months+2)/5 + 1
	b.output = fmt.Appendf(b.output, "%04d-%02d-%02d", years-4800+months/10, (months+2)%12+1, day)
	return "is before October 15, 1582, so Embulk's driver sends its date in the Julian calendar"
}
