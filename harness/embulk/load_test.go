package embulk_test

import (
	"encoding/json"
	"fmt"
	"io"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"pgregory.net/rapid"

	"idlab/harness/dbresult"
	"idlab/harness/embulk"
	"idlab/harness/lab"
	"idlab/harness/labtest"
	"idlab/harness/labtest/assert"
	"idlab/harness/sqlclient/mysql/query"
)

func newJob(mode embulk.Mode, lines string) embulk.Job {
	return embulk.Job{Table: "t", Mode: mode, Files: embulk.NewInlineFiles("rows.jsonl", lines),
		Columns: []embulk.Column{{Name: "n", Type: embulk.Long}, {Name: "s", Type: embulk.String}}}
}

func runJob(t *testing.T, db labtest.DB, newJob embulk.Job) (statements []string, err error) {
	_, err = embulk.LoadRows(t.Context(), query.ConnSender{Conn: db.Conn}, newJob, func(statement string, _ dbresult.Result) { statements = append(statements, statement) })
	return statements, err
}

func openDatabase(t *testing.T) labtest.DB {
	return labtest.OpenDB(t, labtest.GetSharedMySQL(t, labtest.DefaultServer))
}

func TestEachModeStoresExpectedRows(t *testing.T) {
	const old, added, merged = "1 | old; 2 | old", "1 | old; 2 | old; 2 | new; 3 | new", "1 | old; 2 | new; 3 | new"
	labtest.RunOnEachServer(t, "mysql", func(t *testing.T, name string) {
		db := labtest.OpenDB(t, labtest.GetSharedMySQL(t, name))
		for mode, expected := range map[embulk.Mode]string{
			embulk.Insert: added, embulk.InsertDirect: added, embulk.Merge: merged, embulk.MergeDirect: merged,
			embulk.TruncateInsert: "2 | new; 3 | new", embulk.Replace: "2 | new; 3 | new",
		} {
			key := map[bool]string{true: "PRIMARY KEY"}[expected == merged]
			db.MustExec("DROP TABLE IF EXISTS t", "CREATE TABLE t (n BIGINT "+key+", s TEXT)", "INSERT INTO t VALUES (1, 'old'), (2, 'old')")
			j := newJob(mode, "\uFEFF"+`{"n":2,"s":"new"}`+"\r\n\r\n"+`{"s":"new","other":[{}],"n":"3"}`)
			_, err := runJob(t, db, j)
			if actual := db.MustExec("SELECT * FROM t ORDER BY n, s DESC"); actual != expected || err != nil || db.MustExec("SHOW TABLES") != "t" {
				t.Errorf("%s: expected %s in only t, got %s in %s, %v", mode, expected, actual, db.MustExec("SHOW TABLES"), err)
			}
		}
	})
}

func TestValuesRoundTripWithInsertAndLoadData(t *testing.T) {
	type row struct {
		Index int      `json:"row_index"`
		N     *int64   `json:"n,omitempty"`
		S     *string  `json:"s"`
		D     *float64 `json:"d,string"` // Embulk fails on 1e20 written out in digits
		B     *bool    `json:"b"`
	}
	db := openDatabase(t)
	text := rapid.OneOf(rapid.String(), rapid.StringOf(rapid.RuneFrom([]rune("\\N\t\r\n\x00\x1a'\"%寿🍣 "))), rapid.Just("NULL"), rapid.Just(`\N`))
	assert.CheckProperty(t, func(r *rapid.T) {
		var expected, actual []row
		var lines strings.Builder
		for index := range rapid.IntRange(1, 8).Draw(r, "rows") {
			expected = append(expected, row{index, rapid.Ptr(rapid.Int64(), true).Draw(r, "n"), rapid.Ptr(text, true).Draw(r, "s"),
				rapid.Ptr(rapid.Float64(), true).Draw(r, "d"), rapid.Ptr(rapid.Bool(), true).Draw(r, "b")})
			assert.NoError(t, json.NewEncoder(&lines).Encode(expected[index]))
		}
		j := newJob(embulk.Replace, lines.String())
		j.Columns = append(j.Columns, embulk.Column{Name: "d", Type: embulk.Double}, embulk.Column{Name: "b", Type: embulk.Boolean}, embulk.Column{Name: "row_index", Type: embulk.Long})
		j.DisableLoadData = rapid.Bool().Draw(r, "disable LOAD DATA")
		statements, err := runJob(t, db, j)
		if err != nil || strings.HasPrefix(statements[1], "LOAD DATA") == j.DisableLoadData {
			r.Fatalf("%q, %v", statements, err)
		}
		for index := range expected {
			var storedRow row
			assert.NoError(t, db.QueryRowContext(t.Context(), "SELECT row_index, n, s, d, b FROM t WHERE row_index = ?", index).Scan(&storedRow.Index, &storedRow.N, &storedRow.S, &storedRow.D, &storedRow.B))
			actual = append(actual, storedRow)
		}
		if diff := cmp.Diff(expected, actual); diff != "" {
			r.Fatal(diff)
		}
	})
}

func TestLoadDataMatchesInsertOutcome(t *testing.T) {
	labtest.RunOnEachServer(t, "mysql", func(t *testing.T, name string) {
		db := labtest.OpenDB(t, labtest.GetSharedMySQL(t, name))
		for _, c := range []struct{ lines, sqlType, constraint, expected string }{
			{`{"n":1}` + "\n" + `{"n":1}`, "TEXT", "UNIQUE (n)", "1062"},
			{`{"s":"too long"}`, "VARCHAR(3)", "", "1406"},
			{`{"n":1}`, "TEXT NOT NULL", "", "1048"},
			{`{"s":"🍣"}`, "TEXT CHARACTER SET latin1", "", "1366"},
			{`{"s":"2020-13-45"}`, "DATE", "", "1292"},
			{`{"s":"1.239"}`, "DECIMAL(3, 2)", "", "1.24"},
			{`{"n":1}` + "\n" + `{"n":2}`, "TEXT", "id INT AUTO_INCREMENT PRIMARY KEY", "AUTO_INCREMENT=3"},
		} {
			var outcomes []string
			for _, disableLoadData := range []bool{false, true} {
				db.MustExec("DROP TABLE IF EXISTS t", "CREATE TABLE t SELECT 'old' AS s")
				j := newJob(embulk.Replace, c.lines)
				j.ColumnTypes, j.ColumnOptions = map[string]string{"s": c.sqlType}, map[string]embulk.ColumnOptions{"s": {ValueType: embulk.ValueTypePass}}
				j.CreateTableConstraint, j.DisableLoadData = c.constraint, disableLoadData
				_, err := runJob(t, db, j)
				outcomes = append(outcomes, fmt.Sprint(err, db.MustExec("SELECT * FROM t"), db.MustExec("SHOW CREATE TABLE t"), db.MustExec("SHOW TABLES")))
			}
			if assert.Contains(t, outcomes[0], c.expected); outcomes[0] != outcomes[1] {
				t.Errorf("%s into %s: LOAD DATA resulted in\n%s\nand INSERT in\n%s", c.lines, c.sqlType, outcomes[0], outcomes[1])
			}
		}
	})
}

func TestServerErrorDuringLoadDataIsReported(t *testing.T) {
	db := openDatabase(t)
	db.MustExec("CREATE TABLE t SELECT 'old' AS s", "SET max_heap_table_size = 16384")
	j := newJob(embulk.Replace, strings.Repeat(`{"n":1}`+"\n", 5000))
	j.CreateTableOption, j.ColumnTypes = "ENGINE=MEMORY", map[string]string{"s": "CHAR(200)"}
	_, err := runJob(t, db, j)
	assert.Contains(t, fmt.Sprint(err), "1114", "is full")
	if remaining := db.OpenConnection().MustExec("SELECT * FROM t"); remaining != "old" {
		t.Errorf("expected the table to be unchanged, got %s", remaining)
	}
}

func TestInvalidLineIsReportedAndTargetIsUnchanged(t *testing.T) {
	db := openDatabase(t)
	db.MustExec("CREATE TABLE t (n BIGINT, s TEXT)", "INSERT INTO t VALUES (1, 'old')")
	for line, expected := range map[string]string{
		`{"n":9223372036854775808}`:      `column "n": "9223372036854775808" is not a long, so Embulk would fail`,
		`{"n":2.0}`:                      `column "n": "2.0" is not a long, so Embulk would fail`,
		`{"n":1`:                         "invalid JSON",
		"{\"s\":\"\xff\"}":               "invalid UTF-8",
		"x":                              "invalid JSON",
		`"` + strings.Repeat("x", 5<<20): "longer than the limit of 4 MiB",
	} {
		for _, mode := range []embulk.Mode{embulk.Replace, embulk.TruncateInsert, embulk.InsertDirect} {
			_, err := runJob(t, db, newJob(mode, "{\"n\":5}\n\n"+line+"\n{\"n\":6}"))
			assert.Contains(t, fmt.Sprint(err), "rows.jsonl:3: ", expected)
			if remaining := db.MustExec("SELECT * FROM t") + " in " + db.MustExec("SHOW TABLES"); remaining != "1 | old in t" {
				t.Fatalf("%s: expected the table to be unchanged, got %s", mode, remaining)
			}
		}
	}
}

func TestLoadAppliesOptionsAndQuotesIdentifiers(t *testing.T) {
	db := openDatabase(t)
	j := newJob(embulk.Insert, `{"n":1,"a`+"`"+`; b":"x"}`)
	j.Table, j.Columns[1].Name = "it's a `t`", "a`; b"
	j.CreateTableOption, j.BeforeLoad, j.AfterLoad = "COMMENT 'made'", "SET @order = 'before'", "SET @order = CONCAT(@order, ' after')"
	_, err := runJob(t, db, j)
	assert.NoError(t, err)
	assert.Contains(t, db.MustExec("SELECT *, @order FROM `it's a ``t```"), "1 | x | before after")
	assert.Contains(t, db.MustExec("SHOW CREATE TABLE `it's a ``t```"), "COMMENT='made'")
}

func TestLoadLargerThanMaxAllowedPacketIsComplete(t *testing.T) {
	db := labtest.OpenDB(t, labtest.StartDedicatedMySQL(t, labtest.DefaultServer, lab.Settings{"max_allowed_packet": "1M", "local_infile": "OFF"}))
	j := newJob(embulk.Replace, "")
	j.Files = slices.Repeat(embulk.NewGeneratedFiles(10_000, func(line []byte, n uint64) []byte { return fmt.Appendf(line, `{"n":%d,"s":"%0100d"}`, n, n) }), 2)
	_, err := runJob(t, db, j)
	if actual := db.MustExec("SELECT COUNT(*), SUM(n) FROM t WHERE n = s"); actual != "20000 | 100010000" || err != nil {
		t.Errorf("expected 20,000 rows, got %s, %v", actual, err)
	}
	j.Files[1].Open = func() (io.ReadCloser, error) { return nil, io.ErrUnexpectedEOF }
	if _, err := runJob(t, db, j); err == nil || db.MustExec("SELECT COUNT(*) FROM t") != "20000" {
		t.Errorf("expected an error and no change for an unreadable second file, got %v", err)
	}
}
