package conformance

import (
	"fmt"
	"regexp"
	"strings"
)

// Input is one of Embulk's types, with values at the limits of the column types.
type Input struct {
	Type   string
	Values []string
}

// Inputs has all six types. A timestamp is in UTC.
var Inputs = []Input{
	{"boolean", []string{"true", "false"}},
	{"long", []string{
		"0", "-1", "2", "127", "128", "-129", "32767", "32768", "8388608", "16777217", "2147483647", "2147483648",
		"-2147483648", "-2147483649", "9223372036854775807", "-9223372036854775808",
	}},
	{"double", []string{
		"0.1", "-0.0", "0.5", "-2.5", "127.5", "1234.565", "1e7", "0.0001", "2147483647.4", "2147483647.5",
		"9.3e18", "1e39", "4.9e-324", "NaN", "-Infinity",
	}},
	{"string", []string{
		"", "a", "true", "+7", " 7", "１２", "128", "3000000000", "18446744073709551615", "1.5", "1e2", "2d", "NaN",
		"2020-01-02 03:04:05", `{"a": 1}`, "it's \\N 寿司🍣",
	}},
	{"timestamp", []string{
		"2020-01-02 03:04:05.678901", "2020-12-31 23:59:59.9", "2020-01-02 03:04:05.9999996", "1970-01-01 00:00:00.0",
		"2038-01-19 03:14:08.0", "1000-01-01 00:00:00.0", "9999-12-31 23:59:59.0",
	}},
	{"json", []string{`{"b": 1, "a": [1.0, 1e3, null, "é\n🍣/"]}`, "7", `"a"`, "null"}},
}

// ColumnTypes has every family of MySQL's types, in the variants that the plugin or its driver distinguishes.
var ColumnTypes = []string{
	"BOOLEAN", "TINYINT", "TINYINT UNSIGNED", "SMALLINT", "SMALLINT UNSIGNED", "MEDIUMINT", "MEDIUMINT UNSIGNED",
	"INT", "INT UNSIGNED", "BIGINT", "BIGINT UNSIGNED", "DECIMAL(22,2)", "DECIMAL(22,2) UNSIGNED", "FLOAT", "DOUBLE",
	"BIT(1)", "BIT(8)", "CHAR(30)", "VARCHAR(8)", "TEXT", "ENUM('a','true')", "SET('a','true')", "JSON",
	"VARBINARY(30)", "BLOB", "GEOMETRY", "DATE", "TIME", "TIME(6)", "DATETIME", "DATETIME(6)", "TIMESTAMP(6)", "YEAR",
}

var valueTypes = []string{
	"byte", "short", "int", "long", "double", "float", "boolean", "string", "nstring", "date", "time", "timestamp",
	"decimal", "json", "null", "pass",
}

var nonAlphanumericPattern = regexp.MustCompile(`[^a-z0-9]+`)

// formatSlug converts text to a part of a case's name.
func formatSlug(text string) string {
	return strings.Trim(nonAlphanumericPattern.ReplaceAllString(strings.ToLower(text), "_"), "_")
}

// FormatStagedCaseName returns the name of the case that loads input into sqlType through a staging table.
func FormatStagedCaseName(input Input, sqlType string) string {
	return "staged." + input.Type + "." + formatSlug(sqlType)
}

// listValueCases returns cases that load each input into each column type, directly and through a staging table, and
// with each value_type.
func listValueCases() (cases []Case) {
	for _, input := range Inputs {
		for _, sqlType := range ColumnTypes {
			cases = append(cases,
				conversion{input, sqlType, "insert_direct", ""}.newCase("direct."+input.Type+"."+formatSlug(sqlType)),
				conversion{input, sqlType, "insert", ""}.newCase(FormatStagedCaseName(input, sqlType)))
		}
		for _, valueType := range valueTypes {
			option := fmt.Sprintf("column_options: {v: {value_type: '%s'}}", valueType)
			name := "value_type." + input.Type + "." + valueType
			cases = append(cases, conversion{input, "TEXT", "insert", option}.newCase(name))
		}
	}
	return cases
}

// listWorkaroundCases returns cases for the options that docs/embulk.md recommends for preserving a value.
func listWorkaroundCases() (cases []Case) {
	for _, c := range []struct{ inputType, value, sqlType, option string }{
		{"long", "255", "TINYINT UNSIGNED", "value_type: long"},
		{"long", "65535", "SMALLINT UNSIGNED", "value_type: long"},
		{"long", "2", "BOOLEAN", "value_type: long, type: TINYINT"},
		{"string", "1", "BOOLEAN", "value_type: long, type: TINYINT"},
		{"string", "2020-01-02 03:04:05", "TIMESTAMP", "value_type: string"},
		{"string", "03:04:05", "TIME", "value_type: string"},
		{"timestamp", "2020-01-02 03:04:05.678901", "DATETIME(6)", "type: DATETIME(6)"},
		{"timestamp", "1000-01-01 00:00:00.0", "DATETIME", "value_type: string"},
		{"double", "1.25", "DECIMAL(5,2) UNSIGNED", "type: 'DECIMAL(5,2)'"},
	} {
		input := Input{c.inputType, []string{c.value}}
		workaround := conversion{input, c.sqlType, "insert", "column_options: {v: {" + c.option + "}}"}
		cases = append(cases, workaround.newCase("remedy."+c.inputType+"."+formatSlug(c.sqlType)))
	}
	return cases
}

// conversion is a load of one input type into one column type.
type conversion struct {
	input              Input
	sqlType, mode, out string
}

// newCase returns a case whose result is each stored value or failure, or one status if even an empty load fails.
func (c conversion) newCase(name string) Case {
	return Case{name, func(r *caseRunner) string {
		r.runQuery("CREATE TABLE t (place INT, v " + c.sqlType + " NULL)")
		storedValues, status := c.loadValues(r, c.input.Values...)
		if status == StatusSucceeded {
			return strings.Join(storedValues, "; ")
		}
		if _, status := c.loadValues(r); status != StatusSucceeded {
			return string(status)
		}
		// One invalid value fails the entire job, so each value is loaded separately.
		var results []string
		for _, value := range c.input.Values {
			storedValues, status := c.loadValues(r, value)
			if status != StatusSucceeded {
				storedValues = []string{string(status)}
			}
			results = append(results, storedValues...)
		}
		return strings.Join(results, "; ")
	}}
}

func (c conversion) loadValues(r *caseRunner, values ...string) (storedValues []string, status JobStatus) {
	var content strings.Builder
	for index, value := range values {
		fmt.Fprintf(&content, "%d,\"%s\"\n", index, strings.ReplaceAll(value, `"`, `""`))
	}
	format := ""
	if c.input.Type == "timestamp" {
		format = ", format: '%Y-%m-%d %H:%M:%S.%N'"
	}
	columns := fmt.Sprintf("[{name: place, type: long}, {name: v, type: %s%s}]", c.input.Type, format)
	parser := `type: csv, escape: '"', stop_on_invalid_record: true, columns: ` + columns
	status = r.runJob(job{parser: parser, mode: c.mode, out: c.out, content: content.String()})
	if status != StatusSucceeded {
		return nil, status
	}
	expression := "v"
	if strings.HasPrefix(c.sqlType, "BIT") || c.sqlType == "FLOAT" {
		expression = "v + 0e0" // bits as a number, and a float with all its digits
	}
	storedValues = r.runQuery("SELECT CAST(" + expression + " AS CHAR) FROM t ORDER BY place")
	r.runQuery("DELETE FROM t")
	return storedValues, status
}

// listStagingCases returns cases whose result is the staging table's type for a column of the target.
func listStagingCases() (cases []Case) {
	extraTypes := []string{
		"TINYINT(1) UNSIGNED", "TINYINT(2)", "INT(5) ZEROFILL", "FLOAT(7,2)", "FLOAT(30,2)", "FLOAT UNSIGNED",
		"DOUBLE(9,2)", "DOUBLE UNSIGNED", "BINARY(4)", "TINYTEXT", "LONGTEXT", "LONGBLOB", "POINT",
		"VARCHAR(8) CHARACTER SET latin1", "INT NOT NULL DEFAULT 1",
	}
	for _, sqlType := range append(extraTypes, ColumnTypes...) {
		cases = append(cases, job{
			table:  "place INT, v " + sqlType,
			parser: "type: csv, columns: [{name: place, type: long}]",
			mode:   "insert",
			out: "after_load: CREATE TABLE seen SELECT CONCAT_WS(' ', column_type, character_set_name, is_nullable) " +
				"AS v FROM information_schema.columns WHERE table_schema = DATABASE() AND table_name LIKE '%embulk%' " +
				"AND column_name = 'v'",
		}.newStagingCase("staging."+formatSlug(sqlType)))
	}
	return cases
}

func (j job) newStagingCase(name string) Case {
	return Case{name, func(r *caseRunner) string {
		r.runQuery("CREATE TABLE t (" + j.table + ")")
		if status := r.runJob(j); status != StatusSucceeded {
			return string(status)
		}
		return strings.Join(r.runQuery("SELECT v FROM seen"), "; ")
	}}
}
