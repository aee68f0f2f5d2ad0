// Package exhaustion reloads a table until its AUTO_INCREMENT key is exhausted.
package exhaustion

import (
	"embed"
	"time"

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

// Experiment is mysql-exhaustion.
var Experiment = lab.NewTypedExperiment(run, pages, lab.Experiment{
	Name:  "mysql-exhaustion",
	Title: "Repeated reloads use up an AUTO_INCREMENT key",
	Claims: []lab.Claim{
		{ID: "M1", Source: story.Article, RuleVersion: "0.2.0", Text: "Repeated bulk reloads exhaust an INT AUTO_INCREMENT key."},
		{ID: "M2", Source: story.Article, Text: "At 1,000,000 rows every 5 minutes that takes about 7.4 days (taken as within 10%)."},
		{ID: "replace-restarts", Text: "Under `replace` the counter starts again at every load."},
		{ID: "shortcut", Text: "Moving the counter on gives the same result as running every load."},
	},
	Params: []lab.Param{
		lab.Count("rows", articleRowCount, 1, 100_000_000, "rows in each load"),
		lab.NewIntervalParam("every", articleInterval, "time between loads"),
		lab.NewIntTypeParam("type", "int", "the key's type"),
		lab.NewBoolParam("fast_forward", true, "skip the loads between the first and the last ones"),
	},
	Requirements: lab.Requirements{IsSlow: true},
	IsHeadline:   true,
})

// The parameters and the estimate in the article.
const (
	articleRowCount = 1_000_000
	articleInterval = 5 * time.Minute
	articleDays     = 7.4
)

func run(t *lab.T, observation *Observation) {
	db, reader := fixtures.Connect(t, "loader"), fixtures.Connect(t, "reader")
	t.RunWithoutRecording(func() { observation.RedoLogDisabled = isRedoLogDisabled(db) })

	t.Section("Reload with `truncate_insert` until the server refuses")
	t.LimitSteps(24)
	recreateTable(db, observation.KeyType, 1)
	staged := db.StageLoad(db.NewSequenceJob(embulk.TruncateInsert, observation.RowCount))
	loads := reloader{t: t, db: db, staged: staged, keyType: observation.KeyType, rowCount: observation.RowCount, fastForward: observation.FastForward}
	var history reloadHistory
	if observation.FastForward {
		mysql.GetLease(t).RunWithPurgePaused(func() { history = loads.runUntilExhausted() })
		observation.PurgePaused = !t.GetServer().IsExternal
	} else {
		history = loads.runUntilExhausted()
	}
	observation.setHistory(history)

	t.Section("What a reader then sees")
	observation.Reader.RowCount = reader.CountRows()
	minID := reader.QueryNumber("SELECT MIN(id) FROM items")
	observation.Reader.SeesLastSuccessfulLoad = observation.Reader.RowCount == observation.RowCount && minID == history.getLastSnapshot().minID

	if observation.requiresControl() {
		t.Section("Control: the load that failed, from the same counter, with a BIGINT key")
		recreateTable(db, fixtures.BigInt, history.getLastSnapshot().counter)
		errorCode := fixtures.GetErrorCode(db.ConvertErrorToResult(staged.CommitRows()))
		observation.Control = &BigIntControl{ErrorCode: errorCode, RowCount: db.CountRows(), MaxID: db.QueryNumber("SELECT MAX(id) FROM items")}
	}
	t.RunWithoutRecording(func() { t.Must(staged.DropStagingTable()) })

	if observation.SuccessfulLoadCount > 0 {
		t.Section("The author's mode: from the same counter, two loads with `replace`")
		t.LimitSteps(12)
		recreateTable(db, observation.KeyType, history.getLastSnapshot().counter)
		observation.Replace = &ReplaceResult{}
		for i := range observation.Replace.Counters {
			db.RunLoad(db.NewReplaceJob(observation.KeyType, observation.RowCount))
			observation.Replace.Counters[i] = db.NextID("items")
		}
		observation.Replace.RowCount = db.CountRows()
	}

	t.Section("The shortcut's test: a SMALLINT key, from empty to failure with nothing skipped")
	full := exhaustSmallKey(t, db, false)
	t.Section("… and the same, fast-forwarded")
	fastForwarded := exhaustSmallKey(t, db, true)
	observation.FastForwardCheck = FastForwardCheck{
		FullRunLoadCount:     full.getLastSnapshot().loadNumber,
		FastForwardLoadCount: fastForwarded.getLastSnapshot().loadNumber,
		SkippedLoadCount:     fastForwarded.skippedCount,
		HasSameFinalState:    full.errorCode == fastForwarded.errorCode && full.getLastSnapshot() == fastForwarded.getLastSnapshot(),
	}
}

// exhaustSmallKey exhausts a SMALLINT key, which is small enough to execute every load.
func exhaustSmallKey(t *lab.T, db fixtures.DB, fastForward bool) reloadHistory {
	const rowCount = 1000
	t.LimitSteps(7)
	recreateTable(db, fixtures.SmallInt, 1)
	staged := db.StageLoad(db.NewSequenceJob(embulk.TruncateInsert, rowCount))
	history := reloader{t: t, db: db, staged: staged, keyType: fixtures.SmallInt, rowCount: rowCount, fastForward: fastForward}.runUntilExhausted()
	t.RunWithoutRecording(func() { t.Must(staged.DropStagingTable()) })
	return history
}

func recreateTable(db fixtures.DB, keyType idspace.IntType, counter uint64) {
	db.RecreateItemsTable(fixtures.FormatSurrogateKey(keyType) + ", n BIGINT")
	if counter > 1 {
		db.Exec("ALTER TABLE items AUTO_INCREMENT = %d", counter)
	}
}

func isRedoLogDisabled(db fixtures.DB) bool {
	return db.Exec("SHOW GLOBAL STATUS WHERE Variable_name = 'Innodb_redo_log_enabled' AND Value = 'OFF'").RowCount > 0
}

// reloader repeats the DELETE and INSERT … SELECT of a truncate_insert job whose rows are already staged.
type reloader struct {
	t           *lab.T
	db          fixtures.DB
	staged      *embulk.StagedJob
	keyType     idspace.IntType
	rowCount    uint64
	fastForward bool
}

const (
	// boundaryLoadCount is the number of successful loads executed at each end of a fast-forwarded run.
	boundaryLoadCount = 2
	// maxExecutedLoads stops a run with fast_forward=false that would not finish in a reasonable time.
	maxExecutedLoads = 100_000
	// extraLoadCount is the number of loads attempted beyond the predicted last successful one.
	extraLoadCount = 4
)

// tableSnapshot is the state of the table after an executed load.
type tableSnapshot struct{ loadNumber, counter, rowCount, minID uint64 }

// reloadHistory is the result of a series of reloads. The first snapshot is of the empty table.
type reloadHistory struct {
	endState                 EndState
	errorCode                fixtures.ErrorCode
	skippedCount, idsPerLoad uint64
	snapshots                []tableSnapshot
}

func (history reloadHistory) getLastSnapshot() tableSnapshot {
	return history.snapshots[len(history.snapshots)-1]
}

func (r reloader) runUntilExhausted() reloadHistory {
	history := reloadHistory{endState: EndIncomplete, errorCode: fixtures.NoError, snapshots: []tableSnapshot{{counter: 1}}}
	r.runLoads(&history, 1, boundaryLoadCount)
	if history.endState != EndIncomplete {
		return history
	}

	// The prediction determines only how many loads to skip and to attempt. The end state comes from the server.
	counter := history.getLastSnapshot().counter
	remaining := idspace.CountRemainingLoads(r.keyType, counter, r.rowCount, idspace.NewFixedReservation(history.idsPerLoad))
	hasConstantUsage := counter == 1+boundaryLoadCount*history.idsPerLoad
	if r.fastForward && hasConstantUsage && remaining > boundaryLoadCount {
		history.skippedCount, remaining = remaining-boundaryLoadCount, boundaryLoadCount
		r.t.RecordNote("loads %d to %s are skipped", boundaryLoadCount+1, units.FormatCount(boundaryLoadCount+history.skippedCount))
		r.db.Exec("ALTER TABLE items AUTO_INCREMENT = %d", counter+history.skippedCount*history.idsPerLoad)
	}
	if remaining <= maxExecutedLoads {
		r.runLoads(&history, boundaryLoadCount+history.skippedCount+1, remaining+extraLoadCount)
	}
	return history
}

// runLoads runs up to count loads, numbered from firstNumber. It returns early when history has an end state.
func (r reloader) runLoads(history *reloadHistory, firstNumber, count uint64) {
	for done := uint64(0); done < count && history.endState == EndIncomplete; done++ {
		r.runLoad(history, firstNumber+done)
	}
}

func (r reloader) runLoad(history *reloadHistory, number uint64) {
	r.t.ReportProgress("load %s", units.FormatCount(number))
	r.t.RecordNote("load %s", units.FormatCount(number))
	result := r.db.ConvertErrorToResult(r.staged.CommitRows())
	history.errorCode = fixtures.GetErrorCode(result)
	if history.errorCode.IsError() {
		r.t.Require(history.errorCode.IsIDExhaustion(), "load %d failed with an error other than key exhaustion: %v", number, result.Err)
		history.endState = EndExhausted
		return
	}

	previous, current := history.getLastSnapshot(), tableSnapshot{loadNumber: number, counter: r.db.NextID("items")}
	r.t.RunWithoutRecording(func() {
		current.rowCount, current.minID = r.db.CountRows(), r.db.QueryNumber("SELECT MIN(id) FROM items")
	})
	r.t.Require(current.rowCount == r.rowCount, "load %d left %d rows, expected %d", number, current.rowCount, r.rowCount)
	history.snapshots = append(history.snapshots, current)
	switch {
	case number == 1:
		history.idsPerLoad = max(current.counter-1, r.rowCount) // MySQL's counter saturates at the maximum ID
	case current.minID == previous.minID && current.minID == r.keyType.GetMaxValue():
		history.endState = EndSaturated
	case current.minID <= previous.minID:
		history.endState = EndCounterReset
	}
}
