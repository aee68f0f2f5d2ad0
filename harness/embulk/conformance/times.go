package conformance

import (
	"fmt"
	"strings"
)

// listTimeCases returns cases that parse and format timestamps in common formats and zones.
func listTimeCases() (cases []Case) {
	const basicFormat = "format: '%Y-%m-%d %H:%M:%S'"
	for _, parseCase := range []struct{ name, options, texts string }{
		{"default", "", "2020-01-02 03:04:05.6 +0900|2020-01-02 03:04:05 +0900|2020-01-02 03:04:05.123456789123 UTC"},
		{"unpadded", basicFormat, "2017-1-1 0:0:0|2017-01- 1  1:02:03|17-1-1 0:0:0|2017-1-10:0:0| 2017-1-1 0:0:0"},
		{"overflow", basicFormat, "2021-02-30 00:00:00|2021-02-32 00:00:00|2021-13-01 00:00:00|0000-00-00 00:00:00"},
		{"day_end", basicFormat, "2020-12-31 24:00:00|2020-12-31 24:00:01|2016-12-31 23:59:60|2020-01-01 00:60:00"},
		{"leftover", basicFormat, "2020-01-02 03:04:05.678|2020-01-02 03:04:05 +0900|2020-01-02 03:04:05 |2020-01-02"},
		{"packed", "format: '%Y%m%d%H%M%S'", "20200102030405|2020010203045|202001020304"},
		{"offsets", "format: '%FT%T%z'", "2020-01-02T03:04:05Z|2020-01-02T03:04:05+09:00|2020-01-02T03:04:05-0330|" +
			"2020-01-02T03:04:05+09|2020-01-02T03:04:05+9|2020-01-02T03:04:05GMT+9|2020-01-02T03:04:05"},
		{"zone_names", "format: '%F %T %Z'", "2020-07-02 03:04:05 JST|2020-07-02 03:04:05 utc|2020-07-02 03:04:05 GMT|" +
			"2020-07-02 03:04:05 PST|2020-07-02 03:04:05 PDT|2020-07-02 03:04:05 EDT|2020-07-02 03:04:05 CET"},
		{"colon_offset", "format: '%F %T.%L%:z'", "2020-01-02 03:04:05.678+09:00|2020-01-02 03:04:05.6789+09:00"},
		{"width", "format: '%F %T.%6N'", "2020-01-02 03:04:05.678901|2020-01-02 03:04:05.6"},
		{"flags", "format: '%Y/%-m/%-d'", "2020/1/2|2020/01/02"},
		{"apache", "format: '%d/%b/%Y:%T %z'", "02/Jan/2020:03:04:05 +0900|2/january/2020:03:04:05 +0000"},
		{"twelve_hours", "format: '%a %D %I:%M %p'", "Thu 01/02/20 12:04 AM|Monday 1/2/69 12:04 pm|Thu 1/2/68 1:04 PM"},
		{"japanese", "format: '%Y年%m月%d日 %k時'", "2020年1月2日 3時"},
		{"day_of_year", "format: '%Y %j'", "2020 366|2020 1"},
		{"seconds", "format: '%s', timezone: Asia/Tokyo", "1577934245|-1|1577934245.5"},
		{"seconds_and_fraction", "format: '%s.%N'", "1577934245.5|-1.5"},
		{"milliseconds", "format: '%Q'", "1577934245678|-1"},
		{"default_date", "format: '%H:%M', date: '2020-02-03'", "04:05"},
		{"no_date", "format: '%H:%M'", "04:05"},
		{"zone_0900", basicFormat + ", timezone: '+0900'", "2020-01-01 00:00:00"},
		{"zone_jst", basicFormat + ", timezone: JST", "2020-01-01 00:00:00"},
		{"zone_tokyo", basicFormat + ", timezone: Asia/Tokyo", "2020-01-01 00:00:00|1950-07-01 00:00:00"},
		{"summer_time", basicFormat + ", timezone: America/New_York", "2021-03-14 02:30:00|2021-11-07 01:30:00"},
		{"summer_time_east", basicFormat + ", timezone: Europe/Berlin", "2021-03-28 02:30:00|2021-10-31 02:30:00"},
	} {
		var content strings.Builder
		for index, text := range strings.Split(parseCase.texts, "|") {
			fmt.Fprintf(&content, "%d,%s\n", index+1, text)
		}
		cases = append(cases, job{
			table:   "place INT, v DATETIME(6)",
			parser:  "type: csv, columns: [{name: place, type: long}, {name: v, type: timestamp, " + parseCase.options + "}]",
			mode:    "insert_direct",
			content: content.String(),
		}.newCase("time.read_"+parseCase.name))
	}

	for _, formatCase := range []struct{ name, out string }{
		{"utc", ""},
		{"default_timezone", "default_timezone: Asia/Tokyo"},
		{"offset", "default_timezone: '-0330'"},
		{"server_timezone", "options: {serverTimezone: Asia/Tokyo, useLegacyDatetimeCode: false}"},
		{"column_timezone", "default_timezone: Asia/Tokyo\n" +
			"column_options: {a: {timezone: America/New_York}, e: {timezone: UTC}}"},
		{"format", "default_timezone: Asia/Tokyo\ncolumn_options: {e: {timestamp_format: '%F %T.%3N %z %Z %b %-d %s %N'}}"},
		{"as_strings", "column_options: {a: {value_type: string}, b: {value_type: string, timestamp_format: '%Y%m%d'}}"},
	} {
		var columns []string
		for _, name := range []string{"a", "b", "c", "d", "e"} {
			columns = append(columns, "{name: "+name+", type: timestamp}")
		}
		row := func(text string) string { return strings.Repeat(text+",", 4) + text + "\n" }
		cases = append(cases, job{
			table: "a DATETIME(3), b DATE, c TIME(3), d TIMESTAMP NULL, e TEXT",
			parser: "type: csv, default_timezone: '+01:00', default_timestamp_format: '%F %T.%N', " +
				"columns: [" + strings.Join(columns, ", ") + "]",
			mode:    "insert_direct",
			out:     formatCase.out,
			content: row("2020-01-02 23:04:05.6789") + row("2020-07-01 01:00:00.0"),
		}.newCase("time.write_"+formatCase.name))
	}
	return append(cases, job{
		table:   "v DATETIME",
		parser:  "type: csv, columns: [{name: v, type: timestamp, format: '%F', timezone: Asia/Tokyo}]",
		mode:    "insert_direct",
		out:     "default_timezone: Asia/Tokyo",
		content: "0001-01-01\n1582-10-10\n1880-01-01\n1900-01-02\n",
	}.newCase("time.write_long_ago"))
}
