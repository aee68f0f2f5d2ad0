// Package idburn measures the statements that consume more IDs than they store rows.
package idburn

import (
	"embed"
	"strings"

	"idlab/experiments/mysql/fixtures"
	"idlab/harness/embulk"
	"idlab/harness/engine/mysql"
	"idlab/harness/idspace"
	"idlab/harness/lab"
	"idlab/harness/sqlclient/mysql/query"
	"idlab/harness/units"
)

//go:embed page.*.md
var pages embed.FS

// Experiment is mysql-id-burn.
var Experiment = lab.NewTypedExperiment(run, pages, lab.Experiment{
	Name:  "mysql-id-burn",
	Title: "Statements that use more IDs than they store rows",
	Claims: []lab.Claim{
		{ID: "predicted", Text: "The IDs that each kind of statement uses can be predicted exactly, under each lock mode that was run."},
		{ID: "upserts-burn", Text: "An upsert or an ignored insert uses an ID even when it adds no row."},
		{ID: "failures-exhaust", Text: "Failed inserts alone can exhaust the key of a one-row table."},
		{ID: "restart-keeps", Text: "A restart does not make the server hand out a deleted row's ID again."},
	},
	Params: []lab.Param{
		lab.Count("rows", 1000, 2, 100_000, "rows that each kind of statement is given"),
		lab.NewIntTypeParam("type", "mediumint", "the key that failed inserts exhaust"),
	},
	Requirements: lab.Requirements{Restart: true},
})

func run(t *lab.T, observation *Observation) {
	db := fixtures.Connect(t, "loader")

	t.Section("Each kind of statement, under the lock mode that the server starts with")
	observation.LockMode = db.GetLockMode()
	observation.LocalInfileEnabled = db.QueryNumber("SELECT @@local_infile") == 1
	observation.setUsage(observation.LockMode, measureIDUsage(t, db, observation.RowCount, observation.LocalInfileEnabled))

	t.Section("Control: a plain UPDATE of a row that exists")
	observation.UpdateIDCount = measureUsedIDs(t, db, observation.RowCount, func() {
		repeatStatements(t, db, observation.RowCount, "UPDATE items SET n = 1 WHERE n = 1")
	})

	t.Section("INSERT … SELECT at many sizes")
	t.LimitSteps(3)
	observation.Bulk.RowCounts = bulkSizes
	for _, rowCount := range bulkSizes {
		observation.Bulk.IDCounts = append(observation.Bulk.IDCounts, measureUsedIDs(t, db, 0, func() { runInsertSelect(db, rowCount) }))
	}

	t.Section("Exhaust a one-row table with inserts that fail")
	observation.FailedInserts = failUntilExhausted(t, db, observation.KeyType, func(result FailedInsertResult) bool {
		return result.isLimitUnreachable(observation.KeyType)
	})

	// The remaining steps require restarts. The first restart tests the counter's persistence and also changes the lock
	// mode.
	t.RunOptionalStep(func() {
		otherModes := listOtherLockModes(observation.LockMode)
		t.Section("Delete the newest of six rows, restart, insert")
		db.Exec("CREATE TABLE six (id INT AUTO_INCREMENT PRIMARY KEY)")
		db.Exec("INSERT INTO six VALUES (), (), (), (), (), ()")
		db.Exec("DELETE FROM six WHERE id = 6")
		mysql.GetLease(t).RestartServer(fixtures.NewLockModeSettings(otherModes[0]))
		db = fixtures.Connect(t, "loader")
		db.Exec("INSERT INTO six VALUES ()")
		observation.IDAfterRestart = new(db.QueryNumber("SELECT MAX(id) FROM six"))

		for _, mode := range otherModes {
			t.Section("Each kind of statement, under lock mode %d", mode)
			t.LimitSteps(3)
			db = fixtures.ConnectWithLockMode(t, mode)
			observation.setUsage(mode, measureIDUsage(t, db, observation.RowCount, observation.LocalInfileEnabled))
		}

		t.Section("Control: as many failed inserts under lock mode 0, which reserves nothing ahead")
		db = fixtures.ConnectWithLockMode(t, 0)
		hasSameStatementCount := func(result FailedInsertResult) bool {
			return result.StatementCount == observation.FailedInserts.StatementCount
		}
		observation.LockMode0FailedInserts = new(failUntilExhausted(t, db, observation.KeyType, hasSameStatementCount))
	})
}

// listOtherLockModes returns the modes other than initial. Mode 0 is last, because the control runs in it.
func listOtherLockModes(initial idspace.LockMode) (otherModes []idspace.LockMode) {
	for _, mode := range []idspace.LockMode{2, 1, 0} {
		if mode != initial {
			otherModes = append(otherModes, mode)
		}
	}
	return otherModes
}

// bulkSizes has row counts on both sides of the predicted block boundaries.
var bulkSizes = []uint64{1, 2, 3, 4, 10, 31, 32, 100, 255, 256, 1000, 1024, 5000, 16384, 65535, 65536}

// measureIDUsage runs each kind of statement with rowCount rows, in the server's current lock mode.
func measureIDUsage(t *lab.T, db fixtures.DB, rowCount uint64, isLocalInfileEnabled bool) (usage IDUsage) {
	measureOnEmptyTable := func(title string, execute func()) uint64 {
		t.RecordNote("%s", title)
		return measureUsedIDs(t, db, 0, execute)
	}
	measureOnFilledTable := func(title string, execute func()) uint64 {
		t.RecordNote("%s, in a table that has the rows already", title)
		return measureUsedIDs(t, db, rowCount, execute)
	}
	usage.Values = measureOnEmptyTable("multi-row VALUES", func() { db.RunLoad(db.NewSequenceJob(embulk.InsertDirect, rowCount)) })
	usage.Select = measureOnEmptyTable("INSERT … SELECT", func() { runInsertSelect(db, rowCount) })
	if isLocalInfileEnabled {
		usage.LoadData = new(measureOnEmptyTable("LOAD DATA", func() { runLoadData(db, rowCount) }))
	}
	usage.Rollback = measureOnEmptyTable("rolled-back inserts", func() {
		repeatStatements(t, db, rowCount, "BEGIN", "INSERT INTO items (n) VALUES (0)", "ROLLBACK")
	})
	usage.Upsert = measureOnFilledTable("upserts of one row", func() {
		repeatStatements(t, db, rowCount, "INSERT INTO items (n) VALUES (1) ON DUPLICATE KEY UPDATE n = 1")
	})
	usage.Ignore = measureOnFilledTable("INSERT IGNORE of one row", func() { repeatStatements(t, db, rowCount, "INSERT IGNORE INTO items (n) VALUES (1)") })
	usage.Merge = measureOnFilledTable("merge", func() { db.RunLoad(db.NewSequenceJob(embulk.Merge, rowCount)) })
	usage.MergeDirect = measureOnFilledTable("merge_direct", func() { db.RunLoad(db.NewSequenceJob(embulk.MergeDirect, rowCount)) })
	return usage
}

// measureUsedIDs returns how far execute advances the counter of a new table with initialRowCount rows. If
// initialRowCount is not 0, execute must not change the row count.
func measureUsedIDs(t *lab.T, db fixtures.DB, initialRowCount uint64, execute func()) uint64 {
	var initialCounter uint64
	t.RunWithoutRecording(func() {
		db.RecreateItemsTable(fixtures.FormatSurrogateKey(fixtures.Int) + ", n BIGINT UNIQUE")
		if initialRowCount > 0 {
			db.RunLoad(db.NewSequenceJob(embulk.InsertDirect, initialRowCount))
		}
		initialCounter = db.NextID("items")
	})
	execute()
	if initialRowCount > 0 {
		var rowCount uint64
		t.RunWithoutRecording(func() { rowCount = db.CountRows() })
		t.Require(rowCount == initialRowCount, "the row count changed from %d to %d", initialRowCount, rowCount)
	}
	return db.NextID("items") - initialCounter
}

func runInsertSelect(db fixtures.DB, rowCount uint64) {
	db.RunLoad(db.NewSequenceJob(embulk.Insert, rowCount))
}

func runLoadData(db fixtures.DB, rowCount uint64) {
	path, deregister := query.RegisterReader("nulls.tsv", strings.NewReader(strings.Repeat("\\N\n", int(rowCount))))
	defer deregister()
	db.Exec("LOAD DATA LOCAL INFILE '%s' INTO TABLE items (n)", path)
}

func repeatStatements(t *lab.T, db fixtures.DB, count uint64, statements ...string) {
	executeOnce := func() {
		for _, statement := range statements {
			db.Exec("%s", statement)
		}
	}
	executeOnce()
	t.RecordNote("… %s in all", units.FormatQuantity(count, "time"))
	for range count - 1 {
		t.RunWithoutRecording(executeOnce)
	}
}

const (
	// maxFailedInserts is enough to exhaust INT UNSIGNED.
	maxFailedInserts = 20_000
	// minFailedInserts is the number of statements from which the counter's rate is estimated.
	minFailedInserts = 3
)

// failUntilExhausted repeats a multi-row INSERT whose first row is a duplicate, until the counter reaches the limit or
// shouldStop returns true. It then tries to insert valid rows.
func failUntilExhausted(t *lab.T, db fixtures.DB, keyType idspace.IntType, shouldStop func(FailedInsertResult) bool) (result FailedInsertResult) {
	t.LimitSteps(8)
	db.RecreateItemsTable(fixtures.FormatSurrogateKey(keyType) + ", n INT UNIQUE")
	db.Exec("INSERT INTO items (n) VALUES (1)")
	// Each row takes four bytes of the statement, which must fit in max_allowed_packet.
	result.RowsPerStatement = min(keyType.GetMaxValue()/64, 500_000, db.QueryNumber("SELECT @@max_allowed_packet")/8)
	db.Exec("SET @burn = CONCAT('INSERT INTO items (n) VALUES (1)', REPEAT(',(1)', %d))", result.RowsPerStatement-1)
	db.Exec("PREPARE burn FROM @burn")

	result.Counter = db.NextID("items")
	for result.Counter < keyType.GetMaxValue() && !shouldStop(result) {
		t.ReportProgress("failed insert %s", units.FormatCount(result.StatementCount+1))
		t.Require(db.Try("EXECUTE burn").Err != nil, "INSERT %d succeeded, expected a duplicate-key error", result.StatementCount+1)
		result.StatementCount++
		result.Counter = db.NextID("items")
	}
	result.StoredRowCount = db.CountRows()
	result.IsExhausted = fixtures.GetErrorCode(db.Try("INSERT INTO items (n) VALUES (2), (3)")).IsIDExhaustion()
	return result
}
