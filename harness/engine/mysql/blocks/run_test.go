package blocks_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"idlab/harness/engine/mysql/blocks"
	"idlab/harness/labtest"
	"idlab/harness/labtest/assert"
	"idlab/harness/record"
	"idlab/harness/scenario"
	"idlab/harness/scenario/driver"
)

// tryScenario runs the scenario at path. Each of params has the form name=value.
func tryScenario(t *testing.T, path, serverName string, params ...string) (*record.Record, error) {
	experiment, err := scenario.Open(path, []driver.Engine{blocks.Engine})
	assert.NoError(t, err)
	experiment.Requirements.DedicatedServer = false // the tests use distinct server-wide names
	return labtest.TryExperiment(t, experiment, serverName, params...)
}

func runScenario(t *testing.T, path, serverName string, params ...string) *record.Record {
	t.Helper()
	r, err := tryScenario(t, path, serverName, params...)
	assert.NoError(t, err)
	return r
}

// writeScenario writes text to a temporary file, with backticks in place of each ~~~, and returns its path.
func writeScenario(t *testing.T, text string) string {
	path := filepath.Join(t.TempDir(), "s.md")
	assert.NoError(t, os.WriteFile(path, []byte(strings.ReplaceAll(text, "~~~", "```")), 0o600))
	return path
}

const passingClaim = "## Claim: c\n~~~sql\nDO 1\n~~~\n~~~expect\nok\n~~~\n"

func formatClaim(id, sql, expectation string) string {
	return fmt.Sprintf("## Claim %s: c\n~~~sql\n%s\n~~~\n~~~expect\n%s\n~~~\n", id, sql, expectation)
}

// writeSingleClaim writes a scenario that has one claim, with the ID 1, and returns its path.
func writeSingleClaim(t *testing.T, sql, expectation string) string {
	return writeScenario(t, formatClaim("1", sql, expectation))
}

func TestPastedSQLRunsUnchanged(t *testing.T) {
	labtest.RunOnEachServer(t, "mysql", func(t *testing.T, serverName string) {
		labtest.AssertRecord(t, runScenario(t, "testdata/pasted.md", serverName, "rows=2_000"), labtest.Expected{
			"1": "confirmed", "2": "confirmed", "3": "confirmed", "4": "confirmed",
			"claim_2.1": "2000 | 18446744073709551615 | 0.1 | 1.50",
		})
	})
}

func TestParameterValueCannotEscapeStringLiteral(t *testing.T) {
	for _, value := range []string{"x'); DROP TABLE t; --", `x\`, "a\n```", "<b>", "a -- b"} {
		_, err := tryScenario(t, "testdata/pasted.md", labtest.DefaultServer, "word="+value)
		assert.Contains(t, fmt.Sprint(err), "parameter word")
	}
}

func TestLockWaitRecordsAreDeterministic(t *testing.T) {
	content, err := os.ReadFile("testdata/locks.md")
	assert.NoError(t, err)
	labtest.RunOnEachServer(t, "mysql", func(t *testing.T, serverName string) {
		first := runScenario(t, writeScenario(t, string(content)), serverName)
		labtest.AssertRecord(t, first, labtest.Expected{
			"row": "confirmed", "metadata": "confirmed", "deadlock": "confirmed", "slow": "refuted", "reader": "confirmed",
			"queue": "confirmed", "unexpected": "refuted", "after": "confirmed", "unchecked": "refuted", "background": "confirmed",
			"killed": "confirmed",
		})
		if serverName != labtest.DefaultServer {
			return
		}
		second := runScenario(t, writeScenario(t, "\uFEFF"+strings.ReplaceAll(string(content), "\n", "\r\n")), serverName)
		second.Date, second.Document.ModifiedAt = first.Date, first.Document.ModifiedAt
		if diff := cmp.Diff(first, second, cmpopts.IgnoreUnexported(record.Record{})); diff != "" {
			t.Errorf("the records differ (-first +second):\n%s", diff)
		}
	})
}

func TestMismatchRefutesClaim(t *testing.T) {
	for _, testCase := range []struct{ sql, expectation, outcome string }{
		{"SELECT 1", "2", "1"},
		{"SELECT NULL", "|", "NULL"},
		{"SELECT 'NULL'", "NULL", `"NULL"`},
		{"SELECT 1 UNION SELECT 2", "1", "1; 2"},
		{"SELECT 1", "", "1"},
		{"DO 1", "", "affected 0"},
		{"DO 1", "error 1062", "affected 0"},
		{"DO 1", "warning 1062", "affected 0"},
		{"SELEC 1", "ok", "error 1064"},
		{"SELECT 1", "affected 0", "1"},
	} {
		r := runScenario(t, writeSingleClaim(t, testCase.sql, testCase.expectation), labtest.DefaultServer)
		labtest.AssertRecord(t, r, labtest.Expected{"1": "refuted"})
		assert.Contains(t, r.Claims[0].Reason, "s.md:5: expected", "got “"+testCase.outcome+"”")
	}
}

func TestUncheckedErrorAbortsRun(t *testing.T) {
	_, err := tryScenario(t, writeSingleClaim(t, "DO 1;\nSELECT * FROM missing;\nDO 1", "ok"), labtest.DefaultServer)
	assert.Contains(t, fmt.Sprint(err), "s.md:4:", "1146", "idlab.missing")
}

func TestTimeLimitKillsStatement(t *testing.T) {
	for _, blocks := range []string{
		"~~~sql\nSELECT SLEEP(9876)\n~~~\n",
		"~~~sql conn=b\nDO GET_LOCK('forever', 0)\n~~~\n~~~sql\nDO GET_LOCK('forever', 9876)\n~~~\n",
	} {
		_, err := tryScenario(t, writeScenario(t, "---\ntime_limit: 1s\n---\n"+blocks+passingClaim), labtest.DefaultServer)
		assert.Contains(t, fmt.Sprint(err), "s.md:", "time limit of 1s")
		db := labtest.OpenDB(t, labtest.GetSharedMySQL(t, labtest.DefaultServer))
		running := db.MustExec("SELECT info FROM information_schema.processlist WHERE info LIKE '%(%98' '76)' AND command <> 'Killed'")
		if running != "no rows" {
			t.Errorf("expected no running statement, got %s", running)
		}
	}
}

func TestScenarioIsConfinedToItsSchema(t *testing.T) {
	labtest.RunOnEachServer(t, "mysql", func(t *testing.T, serverName string) {
		otherDB, directory := labtest.OpenDB(t, labtest.GetSharedMySQL(t, serverName)), t.TempDir()
		otherDB.MustExec("CREATE TABLE other SELECT 'unchanged' AS s")
		secretPath := writeScenario(t, "secret")
		for _, sql := range []string{
			"SET GLOBAL max_connections = 1", "SHUTDOWN", "CREATE USER x", "DROP DATABASE sys", "USE `MYSQL`", "USE " + otherDB.Schema.Name,
			"SELECT * FROM mysql.user",
			"DELETE FROM " + otherDB.Schema.Name + ".other", "SELECT 1 INTO OUTFILE '" + directory + "/out'",
			"CREATE TABLE t (s TEXT); LOAD DATA INFILE '" + secretPath + "' INTO TABLE t",
		} {
			r := runScenario(t, writeSingleClaim(t, sql, "error 1044 or 1045 or 1142 or 1227 or 1290"), serverName)
			if r.Claims[0].Verdict != record.Confirmed {
				t.Errorf("%s: expected a privilege error, got %s", sql, r.Claims[0].Reason)
			}
		}
		for _, tableOptions := range []string{
			"ENGINE=InnoDB DATA DIRECTORY '%s'", "ENGINE=MyISAM DATA DIRECTORY '%s'",
			"; ALTER TABLE t PARTITION BY HASH (n) (PARTITION p DATA DIRECTORY '%s')",
			`; SET @s = "ALTER TABLE t PARTITION BY HASH (n) (PARTITION p DATA DIR" "ECTORY '%s')"; PREPARE s FROM @s; EXECUTE s`,
		} {
			// The outcome differs between servers. The test checks the directory below.
			_, _ = tryScenario(t, writeSingleClaim(t, fmt.Sprintf("CREATE TABLE t (n INT) "+tableOptions, directory), "ok"), serverName)
		}
		labtest.AssertRecord(t, runScenario(t, writeSingleClaim(t, "SELECT LOAD_FILE('"+secretPath+"')", "NULL"), serverName), labtest.Expected{"1": "confirmed"})
		// The comment defeats the check at parse time, so this tests the check when the server requests the file.
		_, err := tryScenario(t, writeSingleClaim(t, "CREATE TABLE t (s TEXT); LOAD /**/ DATA LOCAL INFILE '"+secretPath+"' INTO TABLE t", "ok"), serverName)
		assert.Contains(t, fmt.Sprint(err), "outside the scenario's directory")
		if files, _ := os.ReadDir(directory); len(files) > 0 {
			t.Errorf("expected no files, got %v", files)
		}
		if actual := otherDB.MustExec("SELECT * FROM other"); actual != "unchanged" {
			t.Errorf("expected the row \"unchanged\" in the other schema, got %q", actual)
		}
	})
}

func TestLargeResultIsTruncated(t *testing.T) {
	r := runScenario(t, writeSingleClaim(t, "CREATE TABLE d (n INT); INSERT INTO d VALUES (0),(1),(2),(3),(4),(5),(6),(7),(8),(9);\nSELECT a.n FROM d a, d b, d c, d e, d f, d g ORDER BY 1", "ok"), labtest.DefaultServer)
	encoded, err := r.Encode()
	assert.NoError(t, err)
	if assert.Contains(t, string(encoded), "the first 20 of 1,000,000 rows", "1000000 rows, digest"); len(encoded) > 9000 {
		t.Errorf("expected a record of at most 9000 bytes, got %d", len(encoded))
	}
}

func TestDeniedStatementRefutesNoClaim(t *testing.T) {
	r := runScenario(t, writeScenario(t, formatClaim("read", "SELECT COUNT(*) FROM mysql.user", "0")+
		formatClaim("wrong", "SELECT 1", "2")+
		formatClaim("set", "SET GLOBAL auto_increment_increment = 5; DO 1", "ok")+
		formatClaim("follows", "SELECT @@global.auto_increment_increment", "5")+
		formatClaim("right", "SELECT 1", "1")+
		formatClaim("broken", "SELECT * FROM missing; DO 1", "ok")+
		formatClaim("last", "SELECT 1", "1")), labtest.DefaultServer)
	labtest.AssertRecord(t, r, labtest.Expected{
		"read": "inconclusive", "wrong": "refuted", "set": "inconclusive", "follows": "inconclusive",
		"right": "confirmed", "broken": "inconclusive", "last": "inconclusive",
	})
	assert.Contains(t, r.Claims[0].Reason, "s.md:3", "confines", "1142")

	r = runScenario(t, writeScenario(t, "~~~sql\nSET GLOBAL auto_increment_increment = 5\n~~~\n"+passingClaim), labtest.DefaultServer)
	labtest.AssertRecord(t, r, labtest.Expected{"1": "inconclusive"})
}

func TestUnexpectedLockWaitRefutesOnlyItsClaim(t *testing.T) {
	const setup = passingClaim + "~~~sql\nCREATE TABLE t (id INT PRIMARY KEY); BEGIN; INSERT INTO t VALUES (1)\n~~~\n## Claim unexpected: c\n"
	for _, testCase := range []struct{ blocks, lastVerdict string }{
		// The wait ends later, with an error.
		{"~~~sql conn=b\nINSERT INTO t VALUES (1)\n~~~\n~~~expect\nok\n~~~\n~~~sql\nCOMMIT\n~~~\n", "confirmed"},
		// The statement is cancelled, and a later one depends on its effect.
		{"~~~sql conn=b\nALTER TABLE t ADD n INT\n~~~\n~~~expect\nok\n~~~\n~~~sql conn=b\nSELECT n FROM t\n~~~\n",
			"inconclusive"},
	} {
		r := runScenario(t, writeScenario(t, setup+testCase.blocks+passingClaim), labtest.DefaultServer)
		labtest.AssertRecord(t, r, labtest.Expected{"1": "confirmed", "unexpected": "refuted", "3": testCase.lastVerdict})
	}
	// The blocked statement and the next block belong to different claims.
	r := runScenario(t, writeScenario(t, setup+"~~~expect\nok\n~~~\n~~~sql conn=b\nDELETE FROM t\n~~~\n"+strings.Replace(passingClaim, "sql", "sql conn=b", 1)), labtest.DefaultServer)
	labtest.AssertRecord(t, r, labtest.Expected{"1": "confirmed", "unexpected": "inconclusive", "3": "inconclusive"})
}

func TestCheckWaitsForExpectedServerTimeout(t *testing.T) {
	r := runScenario(t, writeScenario(t, "~~~sql\nCREATE TABLE t SELECT 1 AS n; BEGIN; DELETE FROM t; DO GET_LOCK('brief', 0)\n~~~\n## Claim: c\n"+
		"~~~sql conn=b\nSET innodb_lock_wait_timeout = 2; DELETE FROM t\n~~~\n~~~sql conn=c\nSELECT GET_LOCK('brief', 4)\n~~~\n"+
		"~~~expect conn=b\nerror 1205\n~~~\n~~~expect conn=c\n0\n~~~\n"), labtest.DefaultServer)
	labtest.AssertRecord(t, r, labtest.Expected{"1": "confirmed"})
}

func TestBlockOptions(t *testing.T) {
	labtest.RunOnEachServer(t, "mysql", func(t *testing.T, serverName string) {
		labtest.AssertRecord(t, runScenario(t, "testdata/options.md", serverName), labtest.Expected{
			"repeat": "confirmed", "last": "confirmed", "servers": "confirmed", "settings": "confirmed", "restart": "confirmed",
			"warning": "confirmed", "results": "confirmed", "placeholder": "inconclusive",
		})
	})
}

func TestUncheckedErrorInEarlyRoundAbortsRun(t *testing.T) {
	_, err := tryScenario(t, writeScenario(t, "~~~sql\nCREATE TABLE t (n TINYINT)\n~~~\n~~~sql repeat=200\nINSERT INTO t VALUES (${i})\n~~~\n"), labtest.DefaultServer)
	assert.Contains(t, fmt.Sprint(err), "s.md:5:", "1264")
}

func TestRecordOmitsEmbulkSecrets(t *testing.T) {
	const job = "in: {type: file, path_prefix: d, parser: {type: json, columns: [{name: user, type: long}]}} # was hunter2\n" +
		"out: {type: mysql, table: t, mode: insert, password: hunter2, options: {password: hunter2}, column_options: {user: {type: INT}}}\n"
	r := runScenario(t, writeScenario(t, "~~~data name=d\n{}\n~~~\n~~~embulk\n"+job+
		"~~~\n~~~embulk skip\nin: {secret_access_key: &k hunter2}\n~~~\n"+
		"~~~embulk skip\npassword: hunter2: {{ env }}\n~~~\n"), labtest.DefaultServer)
	encoded, err := r.Encode()
	assert.NoError(t, err)
	assert.Contains(t, string(encoded), "mode: insert", "user: {type: INT}")
	assert.NotContains(t, string(encoded), "hunter2")
}
