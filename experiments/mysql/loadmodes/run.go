// Package loadmodes compares Embulk's load modes.
package loadmodes

import (
	"embed"
	"strconv"

	"idlab/experiments/mysql/fixtures"
	"idlab/experiments/mysql/story"
	"idlab/harness/dbresult"
	"idlab/harness/embulk"
	"idlab/harness/lab"
)

//go:embed page.*.md
var pages embed.FS

// Experiment is mysql-load-modes.
var Experiment = lab.NewTypedExperiment(run, pages, lab.Experiment{
	Name:  "mysql-load-modes",
	Title: "Embulk's load modes, side by side",
	Claims: []lab.Claim{
		{ID: "M7", Source: story.Article, Text: "`replace` swaps the whole table; `truncate_insert` stages, deletes and copies."},
		{ID: "M8", Source: story.Article, Text: "`truncate_insert` never truncates: the counter is not reset, " +
			"the indexes are not cleared in bulk, and it can roll back."},
		{ID: "M9", Source: story.Article, RuleVersion: "0.4.0", Text: "The author's question: is `replace` or `truncate_insert` better? " +
			"The author had no strong reason for either (taken as: each is better on at least one of four criteria)."},
	},
	Params: []lab.Param{lab.Count("rows", 1000, 10, 10_000_000, "rows in each load")},
})

func run(t *lab.T, observation *Observation) {
	db, reader := fixtures.Connect(t, "loader"), fixtures.Connect(t, "reader")
	observeStrategy := func(title string, strategy fixtures.LoadStrategy) fixtures.LoadBehavior {
		t.Section("%s", title)
		return strategy.ObserveBehavior(t, db, reader, observation.RowCount)
	}
	observation.TruncateInsert = observeStrategy("`truncate_insert`", fixtures.TruncateInsert)
	observation.Replace = observeStrategy("`replace`, up to plugin 0.10.4", fixtures.Replace)
	observation.AtomicReplace = observeStrategy("`replace`, from plugin 0.10.5", fixtures.AtomicReplace)
	observation.RealTruncate = observeStrategy("`insert`, with TRUNCATE in `before_load`", fixtures.RealTruncate)
	observation.Insert = observeStrategy("`insert`", fixtures.LoadStrategy{Mode: embulk.Insert})
	observation.InsertDirect = observeStrategy("`insert_direct`", fixtures.LoadStrategy{Mode: embulk.InsertDirect})
	observation.Merge = observeStrategy("`merge`", fixtures.LoadStrategy{Mode: embulk.Merge})
	observation.MergeDirect = observeStrategy("`merge_direct`", fixtures.LoadStrategy{Mode: embulk.MergeDirect})

	// The control of M9: two runs of the same mode must behave identically.
	t.RunWithoutRecording(func() {
		repeated := fixtures.TruncateInsert.ObserveBehavior(t, db, reader, observation.RowCount)
		observation.IsRepeatable = repeated.Equal(observation.TruncateInsert)
	})

	t.Section("Does `truncate_insert` clear an index in bulk?")
	observation.DeleteRemoval = measureRowRemoval(t, db, reader, fixtures.TruncateInsert)
	t.Section("Control: the same with a real TRUNCATE")
	observation.TruncateRemoval = measureRowRemoval(t, db, reader, fixtures.RealTruncate)

	t.Section("The newer `replace`: with the index declared in the job, and a reader whose transaction began earlier")
	job := fixtures.AtomicReplace.NewJob(db, observation.RowCount, 1)
	job.CreateTableConstraint += ", KEY by_n (n)"
	beginSnapshot(reader)
	db.RunLoad(job)
	observation.TableSwap.KeepsDeclaredIndex = db.HasIndex()
	observation.TableSwap.OldSnapshotError = fixtures.GetErrorCode(reader.Try("SELECT COUNT(*) FROM items"))
	reader.Exec("ROLLBACK")

	t.Section("The newer `replace`, when there is no table yet")
	db.DropTableIfExists("items")
	observation.TableSwap.ErrorWithoutTable = fixtures.GetErrorCode(db.TryLoad(job))
}

// removalRowCount is much larger than the number of data dictionary rows that a TRUNCATE deletes.
const removalRowCount = 1000

// measureRowRemoval reloads a table, and counts the row deletions in the storage engine. It then counts the old index
// entries that are visible to a snapshot taken before the reload.
func measureRowRemoval(t *lab.T, db, reader fixtures.DB, strategy fixtures.LoadStrategy) (removal RowRemoval) {
	var staged *embulk.StagedJob
	t.RunWithoutRecording(func() {
		strategy.RecreateTable(db)
		db.RunLoad(strategy.NewJob(db, removalRowCount, 1))
		staged = db.StageLoad(strategy.NewJob(db, removalRowCount, 2))
	})
	beginSnapshot(reader)
	initialCount := queryRowDeleteCount(t, db)
	t.Must(staged.CommitRows())
	removal.RowDeleteCount = queryRowDeleteCount(t, db) - initialCount

	result := reader.Try("SELECT COUNT(*) FROM items FORCE INDEX (by_n) WHERE n > 0 AND version = 1")
	removal.ErrorCode = fixtures.GetErrorCode(result)
	if !removal.ErrorCode.IsError() {
		removal.OldIndexEntryCount = parseCount(t, result.Rows[0][0])
	}
	reader.Exec("ROLLBACK")
	t.RunWithoutRecording(func() { t.Must(staged.DropStagingTable()) })
	return removal
}

// beginSnapshot accesses no table, so it takes no metadata lock that could block the load.
func beginSnapshot(reader fixtures.DB) {
	reader.Exec("SET TRANSACTION ISOLATION LEVEL REPEATABLE READ")
	reader.Exec("START TRANSACTION WITH CONSISTENT SNAPSHOT")
}

func queryRowDeleteCount(t *lab.T, db fixtures.DB) uint64 {
	status := db.Exec("SHOW SESSION STATUS LIKE 'Handler_delete'")
	t.Require(status.RowCount == 1, "expected 1 status row for Handler_delete, got %d", status.RowCount)
	return parseCount(t, status.Rows[0][1])
}

func parseCount(t *lab.T, cell dbresult.Cell) uint64 {
	n, err := strconv.ParseUint(cell.Text, 10, 64)
	t.Must(err)
	return n
}
