package forecast_test

import (
	"errors"
	"fmt"
	"math/big"
	"slices"
	"strings"
	"testing"
	"time"

	"pgregory.net/rapid"

	"idlab/harness/dbresult"
	"idlab/harness/embulk"
	"idlab/harness/idspace"
	"idlab/harness/lab"
	"idlab/harness/labtest"
	"idlab/harness/labtest/assert"
	"idlab/harness/sqlclient/mysql/dialect"
	"idlab/harness/sqlclient/mysql/query"
	"idlab/harness/tools/forecast"
)

func TestForecastMatchesServer(t *testing.T) {
	for _, c := range []struct {
		server string
		lock   idspace.LockMode
	}{{"mysql-8.4", 2}, {"mysql-8.0", 0}, {"mysql-5.7", 1}, {"mariadb-10.11", 1}} {
		t.Run(fmt.Sprint(c), func(t *testing.T) {
			t.Parallel()
			settings := lab.Settings{"innodb_autoinc_lock_mode": fmt.Sprint(c.lock), "local_infile": "ON"}
			db := labtest.OpenDB(t, labtest.StartDedicatedMySQL(t, c.server, settings))
			assert.CheckProperty(t, func(r *rapid.T) {
				workload := drawWorkload(r, c.lock)
				workload.t, workload.db = t, db
				f := workload.ComputeForecast(time.Now())
				predicted := uint64(maxLoadCount)
				if !f.IsNeverExhausted {
					predicted = min(predicted, *f.LoadsLeft)
				}
				loadCount, firstLoadIDCount := workload.loadUntilFailure()

				isOffByOne := loadCount == predicted+1 || loadCount+1 == predicted
				if loadCount != predicted && (!isOffByOne || !workload.mayBeOffByOne(f, c.server)) {
					r.Fatalf("expected %d loads to succeed, got %d:\n%s", predicted, loadCount, f)
				}
				if loadCount > 2 && firstLoadIDCount != f.IDsPerLoad {
					r.Fatalf("expected the first load to use %d IDs, got %d:\n%s", f.IDsPerLoad, firstLoadIDCount, f)
				}
			})
		})
	}
}

const maxLoadCount = 8

// serverWorkload is a workload that runs on a real table.
type serverWorkload struct {
	forecast.Workload
	// Each load has existingRowCount duplicates, and the other rows are new.
	existingRowCount uint64
	t                *testing.T
	db               labtest.DB
}

func drawWorkload(r *rapid.T, lockMode idspace.LockMode) serverWorkload {
	tinyint := idspace.IntType{Base: "tinyint", Bits: 8}
	w := serverWorkload{Workload: forecast.Workload{
		RowCount: rapid.Uint64Range(1, 140).Draw(r, "rows"), Interval: time.Minute, LockMode: lockMode,
		Type:      rapid.SampledFrom(append(tinyint.ListWiderTypes(), tinyint)).Draw(r, "type"),
		Mode:      rapid.SampledFrom(forecast.Modes).Draw(r, "mode"),
		Increment: rapid.SampledFrom([]uint64{1, 1, 2, 3, 5, 10}).Draw(r, "increment"),
	}}
	if w.RowCount == 1 && w.deletesRows() {
		r.Skip("MySQL never rejects a one-row reload, as Forecast.Failure states")
	}
	// The existing rows need the lowest IDs, which do not fit in the narrowest types.
	if w.Mode.HandlesDuplicates() && w.Type.Bits > 8 && rapid.Bool().Draw(r, "has duplicates") {
		w.existingRowCount = rapid.Uint64Range(0, w.RowCount-1).Draw(r, "existing rows")
		w.NewRowRatio = big.NewRat(int64(w.RowCount-w.existingRowCount), int64(w.RowCount))
	}
	// The counter starts near the type's maximum, so that every load can be run.
	steps := rapid.OneOf(rapid.Uint64Range(0, 6*w.RowCount), rapid.Just(w.RowCount-1), rapid.Just(idspace.CountBulkIDs(w.RowCount, lockMode)+w.RowCount-1))
	remainingIDCount := steps.Draw(r, "remaining IDs") * w.Increment
	w.NextID = w.Type.GetMaxID() - min(w.Type.GetMaxValue()-2, remainingIDCount)
	w.NextID -= (w.NextID - 1) % w.Increment
	return w
}

func (w serverWorkload) deletesRows() bool { return strings.HasPrefix(w.Mode.SQL, "DELETE") }

// mayBeOffByOne reports whether the manual allows an error of one load for this workload.
func (w serverWorkload) mayBeOffByOne(f forecast.Forecast, server string) bool {
	if w.existingRowCount > 0 && w.Mode.Name == string(embulk.MergeDirect) {
		return true // duplicates at the end of a statement need no ID
	}
	severalStatements := w.Mode.Name == "upsert" || w.Mode.Name == "insert_ignore"
	if server != "mariadb-10.11" && w.Type.GetMaxValue() == w.Type.GetMaxID() && !severalStatements && w.existingRowCount == 0 {
		return false
	}
	// Otherwise it is allowed only if a load ends next to the maximum ID.
	countLoadsFrom := func(next uint64) uint64 {
		shiftedWorkload := w.Workload
		shiftedWorkload.NextID = next
		return *shiftedWorkload.ComputeForecast(time.Now()).LoadsLeft
	}
	lowerNextID, higherNextID := w.NextID-min(w.NextID-1, 2*w.Increment), w.NextID+min(w.Type.GetMaxValue()-w.NextID, 2*w.Increment)
	return !f.IsNeverExhausted && (countLoadsFrom(lowerNextID) != *f.LoadsLeft || countLoadsFrom(higherNextID) != *f.LoadsLeft)
}

// loadUntilFailure repeats the load until the server rejects or loses a row.
func (w serverWorkload) loadUntilFailure() (loadCount, firstLoadIDCount uint64) {
	w.db.MustExec("DROP TABLE IF EXISTS t, source", fmt.Sprint("SET auto_increment_increment = ", w.Increment))
	w.db.MustExec(fmt.Sprintf("CREATE TABLE t (%s, n BIGINT UNIQUE) AUTO_INCREMENT = %d", w.formatKeyDefinition(), w.NextID))
	var existingValues []uint64
	for id := uint64(1); id <= w.existingRowCount; id++ {
		existingValues = append(existingValues, id)
	}
	if existingValues != nil {
		w.db.MustExec("INSERT INTO t VALUES " + formatList(existingValues, "(%[1]d, %[1]d)", ","))
	}
	recreatesTable := w.Mode.Name == string(embulk.Replace)
	if recreatesTable {
		w.NextID = 1
	}

	newRowCount := w.RowCount - w.existingRowCount
	for ; loadCount < maxLoadCount; loadCount++ {
		var newValues []uint64
		for n := range newRowCount {
			newValues = append(newValues, 1000+loadCount*newRowCount+n)
		}
		storedRowCount := w.existingRowCount + (loadCount+1)*newRowCount
		if recreatesTable || w.deletesRows() {
			storedRowCount = w.RowCount
		}
		if !w.runLoad(existingValues, newValues) || w.db.MustExec("SELECT COUNT(*) FROM t") != fmt.Sprint(storedRowCount) {
			break
		}
		if loadCount == 0 {
			var definition string
			assert.NoError(w.t, w.db.QueryRowContext(w.t.Context(), "SHOW CREATE TABLE t").Scan(new(string), &definition))
			firstLoadIDCount = dialect.ParseNextID(definition) - w.NextID
		}
	}
	return loadCount, firstLoadIDCount
}

func (w serverWorkload) formatKeyDefinition() string {
	return fmt.Sprintf("id %s AUTO_INCREMENT PRIMARY KEY", w.Type)
}

func formatList(values []uint64, format, separator string) string {
	var items []string
	for _, value := range values {
		items = append(items, fmt.Sprintf(format, value))
	}
	return strings.Join(items, separator)
}

// runLoad sends the rows in the order that needs the most IDs, and reports whether the server accepted them.
func (w serverWorkload) runLoad(existingValues, newValues []uint64) bool {
	const onDuplicateKeyUpdate = " ON DUPLICATE KEY UPDATE n = VALUES(n)"
	rows := slices.Concat(newValues, existingValues)
	values, insertSelect := formatList(rows, "(%d)", ","), "INSERT INTO t (n) SELECT s FROM source"
	switch w.Mode.Name {
	case "append":
		return w.tryStatement("INSERT INTO t (n) VALUES " + values)
	case "replace_into":
		return w.tryStatement("REPLACE INTO t (n) VALUES " + values)
	case "upsert":
		return w.insertEachRow("INSERT INTO t (n) VALUES (%d)"+onDuplicateKeyUpdate, slices.Concat(existingValues, newValues))
	case "insert_ignore":
		return w.insertEachRow("INSERT IGNORE INTO t (n) VALUES (%d)", slices.Concat(existingValues, newValues))
	case "load_data":
		path, unregister := query.RegisterReader("rows", strings.NewReader(formatList(rows, "%d", "\n")))
		defer unregister()
		w.db = w.db.OpenConnection() // a server error closes the connection
		defer w.db.Close()
		w.db.MustExec(fmt.Sprint("SET auto_increment_increment = ", w.Increment))
		return w.tryStatement("LOAD DATA LOCAL INFILE '" + path + "' INTO TABLE t (n)")
	}
	if w.Mode.IsEmbulkMode {
		return w.runEmbulkJob(rows)
	}
	w.db.MustExec("DROP TABLE IF EXISTS source", "CREATE TABLE source (s BIGINT)", "INSERT INTO source VALUES "+values)
	if w.deletesRows() {
		w.db.MustExec("DELETE FROM t")
	}
	if w.Mode.HandlesDuplicates() {
		insertSelect += onDuplicateKeyUpdate
	}
	return w.tryStatement(insertSelect)
}

func (w serverWorkload) insertEachRow(format string, rows []uint64) bool {
	return !slices.ContainsFunc(rows, func(n uint64) bool { return !w.tryStatement(fmt.Sprintf(format, n)) })
}

func (w serverWorkload) tryStatement(statement string) bool {
	result, err := query.RunWithoutWarnings(w.t.Context(), w.db.Conn, statement)
	assert.NoError(w.t, err)
	return result.Err == nil
}

func (w serverWorkload) runEmbulkJob(rows []uint64) bool {
	job := embulk.Job{Table: "t", Mode: embulk.Mode(w.Mode.Name), Columns: []embulk.Column{{Name: "n", Type: embulk.Long}}}
	if job.Mode == embulk.Replace {
		job.CreateTableConstraint = w.formatKeyDefinition()
	}
	job.Files = embulk.NewGeneratedFiles(w.RowCount, func(line []byte, n uint64) []byte {
		return fmt.Appendf(line, `{"n":%d}`, rows[n-1])
	})
	_, err := embulk.LoadRows(w.t.Context(), query.ConnSender{Conn: w.db.Conn}, job, func(string, dbresult.Result) {})
	if _, isServerError := errors.AsType[*dbresult.ServerError](err); isServerError {
		return false
	}
	assert.NoError(w.t, err)
	return true
}
