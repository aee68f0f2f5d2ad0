package embulk_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"idlab/harness/dbresult"
	"idlab/harness/embulk"
	"idlab/harness/labtest"
	"idlab/harness/labtest/assert"
	"idlab/harness/sqlclient/mysql/query"
)

func runJobForNotes(t *testing.T, db labtest.DB, job embulk.Job) ([]string, error) {
	result, err := embulk.Run(t.Context(), query.ConnSender{Conn: db.Conn}, job, func(string, dbresult.Result) {})
	return result.FormatNotes(), err
}

func TestNotesReportExactlyTheLostValues(t *testing.T) {
	const timestamp = "timestamp, format: '%F %T.%N'"
	db := openDatabase(t)
	for _, c := range []struct{ inputType, sqlType, preservedValue, lostValue, expectedNote string }{
		{"long", "INT UNSIGNED", "2147483647", "2147483648", "2147483648 cannot become a Java int, so Embulk sends NULL"},
		{"long", "INT UNSIGNED AUTO_INCREMENT KEY", "7", "3000000000",
			"3000000000 cannot become a Java int, so Embulk sends NULL and the row gets a new ID"},
		{"long", "INT AUTO_INCREMENT KEY", "7", "0", "0 asks MySQL for a new ID, unless sql_mode has NO_AUTO_VALUE_ON_ZERO"},
		{"long", "BOOLEAN", "1", "2", "2 becomes a Java boolean: 1 if it is above zero, and else 0"},
		{"long", "DOUBLE", "9007199254740992", "9007199254740993",
			"9007199254740993 has more digits than a floating-point column keeps, and is rounded"},
		{"long", "BIGINT", "1", "1.0", `"1.0" is not a long, so Embulk skips the row`},
		{"double", "INT", "2.0", "2.5", "2.5 is rounded to a whole number"},
		{"double", "FLOAT", "0.1", "0.123456789", "0.123456789 has more digits than a floating-point column keeps, and is rounded"},
		{"double", "DOUBLE", "1e300", "NaN", "NaN cannot become a Java double, so Embulk sends NULL"},
		{"double", "DOUBLE(9,2)", "0.01", "0.0001", "1.0E-4 is rounded to fit DOUBLE(9,2)"},
		{"string", "DECIMAL(5,2)", "1.250", "1.255", `"1.255" is rounded to fit DECIMAL(5,2)`},
		{"string", "DATETIME", "", "2020-01-02", `"2020-01-02" is a string, which Embulk does not turn into a timestamp, so it sends NULL`},
		{"string", "TEXT", "寿", "\xff", `"\xff" has bytes that are not in its charset, which Embulk replaces by U+FFFD`},
		{"boolean", "BOOLEAN", "No", "2", `"2" is none of this parser's words for true, so Embulk reads it as false`},
		{timestamp, "DATETIME(6)", "2020-01-02 03:04:05.0", "2020-01-02 03:04:05.6",
			"2020-01-02 03:04:05.6 UTC is rounded in Embulk's staging table, where the column is DATETIME"},
		{timestamp, "DATE", "2020-01-02 00:00:00.0", "2020-01-02 23:00:00.0",
			"2020-01-02 23:00:00 UTC loses its time of day, and is stored as its date in UTC"},
		{timestamp, "DATE", "1582-10-15 00:00:00.0", "1582-10-14 00:00:00.0",
			"1582-10-14 00:00:00 UTC is before October 15, 1582, so Embulk's driver sends its date in the Julian calendar"},
		{timestamp, "DATETIME", "2020-02-29 00:00:00.0", "2021-02-29 00:00:00.0",
			`"2021-02-29 00:00:00.0" is not on the calendar, so Embulk takes a time near it`},
		{timestamp, "DATETIME", "2020-01-02 00:00:00.0 ", "2020-01-02 00:00:00.0 +0900",
			`"2020-01-02 00:00:00.0 +0900" goes on after its format ends, and Embulk ignores the rest`},
	} {
		db.MustExec("DROP TABLE IF EXISTS t", "CREATE TABLE t (v "+c.sqlType+")")
		text := "in: {type: file, path_prefix: d, parser: {type: csv, columns: [{name: v, type: " + c.inputType + "}]}}\n" +
			"out: {type: mysql, table: t, mode: insert, driver_path: connector-j.jar}"
		notes, err := runJobForNotes(t, db, parseJob(t, text, "d.csv", c.preservedValue+"\n"+c.lostValue+"\n"))
		assert.NoError(t, err)
		if diff := cmp.Diff([]string{`d.csv:2: column "v": ` + c.expectedNote}, notes); diff != "" {
			t.Errorf("%s into %s:\n%s", c.inputType, c.sqlType, diff)
		}
	}
}

func TestFailedJobReportsTruncatedLosses(t *testing.T) {
	db := openDatabase(t)
	db.MustExec("CREATE TABLE t (n TINYINT NOT NULL)")
	j := newJob(embulk.Insert, "[]\n\n"+strings.Repeat("{\n\"n\": 200}\n", 1500))
	j.ColumnTypes = map[string]string{"n": "TINYINT NOT NULL"} // LOAD DATA warns, so the file is read twice
	notes, err := runJobForNotes(t, db, j)
	assert.Contains(t, fmt.Sprint(err), "1048")
	expected := []string{
		`the table has no column "s", so Embulk leaves out all its values`,
		`rows.jsonl:1: the row "[]" is not a JSON object, so Embulk skips the row`,
	}
	for row := range 20 {
		expected = append(expected, fmt.Sprintf(`rows.jsonl:%d: column "n": 200 cannot become a Java byte, so Embulk sends NULL`, 4+2*row))
	}
	if diff := cmp.Diff(append(expected, "and 1,480 more like that"), notes); diff != "" {
		t.Error(diff)
	}
}

func TestUnknownOptionIsIgnoredWithWarning(t *testing.T) {
	misspelled := strings.Replace(jsonConfig, "column_options", "colum_options", 1)
	notes, err := runJobForNotes(t, openDatabase(t), parseJob(t, misspelled, "rows", "{}"))
	assert.NoError(t, err)
	assert.Contains(t, fmt.Sprint(notes), "Embulk has no option out.colum_options, and ignores it")
}

func TestBundledDriverDifferencesAreWarnings(t *testing.T) {
	db := openDatabase(t)
	db.MustExec("CREATE TABLE t (at DATETIME, doc TEXT, flag BOOLEAN)")
	text := strings.Replace(jsonConfig, "mode: replace", "mode: insert\n  default_timezone: Asia/Tokyo", 1)
	notes, err := runJobForNotes(t, db, parseJob(t, text, "rows", "{}"))
	assert.NoError(t, err)
	assert.Contains(t, fmt.Sprint(notes), `column "flag" is staged as BIT(1)`, `column "at" is written in Asia/Tokyo`)

	notes, err = runJobForNotes(t, db, parseJob(t, text+"  driver_path: connector-j.jar\n", "rows", "{}"))
	if notes != nil || err != nil {
		t.Errorf("expected no notes with driver_path, got %q, %v", notes, err)
	}
}

func TestLoadEnablesAndRestoresStrictMode(t *testing.T) {
	db := openDatabase(t)
	db.MustExec("CREATE TABLE t (s CHAR(1))", "SET sql_mode = ''")
	_, err := runJob(t, db, newJob(embulk.InsertDirect, `{"s":"ab"}`))
	assert.Contains(t, fmt.Sprint(err), "1406")
	if mode := db.MustExec("SELECT @@sql_mode = ''"); mode != "1" {
		t.Error("expected sql_mode to be restored")
	}
}
