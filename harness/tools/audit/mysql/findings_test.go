package mysql_test

import (
	"fmt"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"idlab/harness/labtest"
	"idlab/harness/labtest/assert"
	"idlab/harness/sqlclient/mysql/query"
	"idlab/harness/tools/audit"
)

// findingCase is a schema with a problem.
type findingCase struct {
	// serverPrefix selects the servers on which the problem can occur.
	serverPrefix string
	// An earlier audit runs between setup and change.
	setup, change string
	findings      []string
	// probe fails with one of errorCodes until the fix statements have run.
	probe, errorCodes string
	// expectedDefinitions must occur in SHOW CREATE TABLE after the fix.
	expectedDefinitions []string
}

var findingCases = map[string]findingCase{
	"an exhausted key with references of every kind": {
		setup: `CREATE TABLE users (id TINYINT UNSIGNED AUTO_INCREMENT PRIMARY KEY COMMENT 'it''s, mine', boss TINYINT UNSIGNED,
				CONSTRAINT own FOREIGN KEY (boss) REFERENCES users (id));
			CREATE TABLE profiles (owner TINYINT UNSIGNED PRIMARY KEY,
				CONSTRAINT near FOREIGN KEY (owner) REFERENCES users (id) ON DELETE CASCADE);
			CREATE TABLE photos (shows TINYINT UNSIGNED, CONSTRAINT far FOREIGN KEY (shows) REFERENCES profiles (owner));
			CREATE TABLE logins (user_id TINYINT UNSIGNED NOT NULL DEFAULT 7);
			INSERT INTO users (id) VALUES (255); INSERT INTO profiles VALUES (255); INSERT INTO photos VALUES (255)`,
		findings: []string{"dead users.id"},
		probe: `INSERT INTO users () VALUES (); INSERT INTO profiles VALUES (256); INSERT INTO photos VALUES (256);
			INSERT INTO logins VALUES (256)`,
		errorCodes:          "1062 167",
		expectedDefinitions: []string{"COMMENT 'it''s, mine'", "ON DELETE CASCADE", "CONSTRAINT `own`", "CONSTRAINT `far`", "NOT NULL DEFAULT"},
	},
	"an exhausted BIGINT": {
		setup:    "CREATE TABLE t (id BIGINT AUTO_INCREMENT PRIMARY KEY); INSERT INTO t VALUES (9223372036854775807)",
		findings: []string{"dead t.id"},
		probe:    "INSERT INTO t VALUES ()", errorCodes: "1062 167 1467",
	},
	"one ID left": {
		setup:    "CREATE TABLE t (id TINYINT AUTO_INCREMENT PRIMARY KEY); INSERT INTO t VALUES (126)",
		findings: []string{"nearly_full t.id"},
	},
	"references that are too narrow": {
		setup: `CREATE TABLE tickets (id BIGINT AUTO_INCREMENT PRIMARY KEY) AUTO_INCREMENT = 4000000000;
			CREATE TABLE scans (ticket_id INT, first_ticket_id INT UNSIGNED, last_ticket_id BIGINT)`,
		findings: []string{"reference_overflowed scans.ticket_id", "nearly_full scans.first_ticket_id"},
		probe:    "INSERT INTO tickets VALUES (); INSERT INTO scans (ticket_id) VALUES (LAST_INSERT_ID())", errorCodes: "1264",
	},
	"a name that a foreign key contradicts": {
		setup: `CREATE TABLE tags (id BIGINT AUTO_INCREMENT PRIMARY KEY) AUTO_INCREMENT = 4000000000;
			CREATE TABLE labels (id INT PRIMARY KEY); CREATE TABLE notes (tag_id INT, FOREIGN KEY (tag_id) REFERENCES labels (id))`,
	},
	"a counter behind its rows": {
		serverPrefix: "mysql-5.7",
		setup: `CREATE TABLE t (id INT AUTO_INCREMENT PRIMARY KEY); INSERT INTO t VALUES (), (), ();
			UPDATE t SET id = id + 3`,
		findings: []string{"counter_behind t.id"},
		probe:    "INSERT INTO t VALUES ()", errorCodes: "1062",
	},
	"a counter that a cascade left behind": {
		serverPrefix: "mysql-8",
		setup: `CREATE TABLE p (n INT PRIMARY KEY); INSERT INTO p VALUES (1), (2), (4), (5);
			CREATE TABLE t (id INT AUTO_INCREMENT PRIMARY KEY, FOREIGN KEY (id) REFERENCES p (n) ON UPDATE CASCADE);
			INSERT INTO t VALUES (); UPDATE p SET n = 3 WHERE n = 1`,
		findings: []string{"counter_behind t.id"},
		probe:    "INSERT INTO t VALUES (), ()", errorCodes: "1062",
	},
	"a migration that dropped the attribute": {
		setup: `CREATE TABLE t (id INT AUTO_INCREMENT PRIMARY KEY) AUTO_INCREMENT = 500;
			CREATE TABLE to_uuid LIKE t; CREATE TABLE dropped LIKE t`,
		change: `ALTER TABLE t CHANGE id ID BIGINT NOT NULL; CREATE TABLE child (n BIGINT, FOREIGN KEY (n) REFERENCES t (ID));
			ALTER TABLE to_uuid MODIFY id CHAR(36) NOT NULL; DROP TABLE dropped`,
		findings: []string{"lost_auto_increment t.ID"},
		probe:    "INSERT INTO t VALUES (); INSERT INTO child VALUES (500)", errorCodes: "1364",
	},
	"a key that fills quickly": {
		setup: `CREATE TABLE quick (id INT AUTO_INCREMENT PRIMARY KEY); CREATE TABLE slow LIKE quick;
			CREATE TABLE notes (slow_id MEDIUMINT)`,
		change:   "INSERT INTO quick VALUES (200000000); INSERT INTO slow VALUES (400000)",
		findings: []string{"full_soon quick.id", "full_soon notes.slow_id"},
	},
	"a row with ID 0 in a column that lost the attribute": {
		setup:    "CREATE TABLE t (id INT AUTO_INCREMENT PRIMARY KEY, n INT); INSERT INTO t VALUES (1, 1), (2, 2)",
		change:   "ALTER TABLE t MODIFY id INT NOT NULL DEFAULT 0 COMMENT ' DEFAULT 1'; INSERT INTO t (n) VALUES (3)",
		findings: []string{"lost_auto_increment t.id"},
		probe:    "INSERT INTO t (n) VALUES (4)", errorCodes: "1062",
		expectedDefinitions: []string{"NOT NULL AUTO_INCREMENT COMMENT ' DEFAULT 1'", "AUTO_INCREMENT=4 "},
	},
	"a table restored from an older dump": {
		setup:    "CREATE TABLE t (id INT AUTO_INCREMENT PRIMARY KEY); INSERT INTO t VALUES (40), (900)",
		change:   "DROP TABLE t; CREATE TABLE t (id INT AUTO_INCREMENT PRIMARY KEY); INSERT INTO t VALUES (40)",
		findings: []string{"counter_went_back t.id"}, expectedDefinitions: []string{"AUTO_INCREMENT=901 "},
	},
	"a table restored from before it was widened": {
		setup:    "CREATE TABLE t (id INT AUTO_INCREMENT PRIMARY KEY); INSERT INTO t VALUES (900)",
		change:   "DROP TABLE t; CREATE TABLE t (id TINYINT AUTO_INCREMENT PRIMARY KEY)",
		findings: []string{"counter_went_back t.id"}, expectedDefinitions: []string{"`id` bigint", "AUTO_INCREMENT=901 "},
	},
	"a key past its last partition": {
		setup: `CREATE TABLE t (id BIGINT AUTO_INCREMENT PRIMARY KEY) COMMENT 'PARTITION BY LIST (id)' PARTITION BY RANGE (id)
			(PARTITION p0 VALUES LESS THAN (10), PARTITION p_max VALUES LESS THAN (50) COMMENT 'VALUES LESS THAN MAXVALUE');
			INSERT INTO t VALUES (49)`,
		findings: []string{"dead t.id"},
		probe:    "INSERT INTO t VALUES ()", errorCodes: "1526",
	},
	"a last partition that ends near the type's maximum": {
		setup: `CREATE TABLE t (id TINYINT AUTO_INCREMENT, n INT, PRIMARY KEY (id, n)) PARTITION BY RANGE COLUMNS (id, n)
			(PARTITION p0 VALUES LESS THAN (120, 0)); INSERT INTO t VALUES (119, 0)`,
		findings: []string{"dead t.id"},
		probe:    "INSERT INTO t VALUES (NULL, 0), (128, 0)", errorCodes: "1526",
	},
	"a reference past its last partition": {
		setup: `CREATE TABLE posts (id INT AUTO_INCREMENT PRIMARY KEY) AUTO_INCREMENT = 100;
			CREATE TABLE likes (post_id INT) PARTITION BY RANGE (post_id) (PARTITION p0 VALUES LESS THAN (100))`,
		findings: []string{"reference_overflowed likes.post_id"},
		probe:    "INSERT INTO likes VALUES (100)", errorCodes: "1526",
	},
	"a restarted sequence": {
		serverPrefix: "mariadb",
		setup:        "CREATE SEQUENCE s INCREMENT -3 NOCACHE; DO NEXTVAL(s), NEXTVAL(s), NEXTVAL(s)",
		change:       "ALTER SEQUENCE s RESTART",
		findings:     []string{"counter_went_back s."},
	},
	"a sequence past its column": {
		serverPrefix: "mariadb",
		setup: `CREATE SEQUENCE s START WITH 32767 NOCACHE; CREATE TABLE t (n SMALLINT PRIMARY KEY DEFAULT NEXTVAL(s));
			INSERT INTO t VALUES ()`,
		findings: []string{"dead t.n"},
		probe:    "INSERT INTO t VALUES ()", errorCodes: "1264",
	},
	"sequences at their own ends": {
		serverPrefix: "mariadb",
		setup: `CREATE SEQUENCE up MAXVALUE 2 NOCACHE; CREATE SEQUENCE down INCREMENT -1 MINVALUE -2 NOCACHE;
			CREATE SEQUENCE round MAXVALUE 2 CYCLE NOCACHE; CREATE SEQUENCE fresh; CREATE SEQUENCE falling INCREMENT -1;
			DO NEXTVAL(up), NEXTVAL(up), NEXTVAL(down), NEXTVAL(down), NEXTVAL(round), NEXTVAL(round)`,
		findings: []string{"dead down.", "dead up."},
		probe:    "SELECT NEXTVAL(up), NEXTVAL(down)", errorCodes: "4084",
	},
	"a sequence behind restored rows": {
		serverPrefix: "mariadb",
		setup: `CREATE SEQUENCE s INCREMENT 2; CREATE TABLE t (n INT PRIMARY KEY DEFAULT NEXTVAL(s));
			INSERT INTO t VALUES (1), (3), (5); CREATE TABLE repeats (n INT DEFAULT NEXTVAL(s), KEY (n));
			INSERT INTO repeats VALUES (9); CREATE SEQUENCE used; CREATE TABLE well (n INT PRIMARY KEY DEFAULT NEXTVAL(used));
			INSERT INTO well VALUES (), ()`,
		findings: []string{"counter_behind t.n"},
		probe:    "INSERT INTO t VALUES ()", errorCodes: "1062",
	},
	"a lost sequence, and a table with history": {
		serverPrefix: "mariadb",
		setup: `CREATE SEQUENCE s; CREATE TABLE t (n INT PRIMARY KEY DEFAULT NEXTVAL(s));
			CREATE TABLE old (id TINYINT AUTO_INCREMENT PRIMARY KEY) AUTO_INCREMENT = 120 WITH SYSTEM VERSIONING`,
		change:   "ALTER TABLE t MODIFY n BIGINT NOT NULL",
		findings: []string{"lost_auto_increment t.n", "nearly_full old.id"},
		probe:    "INSERT INTO t VALUES ()", errorCodes: "1364",
	},
}

func TestEachFindingIsReproducibleAndFixedByItsStatements(t *testing.T) {
	labtest.RunOnEachServer(t, "mysql", func(t *testing.T, server string) {
		for name, c := range findingCases {
			if strings.HasPrefix(server, c.serverPrefix) {
				t.Run(name, func(t *testing.T) { c.runCase(t, labtest.OpenDB(t, labtest.GetSharedMySQL(t, server))) })
			}
		}
	})
}

func (c findingCase) runCase(t *testing.T, db labtest.DB) {
	account := createReader(db)
	db.MustExec(strings.Split(c.setup, ";")...)
	previous := runAudit(t, account, nil)
	previous.TakenAt = previous.TakenAt.Add(-24 * time.Hour)
	if c.change != "" {
		db.MustExec(strings.Split(c.change, ";")...)
	}
	report := runAudit(t, account, previous)
	var actual []string
	for _, f := range report.Findings {
		actual = append(actual, fmt.Sprintf("%s %s.%s", f.Kind, f.Table, f.Column))
	}
	if diff := cmp.Diff(c.findings, actual); diff != "" || (report.Status == audit.StatusDanger) != (actual != nil) {
		t.Fatalf("(-expected +actual):\n%s\n%s", diff, report.FormatVerbose())
	}
	if repeated := runAudit(t, account, report); c.probe != "" && repeated.Status != audit.StatusDanger {
		t.Errorf("the next audit reported no danger:\n%s", repeated)
	}
	if c.probe != "" {
		assert.Contains(t, c.errorCodes, findErrorCode(t, db, c.probe))
	}

	rowsBefore := readRows(t, db)
	for _, f := range report.Findings {
		db.MustExec(f.FixStatements...)
	}
	assertEqual(t, rowsBefore, readRows(t, db))
	if c.probe != "" {
		assert.Contains(t, "none", findErrorCode(t, db, c.probe))
	}
	report.TakenAt = previous.TakenAt
	reportAfterFix := runAudit(t, account, report)
	if reportAfterFix.Status != audit.StatusOK {
		t.Errorf("after the fix of\n%s\nthere is still\n%s", report, reportAfterFix)
	}
	assert.Contains(t, readDefinitions(t, db), c.expectedDefinitions...)
}

func TestASequenceWhoseCacheHidesItsPositionIsReported(t *testing.T) {
	db := labtest.OpenDB(t, labtest.GetSharedMySQL(t, "mariadb-10.11"))
	db.MustExec("CREATE SEQUENCE s", "CREATE TABLE t (n INT PRIMARY KEY DEFAULT NEXTVAL(s))", "INSERT INTO t VALUES (1), (2)")
	assert.Contains(t, "1062", findErrorCode(t, db, "INSERT INTO t VALUES ()"))
	assert.Contains(t, runAudit(t, createReader(db), nil).FormatVerbose(), "cannot be seen", "its cache hides")
}

func TestNoTableIsScanned(t *testing.T) {
	labtest.RunOnEachServer(t, "mysql", func(t *testing.T, server string) {
		db := labtest.OpenDB(t, labtest.StartDedicatedMySQL(t, server, nil))
		db.MustExec("CREATE TABLE plain (id INT AUTO_INCREMENT PRIMARY KEY, n INT)", "INSERT INTO plain VALUES ()")
		for range 15 {
			db.MustExec("INSERT INTO plain (n) SELECT n FROM plain")
		}
		tableDefinitions := []string{
			"(id INT AUTO_INCREMENT, n INT, KEY (id DESC))",
			"(id INT AUTO_INCREMENT PRIMARY KEY, n INT) ENGINE=MEMORY",
			"(id INT AUTO_INCREMENT, n INT, KEY (n, id)) ENGINE=MyISAM",
			"(id INT AUTO_INCREMENT PRIMARY KEY, n INT) PARTITION BY HASH (id) PARTITIONS 2",
			"(id INT AUTO_INCREMENT, n INT, KEY (id) /*!80000 INVISIBLE */ /*M! IGNORED */)",
		}
		for i, tableDefinition := range tableDefinitions {
			db.MustExec(fmt.Sprint("CREATE TABLE t", i, tableDefinition), fmt.Sprintf("INSERT INTO t%d SELECT * FROM plain", i))
		}
		countHandlerReads := func() (sum int) {
			rows, err := query.RunWithoutWarnings(t.Context(), db.Conn, "SHOW GLOBAL STATUS LIKE 'Handler_read%'")
			assert.NoError(t, err)
			for _, row := range rows.Rows {
				n, _ := strconv.Atoi(row[1].Text)
				sum += n
			}
			return sum
		}
		account, initialReadCount := createReader(db), countHandlerReads()
		report := runAudit(t, account, nil)
		if n := countHandlerReads() - initialReadCount; n > 20_000 || len(report.Findings) != 1 {
			t.Errorf("the server read %d rows, where each table has 32,768, for:\n%s", n, report.FormatVerbose())
		}
	})
}

func TestAKeyIsExhaustedExactlyWhenAnInsertFails(t *testing.T) {
	labtest.RunOnEachServer(t, "mysql", func(t *testing.T, server string) {
		db := labtest.OpenDB(t, labtest.StartDedicatedMySQL(t, server, nil))
		account := createReader(db)
		// The last ID is the type's maximum, one below it, or further below.
		for _, increment := range []int{1, 3, 5, 10} {
			db.MustExec(fmt.Sprintf("SET GLOBAL auto_increment_increment = %[1]d, SESSION auto_increment_increment = %[1]d", increment))
			db.MustExec("DROP TABLE IF EXISTS t", "CREATE TABLE t (id TINYINT AUTO_INCREMENT PRIMARY KEY) AUTO_INCREMENT = 121")
			for hasFailed := false; !hasFailed; {
				report := runAudit(t, account, nil)
				hasFailed = findErrorCode(t, db, "INSERT INTO t VALUES ()") != "none"
				if hasFailed != (report.Findings[0].Kind == audit.KindExhausted) {
					t.Errorf("increment %d: insert failure (%t) does not match the finding in:\n%s", increment, hasFailed, report)
				}
			}
		}
	})
}
