package mysql_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"idlab/harness/lab"
	"idlab/harness/labtest"
	"idlab/harness/labtest/assert"
	"idlab/harness/tools/audit"
)

func assertColumns(t *testing.T, report *audit.Report, expected ...string) {
	t.Helper()
	var actual []string
	for _, c := range report.Columns {
		if c.PercentUsed == nil {
			actual = append(actual, c.Table+" unknown")
		} else {
			actual = append(actual, fmt.Sprintf("%s %s %s/%s %.0f%%", c.Table, c.Type, c.NextID, c.MaxID, *c.PercentUsed))
		}
	}
	if diff := cmp.Diff(expected, actual); diff != "" {
		t.Errorf("(-expected +actual):\n%s\n%s", diff, report)
	}
}

func TestEveryKindOfKeyDeclarationIsRead(t *testing.T) {
	labtest.RunOnEachServer(t, "mysql", func(t *testing.T, name string) {
		db := labtest.OpenDB(t, labtest.GetSharedMySQL(t, name))
		db.MustExec("CREATE TABLE top (id TINYINT AUTO_INCREMENT PRIMARY KEY)", "INSERT INTO top VALUES (127)",
			"CREATE TABLE serial (id SERIAL) AUTO_INCREMENT = 17000000000000000001",
			"CREATE TABLE filled (id SMALLINT(3) ZEROFILL AUTO_INCREMENT, KEY (id)) AUTO_INCREMENT = 52429",
			"CREATE TABLE `odd ``'.表` (n INT PRIMARY KEY, `a b` INT1 AUTO_INCREMENT UNIQUE COMMENT 'AUTO_INCREMENT=1 unsigned') AUTO_INCREMENT = 77",
			"CREATE TABLE parts (id MEDIUMINT AUTO_INCREMENT PRIMARY KEY) PARTITION BY HASH (id) PARTITIONS 3", "INSERT INTO parts VALUES (4194303)",
			"CREATE TABLE myisam (id INT UNSIGNED AUTO_INCREMENT PRIMARY KEY) ENGINE=MyISAM AUTO_INCREMENT = 1717986919",
			"CREATE TABLE memory (id BOOL AUTO_INCREMENT PRIMARY KEY) ENGINE=MEMORY", "INSERT INTO memory VALUES (38)",
			"CREATE TABLE fresh (id BIGINT AUTO_INCREMENT PRIMARY KEY)",
			"CREATE TABLE grouped (g INT, id TINYINT AUTO_INCREMENT, PRIMARY KEY (g, id)) ENGINE=MyISAM", "INSERT INTO grouped VALUES (1, 120)",
			"CREATE TABLE keyless (id INT)", "CREATE VIEW v AS SELECT * FROM top")
		report := runAudit(t, createReader(db), nil)
		report.Columns[0].NextID = strings.Replace(report.Columns[0].NextID, "128", "127", 1) // MariaDB's counter exceeds the maximum
		assertColumns(t, report, "top tinyint 127/127 100%", "serial bigint unsigned 17000000000000000001/18446744073709551615 92%",
			"filled smallint unsigned 52429/65535 80%", "odd `'.表 tinyint 77/127 60%", "parts mediumint 4194304/8388607 50%",
			"myisam int unsigned 1717986919/4294967295 40%", "memory tinyint 39/127 30%", "fresh bigint 1/9223372036854775807 0%", "grouped unknown")
		if len(report.Findings) != 4 || report.TableCount != 10 {
			t.Errorf("expected 3 keys above the threshold and 1 unreadable in 10 tables, got %d findings in %d", len(report.Findings), report.TableCount)
		}
	})
}

func TestFloatAndInvisibleKeysAreRead(t *testing.T) {
	db := labtest.OpenDB(t, labtest.GetSharedMySQL(t, "mysql-8.0"))
	db.MustExec("CREATE TABLE floating (id FLOAT AUTO_INCREMENT PRIMARY KEY) AUTO_INCREMENT = 8388609",
		"CREATE TABLE hidden (n INT, id TINYINT AUTO_INCREMENT INVISIBLE PRIMARY KEY) AUTO_INCREMENT = 14",
		"SET sql_generate_invisible_primary_key = ON", "CREATE TABLE given (n INT)", "INSERT INTO given VALUES (1)")
	assertColumns(t, runAudit(t, createReader(db), nil), "floating float 8388609/16777216 50%", "hidden tinyint 14/127 10%", "given bigint unsigned 2/18446744073709551615 0%")
}

func TestCachedClosedAndLockedTablesAreNotMisread(t *testing.T) {
	labtest.RunOnEachServer(t, "mysql", func(t *testing.T, name string) {
		m := labtest.StartDedicatedMySQL(t, name, nil)
		db := labtest.OpenDB(t, m)
		account := createReader(db)
		db.MustExec("CREATE TABLE a (id TINYINT AUTO_INCREMENT PRIMARY KEY)", "CREATE TABLE b LIKE a", "INSERT INTO a VALUES (1)", "INSERT INTO b VALUES (13)",
			"SELECT auto_increment FROM information_schema.tables WHERE table_schema = DATABASE()", "INSERT INTO a VALUES (121)")
		const a, b = "a tinyint 122/127 95%", "b tinyint 14/127 10%"
		t.Log("with stale cached statistics")
		assertColumns(t, runAudit(t, account, nil), a, b)

		t.Log("after a restart, when no table is open")
		db.Schema.CloseSessions(t.Context())
		assert.NoError(t, m.Restart(t.Context(), lab.Settings{"sql_mode": "ANSI"}))
		assertColumns(t, runAudit(t, account, nil), a, b)

		t.Log("while a table is locked: the counter is correct or unknown")
		db = db.OpenConnection()
		db.MustExec("FLUSH TABLES", "LOCK TABLES a WRITE", "ALTER TABLE a ADD n INT")
		if lockedReport := runAudit(t, account, nil); lockedReport.Columns[0].Table == "a" {
			assertColumns(t, lockedReport, a, b)
		} else {
			assertColumns(t, lockedReport, b, "a unknown")
		}
		db.MustExec("UNLOCK TABLES")
	})
}

func TestATableBeingRenamedIsUnknown(t *testing.T) {
	labtest.RunOnEachServer(t, "mysql", func(t *testing.T, name string) {
		m := labtest.GetSharedMySQL(t, name)
		db := labtest.OpenDB(t, m)
		db.MustExec("CREATE TABLE a (id INT UNSIGNED AUTO_INCREMENT PRIMARY KEY)", "CREATE TABLE b LIKE a", "CREATE TABLE z (n INT)")
		account, renamer, renamed := createReader(db), db.OpenConnection(), make(chan error)
		// The rename takes its locks in order of name, so it holds a while it waits for z.
		db.MustExec("BEGIN", "SELECT * FROM z")
		go func() { _, err := renamer.ExecContext(t.Context(), "RENAME TABLE a TO a2, z TO z2"); renamed <- err }()
		for db.MustExec("SELECT COUNT(*) FROM information_schema.processlist WHERE db = DATABASE() AND state LIKE 'Waiting for%'") == "0" {
			time.Sleep(10 * time.Millisecond)
		}
		assertColumns(t, runAudit(t, account, nil), "b int unsigned 1/4294967295 0%", "a unknown")
		db.MustExec("ROLLBACK")
		assert.NoError(t, <-renamed)
	})
}

func TestHiddenTablesAndColumnsAreReported(t *testing.T) {
	labtest.RunOnEachServer(t, "mysql", func(t *testing.T, name string) {
		db := labtest.OpenDB(t, labtest.GetSharedMySQL(t, name))
		db.MustExec("CREATE TABLE t (id TINYINT AUTO_INCREMENT PRIMARY KEY, n INT)", "INSERT INTO t VALUES (120, 1)")
		assert.Contains(t, runAudit(t, db.CreateAccount("nothing", "x"), nil).String(), "No tables are visible")
		assertColumns(t, runAudit(t, db.CreateAccount("one_column", "x", "SELECT (n) ON t"), nil), "t unknown")
	})
}

func TestBurnedIDsReferencesAndTrend(t *testing.T) {
	db := labtest.OpenDB(t, labtest.GetSharedMySQL(t, labtest.DefaultServer))
	db.MustExec("CREATE TABLE categories (id INT AUTO_INCREMENT PRIMARY KEY)", "INSERT INTO categories VALUES (1), (1000)", "ANALYZE TABLE categories",
		"CREATE TABLE posts (categoryId SMALLINT, category_id INT, paid TINYINT)")
	account := createReader(db)
	previous := runAudit(t, account, nil)
	if c := previous.Columns[0]; c.RowEstimate != "2" || c.BurnedIDEstimate != "998" || len(previous.References) != 1 {
		t.Errorf("unexpected report:\n%s", previous)
	}
	assert.Contains(t, previous.FormatVerbose(), "inferred", "posts.categoryId", "categories.id")

	previous.TakenAt = previous.TakenAt.Add(-1000 * 24 * time.Hour)
	assert.Contains(t, runAudit(t, account, previous).FormatVerbose(), "not growing")
	db.MustExec("INSERT INTO categories VALUES (1073742324)") // half of the remaining range
	assert.Contains(t, runAudit(t, account, previous).FormatVerbose(), "full in 2.74 years")
	db.MustExec("TRUNCATE categories")
	assert.Contains(t, runAudit(t, account, previous).FormatVerbose(), "the counter went back")
}
