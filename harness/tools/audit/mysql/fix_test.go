package mysql_test

import (
	"strings"
	"testing"
	"time"

	"github.com/go-sql-driver/mysql"

	"idlab/harness/labtest"
	"idlab/harness/labtest/assert"
)

const ownersAndPets = `CREATE TABLE owners (id TINYINT AUTO_INCREMENT PRIMARY KEY) AUTO_INCREMENT = 120;
	CREATE TABLE pets (keeper TINYINT, CONSTRAINT kept FOREIGN KEY (keeper) REFERENCES owners (id));
	INSERT INTO owners VALUES (1); INSERT INTO pets VALUES (1)`

// failingFixCase is a schema in which the fix must fail without changing anything.
type failingFixCase struct {
	serverPrefix string
	// setup runs before the audit, and afterAudit after it, in a session that stays open.
	setup, afterAudit string
	// prepareAccount returns the account that runs the fix, if it is not the schema's owner.
	prepareAccount func(labtest.DB) *mysql.Config
	expectedError  string
}

var failingFixCases = map[string]failingFixCase{
	"an index that would become too long": {
		setup: ownersAndPets + `; ALTER TABLE owners ADD name VARBINARY(3070), ADD KEY (id, name)`, expectedError: "1071",
	},
	"a foreign key that the audit did not see": {
		setup:         ownersAndPets,
		afterAudit:    "CREATE TABLE bills (payer TINYINT, FOREIGN KEY (payer) REFERENCES owners (id))",
		expectedError: "a foreign key was not visible to the audit",
	},
	"an open transaction": {
		setup: ownersAndPets, afterAudit: "BEGIN; SELECT * FROM owners", expectedError: "1205",
		prepareAccount: func(db labtest.DB) *mysql.Config {
			account := db.Schema.Config.Clone()
			account.Params = map[string]string{"lock_wait_timeout": "1", "autocommit": "0"}
			return account
		},
	},
	"an account that may drop a foreign key but not add it": {
		serverPrefix: "mysql", setup: ownersAndPets, expectedError: "1142",
		prepareAccount: func(db labtest.DB) *mysql.Config {
			return db.CreateAccount("w"+db.Schema.Name, "secret", "SELECT, INSERT, CREATE, DROP, ALTER, LOCK TABLES ON "+db.Schema.Name+".*")
		},
	},
	"a generated value from another time zone": {
		setup: `CREATE TABLE t (id TINYINT AUTO_INCREMENT PRIMARY KEY, sent TIMESTAMP NULL, sent_hour INT AS (HOUR(sent)) STORED);
			SET time_zone = '+09:00'; INSERT INTO t (id, sent) VALUES (120, '2020-01-01 08:00:00')`,
		expectedError: "t.sent_hour was computed in another time_zone",
	},
	"a row that violates a CHECK constraint": {
		serverPrefix: "mysql-8",
		setup: ownersAndPets + `; ALTER TABLE owners ADD seen TIMESTAMP NULL, ADD CONSTRAINT early CHECK (HOUR(seen) < 12);
			SET time_zone = '+09:00'; UPDATE owners SET seen = '2020-01-01 08:00:00'`,
		expectedError: "owners.early is violated by stored rows",
	},
	"a TIMESTAMP column that only a privileged session can keep": {
		serverPrefix: "mysql-5.7", expectedError: "1227",
		setup: "SET explicit_defaults_for_timestamp = 1; " + ownersAndPets + "; ALTER TABLE pets ADD born TIMESTAMP NOT NULL",
	},
	"a negative value stored after the audit": {
		setup:      `CREATE TABLE events (id BIGINT AUTO_INCREMENT PRIMARY KEY) AUTO_INCREMENT = 9000000000000000000`,
		afterAudit: "INSERT INTO events VALUES (-1)", expectedError: "events.id has negative values",
	},
}

func TestAFixThatCannotSucceedLosesNothing(t *testing.T) {
	labtest.RunOnEachServer(t, "mysql", func(t *testing.T, server string) {
		for name, c := range failingFixCases {
			if !strings.HasPrefix(server, c.serverPrefix) {
				continue
			}
			t.Run(name, func(t *testing.T) {
				t.Parallel()
				db := openSchema(t, server, c.setup)
				statements := runAudit(t, createReader(db), nil).Findings[0].FixStatements
				account := db.Schema.Config
				if c.prepareAccount != nil {
					account = c.prepareAccount(db)
				}
				if c.afterAudit != "" {
					db.MustExec(strings.Split(c.afterAudit, ";")...)
				}
				definitions, rows := readNormalizedDefinitions(t, db), readRows(t, db)
				for _, continuesAfterError := range []bool{false, true} {
					assert.Contains(t, strings.Join(runScript(t, account, statements, continuesAfterError), "\n"), c.expectedError)
					assertEqual(t, definitions, readNormalizedDefinitions(t, db))
					assertEqual(t, rows, readRows(t, db))
				}
			})
		}
	})
}

func TestRowsThatAFixWouldChangeAreShown(t *testing.T) {
	labtest.RunOnEachServer(t, "mysql", func(t *testing.T, server string) {
		db := openSchema(t, server, `CREATE TABLE nullable (id INT AUTO_INCREMENT PRIMARY KEY, label CHAR(9));
			CREATE TABLE signed (id BIGINT AUTO_INCREMENT PRIMARY KEY, label CHAR(9));
			INSERT INTO signed VALUES (-4, 'negative'), (9000000000000000000, 'fine')`)
		reader := createReader(db)
		previous := runAudit(t, reader, nil)
		db.MustExec("ALTER TABLE nullable MODIFY id INT NOT NULL", "ALTER TABLE nullable DROP PRIMARY KEY", "ALTER TABLE nullable MODIFY id INT NULL",
			"INSERT INTO nullable VALUES (NULL, 'no ID'), (1, 'fine')")
		report := runAudit(t, reader, previous)
		assertFindings(t, report, "danger", "lost_auto_increment nullable.id", "nearly_full signed.id")
		for i, label := range []string{"no ID", "negative"} {
			f := report.Findings[i]
			rows := queryRows(t, db, f.BlockingQuery)
			if len(f.FixStatements) != 0 || len(rows) != 1 || rows[0][1] != label {
				t.Errorf("%s has the fix %q and the blocking rows %q", f.Table, f.FixStatements, rows)
			}
			assert.Contains(t, report.String(), "No safe fix could be written: "+f.Table+".id has", f.BlockingQuery)
			assert.Contains(t, report.FormatFixScript(), "--   To see the rows: "+f.BlockingQuery)
		}
	})
}

func TestAFractionIsNeverRounded(t *testing.T) {
	db := openSchema(t, "mariadb-10.11", "CREATE TABLE t (id FLOAT AUTO_INCREMENT PRIMARY KEY); INSERT INTO t VALUES (1.5), (16000000)")
	f := runAudit(t, createReader(db), nil).Findings[0]
	assertEqual(t, []string{}, f.FixStatements)
	assertEqual(t, [][]string{{"1.5"}}, queryRows(t, db, f.BlockingQuery))
}

// The delete would leave an orphan if it ran while ON DELETE CASCADE was dropped.
func TestNoWriteRunsWhileAForeignKeyIsDropped(t *testing.T) {
	labtest.RunOnEachServer(t, "mysql", func(t *testing.T, server string) {
		db := openSchema(t, server, strings.Replace(ownersAndPets, "owners (id))", "owners (id) ON DELETE CASCADE)", 1))
		writer, deleteResult := db.OpenConnection(), make(chan error, 1)
		settings := db.MustExec("SELECT @@sql_mode, @@foreign_key_checks, @@lock_wait_timeout, @@autocommit")
		for _, statement := range runAudit(t, createReader(db), nil).Findings[0].FixStatements {
			db.MustExec(statement)
			if !strings.Contains(statement, "`pets` MODIFY `keeper` BIGINT") {
				continue
			}
			go func() { _, err := writer.ExecContext(t.Context(), "DELETE FROM owners"); deleteResult <- err }()
			const countWaiting = "SELECT COUNT(*) FROM information_schema.processlist WHERE db = DATABASE() AND state LIKE 'Waiting for%'"
			for len(deleteResult) == 0 && db.MustExec(countWaiting) == "0" {
				time.Sleep(5 * time.Millisecond)
			}
		}
		assert.NoError(t, <-deleteResult)
		assertEqual(t, nil, readRows(t, db))
		assertEqual(t, settings, db.MustExec("SELECT @@sql_mode, @@foreign_key_checks, @@lock_wait_timeout, @@autocommit"))
	})
}

func TestAForeignKeyFromAnotherSchemaIsKept(t *testing.T) {
	labtest.RunOnEachServer(t, "mysql", func(t *testing.T, server string) {
		db := openSchema(t, server, "CREATE TABLE owners (id TINYINT AUTO_INCREMENT PRIMARY KEY) AUTO_INCREMENT = 120")
		other := openSchema(t, server, "CREATE TABLE owners (id INT PRIMARY KEY); "+
			"CREATE TABLE pets (keeper TINYINT, FOREIGN KEY (keeper) REFERENCES "+db.Schema.Name+".owners (id))")
		definitions := readNormalizedDefinitions(t, other)
		reader := db.CreateAccount("r"+db.Schema.Name, "secret", "SELECT ON "+db.Schema.Name+".*", "SELECT ON "+other.Schema.Name+".*")
		other.MustExec(runAudit(t, reader, nil).Findings[0].FixStatements...)
		assertEqual(t, definitions, readNormalizedDefinitions(t, other))
		other.MustExec("INSERT INTO "+db.Schema.Name+".owners VALUES (500)", "INSERT INTO pets VALUES (500)")
		assertEqual(t, "1452", findErrorCode(t, other, "INSERT INTO pets VALUES (501)"))
	})
}
