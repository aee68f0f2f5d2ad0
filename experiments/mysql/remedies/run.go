// Package remedies tests methods of preventing key exhaustion, and measures the cost of each.
package remedies

import (
	"embed"

	"idlab/experiments/mysql/fixtures"
	"idlab/experiments/mysql/story"
	"idlab/harness/embulk"
	"idlab/harness/engine/mysql"
	"idlab/harness/idspace"
	"idlab/harness/lab"
	"idlab/harness/units"
)

//go:embed page.*.md
var pages embed.FS

// Experiment is mysql-remedies.
var Experiment = lab.NewTypedExperiment(run, pages, lab.Experiment{
	Name:  "mysql-remedies",
	Title: "Ways to keep a key from running out, and what each costs",
	Claims: []lab.Claim{
		{ID: "M10", Source: story.Article, Text: "Dropping the surrogate key avoids the exhaustion of M1."},
		{ID: "widening", Text: "Widening a full key to BIGINT lets loads succeed again."},
		{ID: "lock-mode-0", Text: "Lock mode 0 avoids the exhaustion."},
	},
	Params:       []lab.Param{lab.Count("rows", 100_000, 1000, 10_000_000, "rows in the tables whose size is measured")},
	Requirements: lab.Requirements{Restart: true},
})

// The tests use a SMALLINT key instead of INT, so that every load can be executed.
const (
	rowsPerLoad  = 600
	maxLoadCount = 70
)

var unsignedKey = idspace.IntType{Base: "smallint", Bits: 16, Unsigned: true}

func run(t *lab.T, observation *Observation) {
	db, reader := fixtures.Connect(t, "loader"), fixtures.Connect(t, "reader")
	reloadJob := db.NewSequenceJob(embulk.TruncateInsert, rowsPerLoad)

	t.Section("No remedy")
	observation.LockMode = db.GetLockMode()
	observation.BaselineLoadCount = countLoadsInNewTable(t, db, formatColumns(fixtures.SmallInt), reloadJob)

	t.Section("Widen that full table, and load again")
	const widen = "ALTER TABLE items MODIFY id BIGINT AUTO_INCREMENT"
	observation.Widening.InPlaceErrorCode = fixtures.GetErrorCode(db.Try(widen + ", ALGORITHM=INPLACE"))
	observation.Widening.LockNoneErrorCode = fixtures.GetErrorCode(db.Try(widen + ", LOCK=NONE"))
	observation.Widening.CopiedRowCount = uint64(db.Exec(widen).AffectedRows)
	observation.Widening.LoadCount = countSuccessfulLoads(t, db, reloadJob)

	t.Section("A BIGINT key")
	observation.BigIntLoadCount = countLoadsInNewTable(t, db, formatColumns(fixtures.BigInt), reloadJob)
	t.Section("No surrogate key")
	observation.NoSurrogateLoadCount = countLoadsInNewTable(t, db, naturalKeyColumns, reloadJob)
	t.Section("An UNSIGNED key")
	observation.UnsignedLoadCount = countLoadsInNewTable(t, db, formatColumns(unsignedKey), reloadJob)

	t.Section("`replace`")
	observation.Replace.LoadCount = countLoadsInNewTable(t, db, formatColumns(fixtures.SmallInt), db.NewReplaceJob(fixtures.SmallInt, rowsPerLoad))
	t.Section("A real TRUNCATE")
	truncate := db.NewSequenceJob(fixtures.RealTruncate.Mode, rowsPerLoad)
	truncate.BeforeLoad = fixtures.RealTruncate.BeforeLoad
	observation.RealTruncate.LoadCount = countLoadsInNewTable(t, db, formatColumns(fixtures.SmallInt), truncate)

	// Measure the side effects. mysql-load-modes records the transcript of the first two.
	t.RunWithoutRecording(func() {
		observation.Replace.LoadBehavior = fixtures.Replace.ObserveBehavior(t, db, reader, rowsPerLoad)
		observation.RealTruncate.LoadBehavior = fixtures.RealTruncate.ObserveBehavior(t, db, reader, rowsPerLoad)
		observation.TableBytes.Int = measureTableBytes(db, formatColumns(fixtures.Int)+" UNIQUE", observation.RowCount)
		observation.TableBytes.BigInt = measureTableBytes(db, formatColumns(fixtures.BigInt)+" UNIQUE", observation.RowCount)
		observation.TableBytes.NoSurrogate = measureTableBytes(db, naturalKeyColumns, observation.RowCount)
	})

	t.RunOptionalStep(func() {
		t.Section("Can another insert pass a bulk insert under lock mode 2?")
		observation.LockMode2Insert = new(insertDuringBulkInsert(t, fixtures.ConnectWithLockMode(t, 2)))
	})
	t.RunOptionalStep(func() {
		t.Section("Lock mode 0")
		db := fixtures.ConnectWithLockMode(t, 0)
		observation.LockMode0LoadCount = new(countLoadsInNewTable(t, db, formatColumns(fixtures.SmallInt), reloadJob))
		t.Section("Can another insert pass a bulk insert under lock mode 0?")
		observation.LockMode0Insert = new(insertDuringBulkInsert(t, db))
	})
}

const naturalKeyColumns = "n BIGINT PRIMARY KEY"

func formatColumns(keyType idspace.IntType) string {
	return fixtures.FormatSurrogateKey(keyType) + ", n BIGINT"
}

// countLoadsInNewTable recreates the table with columns, and returns the number of loads that succeed.
func countLoadsInNewTable(t *lab.T, db fixtures.DB, columns string, job embulk.Job) (loadCount uint64) {
	db.RecreateItemsTable(columns)
	return countSuccessfulLoads(t, db, job)
}

func countSuccessfulLoads(t *lab.T, db fixtures.DB, job embulk.Job) (loadCount uint64) {
	t.LimitSteps(6)
	for ; loadCount < maxLoadCount; loadCount++ {
		t.ReportProgress("%s", units.FormatQuantity(loadCount, "load"))
		result := db.TryLoad(job)
		if result.Err != nil {
			t.Require(fixtures.GetErrorCode(result).IsIDExhaustion(),
				"load %d failed with an error other than key exhaustion: %v", loadCount+1, result.Err)
			break
		}
	}
	rowCount := db.CountRows()
	t.Require(rowCount == rowsPerLoad, "the loads left %d rows, expected %d", rowCount, rowsPerLoad)
	return loadCount
}

// measureTableBytes returns the size of a table with rowCount rows, including its indexes.
func measureTableBytes(db fixtures.DB, columns string, rowCount uint64) float64 {
	db.RecreateItemsTable(columns)
	db.RunLoad(db.NewSequenceJob(embulk.Insert, rowCount))
	dataBytes, indexBytes := db.GetTableSize("items")
	return float64(dataBytes + indexBytes)
}

// insertDuringBulkInsert attempts an INSERT while an INSERT … SELECT is blocked on a row lock in its source table.
func insertDuringBulkInsert(t *lab.T, db fixtures.DB) (result ConcurrentInsert) {
	// If the account cannot monitor lock waits, skip the step before any statement blocks.
	_, err := mysql.GetLease(t).AdminDB.ExecContext(t.Context(), "SHOW ENGINE INNODB STATUS")
	t.Must(err)

	holder, other := fixtures.Connect(t, "holder"), fixtures.Connect(t, "other")
	db.RecreateItemsTable(formatColumns(fixtures.SmallInt))
	db.DropTableIfExists("source")
	db.Exec("CREATE TABLE source (n INT PRIMARY KEY)")
	db.Exec("INSERT INTO source VALUES (1), (2)")
	holder.Exec("BEGIN")
	holder.Exec("SELECT n FROM source WHERE n = 2 FOR UPDATE")
	waitForBulkInsert := db.ExecBlocked("INSERT INTO items (n) SELECT n FROM source LOCK IN SHARE MODE")
	other.Exec("SET innodb_lock_wait_timeout = 1")
	result.ErrorCode = fixtures.GetErrorCode(other.Try("INSERT INTO items (n) VALUES (3)"))
	holder.Exec("ROLLBACK")
	waitForBulkInsert()
	result.IsStored = db.QueryNumber("SELECT COUNT(*) FROM items WHERE n = 3") == 1
	return result
}
