package mysql_test

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/go-sql-driver/mysql"

	"idlab/harness/labtest"
	"idlab/harness/labtest/assert"
	"idlab/harness/tools/audit"
)

// stateFile runs audits as --state does.
type stateFile struct {
	t       *testing.T
	path    string
	account *mysql.Config
}

func newStateFile(t *testing.T, db labtest.DB) *stateFile {
	state := &stateFile{t, filepath.Join(t.TempDir(), "state.json"), createReader(db)}
	assert.NoError(t, state.getFile().SaveReport(runAudit(t, state.account, nil)))
	return state
}

func (s *stateFile) getFile() audit.StateFile { return audit.StateFile{Path: s.path, IsWritable: true} }

var timestampPattern = regexp.MustCompile(`\d{4}-\d\d-\d\dT[\d:.]+Z`)

// runAuditAfter audits as if elapsed had passed since the file was saved.
func (s *stateFile) runAuditAfter(elapsed time.Duration, options audit.Options) *audit.Report {
	s.t.Helper()
	content, err := os.ReadFile(s.path)
	assert.NoError(s.t, err)
	assert.NoError(s.t, os.WriteFile(s.path, timestampPattern.ReplaceAllFunc(content, func(text []byte) []byte {
		timestamp, err := time.Parse(time.RFC3339Nano, string(text))
		assert.NoError(s.t, err)
		return timestamp.Add(-elapsed).AppendFormat(nil, time.RFC3339Nano)
	}), 0o600))
	options.Previous, err = s.getFile().LoadReport()
	assert.NoError(s.t, err)
	report := runAuditWithOptions(s.t, s.account, options)
	assert.NoError(s.t, s.getFile().SaveReport(report))
	return report
}

func (s *stateFile) assertFindingsAfter(elapsed time.Duration, expected ...string) {
	s.t.Helper()
	assertFindings(s.t, s.runAuditAfter(elapsed, audit.Options{}), expected...)
}

const day = 24 * time.Hour

func TestFindingsSurviveAuditsThatDoNotSeeTheirTables(t *testing.T) {
	db := openSchema(t, labtest.DefaultServer, `CREATE TABLE lost (id INT AUTO_INCREMENT PRIMARY KEY); CREATE TABLE other (n INT);
		CREATE TABLE rewound LIKE lost; CREATE TABLE growing LIKE lost; CREATE TABLE later LIKE lost; INSERT INTO rewound VALUES (50)`)
	state := newStateFile(t, db)
	db.MustExec("ALTER TABLE lost MODIFY id INT NOT NULL", "TRUNCATE rewound", "INSERT INTO growing VALUES (500000000)")
	expected := []string{"danger", "lost_auto_increment lost.id", "counter_went_back rewound.id", "full_soon growing.id"}
	state.assertFindingsAfter(day, expected...)

	t.Log("the tables are renamed")
	db.MustExec("RENAME TABLE lost TO a, rewound TO b, growing TO c, later TO d")
	state.assertFindingsAfter(0, "ok")
	assert.Contains(t, state.runAuditAfter(0, audit.Options{}).String(), "lost.id had the finding lost_auto_increment")
	db.MustExec("RENAME TABLE a TO lost, b TO rewound, c TO growing, d TO later")
	state.assertFindingsAfter(0, expected...)

	t.Log("the account sees only another table")
	reader := state.account
	state.account = db.CreateAccount("n"+db.Schema.Name, "secret", "SELECT ON other")
	for range 2 {
		state.assertFindingsAfter(0, "incomplete", "unread growing.id", "unread lost.id", "unread rewound.id")
	}
	t.Log("the account may not read the tables")
	state.account = db.CreateAccount("c"+db.Schema.Name, "secret", "INSERT (id) ON lost", "INSERT (id) ON rewound", "INSERT (id) ON growing")
	assertEqual(t, audit.StatusIncomplete, state.runAuditAfter(0, audit.Options{}).Status)

	t.Log("a key that had no finding changes while it is not seen")
	db.MustExec("ALTER TABLE later MODIFY id INT NOT NULL")
	state.account = reader
	state.assertFindingsAfter(0, append([]string{"danger", "lost_auto_increment later.id"}, expected[1:]...)...)
}

func TestACounterThatWentBackIsAFindingUntilItIsPastItsHighestValue(t *testing.T) {
	db := openSchema(t, labtest.DefaultServer, "CREATE TABLE t (id TINYINT AUTO_INCREMENT PRIMARY KEY); INSERT INTO t VALUES (100)")
	state := newStateFile(t, db)
	db.MustExec("TRUNCATE t")
	state.assertFindingsAfter(day, "danger", "counter_went_back t.id")
	db.MustExec("INSERT INTO t VALUES (99)")
	assert.Contains(t, state.runAuditAfter(900*day, audit.Options{}).String(), "the IDs from 100 to 100 will be issued again")

	ignoreKind := audit.Options{Ignore: []string{"*.t:counter_went_back"}}
	assertFindings(t, state.runAuditAfter(day, ignoreKind), "danger", "nearly_full t.id")
	db.MustExec("INSERT INTO t VALUES ()")
	state.assertFindingsAfter(9*day, "danger", "nearly_full t.id")
}

func TestGrowthIsReportedUntilItHasStoppedForDays(t *testing.T) {
	db := openSchema(t, labtest.DefaultServer, "CREATE TABLE t (id INT AUTO_INCREMENT PRIMARY KEY)")
	state := newStateFile(t, db)
	state.assertFindingsAfter(300*day, "ok")
	state.assertFindingsAfter(day, "ok")
	db.MustExec("INSERT INTO t VALUES (200000000)")
	state.assertFindingsAfter(time.Hour, "danger", "full_soon t.id")
	for range 20 {
		state.assertFindingsAfter(time.Second, "danger", "full_soon t.id")
	}
	state.assertFindingsAfter(day, "danger", "full_soon t.id")
	state.assertFindingsAfter(3*day, "ok")
}

func TestANightlyJobIsNotExtrapolatedFromOneHour(t *testing.T) {
	db := openSchema(t, labtest.DefaultServer, "CREATE TABLE t (id INT AUTO_INCREMENT PRIMARY KEY)")
	state := newStateFile(t, db)
	for night := range 10 {
		state.assertFindingsAfter(23*time.Hour, "ok")
		db.MustExec(fmt.Sprintf("INSERT INTO t VALUES (%d)", (night+1)*10_000_000))
		report := state.runAuditAfter(time.Hour, audit.Options{})
		if key := report.Columns[0]; report.Status != audit.StatusOK || *key.IDsPerDay < 9e6 || len(key.History) > 16 {
			t.Fatalf("expected status ok, at least 9e6 IDs per day and at most 16 samples, got history %v in:\n%s", key.History, report.FormatVerbose())
		}
	}
}

// The files were written by the released binaries, for a schema in which kept.id and rewound.id were at 1,001. In
// the state file, lost.id had already lost AUTO_INCREMENT.
func TestReportsOfReleasedVersionsLoadCompletely(t *testing.T) {
	db := openSchema(t, labtest.DefaultServer, `CREATE TABLE kept (id INT AUTO_INCREMENT PRIMARY KEY) AUTO_INCREMENT = 1002;
		CREATE TABLE rewound (id INT AUTO_INCREMENT PRIMARY KEY); CREATE TABLE lost (id INT PRIMARY KEY)`)
	reader := createReader(db)
	serverID := runAudit(t, reader, nil).ServerID
	for _, name := range []string{"9e10dec-report.json", "c100a45-state.json"} {
		content, err := os.ReadFile(filepath.Join("testdata", name))
		assert.NoError(t, err)
		text := regexp.MustCompile(`"server_id": "\w+"`).ReplaceAllString(string(content), `"server_id": "`+serverID+`"`)
		text = timestampPattern.ReplaceAllString(text, time.Now().UTC().Format(time.RFC3339Nano))
		state := &stateFile{t, filepath.Join(t.TempDir(), name), reader}
		assert.NoError(t, os.WriteFile(state.path, []byte(strings.ReplaceAll(text, "released_schema", db.Schema.Name)), 0o600))

		for _, elapsed := range []time.Duration{day, 0} {
			report := state.runAuditAfter(elapsed, audit.Options{})
			assertFindings(t, report, "danger", "lost_auto_increment lost.id", "counter_went_back rewound.id")
			assert.Contains(t, report.FormatFixScript(), "`lost` MODIFY `id` int NOT NULL AUTO_INCREMENT, AUTO_INCREMENT = 1001;")
			assertEqual(t, "1.00", fmt.Sprintf("%.2f", *report.Columns[0].IDsPerDay))
		}
	}
}
