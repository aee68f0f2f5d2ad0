package mysql_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/go-sql-driver/mysql"
	"github.com/google/go-cmp/cmp"

	"idlab/harness/labtest"
	"idlab/harness/labtest/assert"
	"idlab/harness/sqlclient/mysql/dialect"
	"idlab/harness/sqlclient/mysql/dsn"
	"idlab/harness/sqlclient/mysql/query"
	"idlab/harness/tools/audit"
	mysqlaudit "idlab/harness/tools/audit/mysql"
)

func runAudit(t *testing.T, account *mysql.Config, previous *audit.Report) *audit.Report {
	t.Helper()
	return runAuditWithOptions(t, account, audit.Options{Previous: previous})
}

// runAuditWithOptions uses the command's default thresholds.
func runAuditWithOptions(t *testing.T, account *mysql.Config, options audit.Options) *audit.Report {
	t.Helper()
	options.WarnPercent, options.WarnDays = 70, 30
	report, err := mysqlaudit.Run(t.Context(), account, options)
	assert.NoError(t, err)
	return report
}

// createReader returns an account that has only SELECT, and only in the test's schema.
func createReader(db labtest.DB) *mysql.Config {
	return db.CreateAccount("r"+db.Schema.Name, "secret", "SELECT ON "+db.Schema.Name+".*")
}

// openSchema returns a new schema on a shared server, after running semicolon-separated statements in it.
func openSchema(t *testing.T, server, statements string) labtest.DB {
	t.Helper()
	db := labtest.OpenDB(t, labtest.GetSharedMySQL(t, server))
	db.MustExec(strings.Split(statements, ";")...)
	return db
}

// findErrorCode runs semicolon-separated statements, and returns the code of the first error or "none".
func findErrorCode(t *testing.T, db labtest.DB, statements string) string {
	for statement := range strings.SplitSeq(statements, ";") {
		result, err := query.RunWithoutWarnings(t.Context(), db.Conn, strings.TrimSpace(statement))
		assert.NoError(t, err)
		if result.Err != nil {
			return result.Err.Code
		}
	}
	return "none"
}

func assertEqual[T any](t *testing.T, expected, actual T) {
	t.Helper()
	if diff := cmp.Diff(expected, actual); diff != "" {
		t.Errorf("(-expected +actual):\n%s", diff)
	}
}

// assertFindings compares the status, followed by "kind table.column" for each finding that is not ignored.
func assertFindings(t *testing.T, report *audit.Report, expected ...string) {
	t.Helper()
	actual := []string{string(report.Status)}
	for _, f := range report.Findings {
		if !f.Ignored {
			actual = append(actual, fmt.Sprintf("%s %s.%s", f.Kind, f.Table, f.Column))
		}
	}
	if !slices.Equal(expected, actual) {
		t.Fatalf("expected %q, got %q:\n%s", expected, actual, report.FormatVerbose())
	}
}

func queryRows(t *testing.T, db labtest.DB, statement string) (rows [][]string) {
	t.Helper()
	result, err := query.RunWithoutWarnings(t.Context(), db.Conn, statement)
	if assert.NoError(t, err); result.Err != nil {
		t.Fatalf("%s: %v", statement, result.Err)
	}
	for _, cells := range result.Rows {
		var row []string
		for _, cell := range cells {
			row = append(row, cell.Text)
		}
		rows = append(rows, row)
	}
	return rows
}

// listTables returns the quoted names of the schema's tables, without the copies that a failed dry run leaves.
func listTables(t *testing.T, db labtest.DB) (names []string) {
	for _, row := range queryRows(t, db, "SHOW FULL TABLES") {
		if row[1] != "SEQUENCE" && !strings.HasPrefix(row[0], "_idlab_dry_run_") {
			names = append(names, dialect.QuoteIdentifier(row[0]))
		}
	}
	return names
}

func readDefinitions(t *testing.T, db labtest.DB) (definitions string) {
	for _, table := range listTables(t, db) {
		definitions += queryRows(t, db, "SHOW CREATE TABLE "+table)[0][1] + "\n"
	}
	return definitions
}

// readRows returns every row of the schema as text, sorted.
func readRows(t *testing.T, db labtest.DB) (rows []string) {
	for _, table := range listTables(t, db) {
		for _, row := range queryRows(t, db, "SELECT * FROM "+table) {
			rows = append(rows, fmt.Sprintf("%s %q", table, row))
		}
	}
	slices.Sort(rows)
	return rows
}

// runScript runs statements in a separate session, as a client does, and returns the errors.
func runScript(t *testing.T, account *mysql.Config, statements []string, continuesAfterError bool) (messages []string) {
	t.Helper()
	pool := dsn.Open(account)
	defer pool.Close()
	conn, err := pool.Conn(t.Context())
	assert.NoError(t, err)
	defer conn.Close()
	for _, statement := range statements {
		if _, err := conn.ExecContext(t.Context(), statement); err != nil {
			if messages = append(messages, fmt.Sprintf("%v, in %.300s", err, statement)); !continuesAfterError {
				break
			}
		}
	}
	return messages
}
