// Package uniqueindex compares creating a UNIQUE index before a load with creating it afterwards.
package uniqueindex

import (
	"embed"

	"idlab/experiments/mysql/fixtures"
	"idlab/experiments/mysql/story"
	"idlab/experiments/mysql/timedloads"
	"idlab/harness/embulk"
	"idlab/harness/engine/mysql"
	"idlab/harness/lab"
)

//go:embed page.*.md
var pages embed.FS

// Experiment is mysql-unique-index.
var Experiment = lab.NewTypedExperiment(run, pages, lab.Experiment{
	Name:  "mysql-unique-index",
	Title: "A UNIQUE index: before the load, or after it?",
	Claims: []lab.Claim{
		{ID: "M3", Source: story.Article, RuleVersion: "0.4.0", IsTimed: true, Text: "Creating a UNIQUE index in `after_load` costs less " +
			"than loading with it (taken as: with random keys and the initial buffer pool, loading with it costs over 10% more)."},
		{ID: "duplicates", Text: "If the data has duplicates, an index in `after_load` fails too late: " +
			"the old rows are gone and the duplicates are live."},
	},
	Params: timedloads.NewParams(defaultRowCount, 6),
	// A 1 GB buffer pool holds the article's million rows.
	Requirements: lab.Requirements{Timed: true, PreferredSettings: lab.Settings{"innodb_buffer_pool_size": "1G"}},
})

// An index of 60,000 keys, each as long as a hexadecimal SHA-256 digest, exceeds the small pool.
const defaultRowCount, keyLength = 60_000, 64

func run(t *lab.T, observation *Observation) {
	db := fixtures.Connect(t, "a")

	t.Section("Load a duplicate, with `replace`")
	observation.Replace = loadDuplicate(t, db, embulk.Replace)

	t.Section("Load a duplicate, with `truncate_insert`")
	observation.TruncateInsert = loadDuplicate(t, db, embulk.TruncateInsert)

	t.Section("Load clean rows twice, making the index in `after_load` each time")
	observation.SecondReplaceError = runLoadTwice(db, embulk.Replace)
	observation.SecondTruncateInsertError = runLoadTwice(db, embulk.TruncateInsert)

	t.Section("Time both ways, with keys in order and then with random keys")
	if mysql.GetLease(t).CanRestart() {
		observation.LargePool = new(timedloads.GetBufferPool(t))
	} else {
		observation.ExternalPool = new(timedloads.GetBufferPool(t))
	}
	t.RunTimedStep(func() {
		timings := TimingsByKeyOrder{Control: new(timedloads.Measurement)}
		timings.Sequential = measureIndexTimings(t, observation.RoundCount, observation.RowCount, timedloads.GenerateSequentialKey, nil)
		timings.Random = measureIndexTimings(t, observation.RoundCount, observation.RowCount, timedloads.GenerateRandomKey, timings.Control)
		observation.InitialPoolTimings = &timings
	})

	t.Section("Time random keys again, with a buffer pool that the index outgrows")
	t.RunOptionalStep(func() {
		observation.SmallPool = new(timedloads.ShrinkBufferPool(t))
		t.RunTimedStep(func() {
			observation.SmallPoolTimings = new(measureIndexTimings(t, observation.RoundCount, observation.GetSmallPoolRowCount(), timedloads.GenerateRandomKey, nil))
		})
	})
}

// measureIndexTimings times loads with a sequential primary key, and a UNIQUE key from generateKey. If control is not
// nil, it receives a second measurement of the load that creates the index afterwards, from the same rounds.
func measureIndexTimings(t *lab.T, roundCount, rowCount int, generateKey timedloads.KeyGenerator, control *timedloads.Measurement) (timings IndexTimings) {
	rows := timedloads.RowSpec{Count: rowCount, Key: timedloads.GenerateSequentialKey, Code: generateKey, CodeLength: keyLength}
	before := timedloads.LoadSpec{Rows: rows, Constraint: "PRIMARY KEY (k), UNIQUE KEY by_code (code)"}
	after := timedloads.LoadSpec{Rows: rows, Constraint: "PRIMARY KEY (k)", AfterLoad: "CREATE UNIQUE INDEX by_code ON items (code)"}
	variants := []timedloads.Variant{{Result: &timings.IndexBefore, Load: before}, {Result: &timings.IndexAfter, Load: after}}
	if control != nil {
		variants = append(variants, timedloads.Variant{Result: control, Load: after})
	}
	timedloads.MeasureInterleaved(t, roundCount, variants...)
	return timings
}

const (
	duplicateEntryCode     = "1062"
	duplicateIndexNameCode = "1061"

	createIndexSQL = "CREATE UNIQUE INDEX by_n ON items (n)"
)

// loadDuplicate loads two rows with n = 7 into a table that has one row with n = 1.
func loadDuplicate(t *lab.T, db fixtures.DB, mode embulk.Mode) (outcomes DuplicateOutcomes) {
	const duplicateRows = `{"id":1,"n":7}` + "\n" + `{"id":2,"n":7}`

	t.RecordNote("the index is made after the load")
	outcomes.IndexAfter = classifyReload(db, newInlineJob(mode, duplicateRows, "PRIMARY KEY (id)", createIndexSQL))

	t.RecordNote("control: the index is there before the load")
	outcomes.IndexBefore = classifyReload(db, newInlineJob(mode, duplicateRows, "PRIMARY KEY (id), UNIQUE (n)", ""))
	return outcomes
}

func classifyReload(db fixtures.DB, job embulk.Job) DuplicateOutcome {
	recreateTable(db, job)
	failed := db.TryLoad(job).GetErrorCode() == duplicateEntryCode
	storedRows := db.Exec("SELECT n FROM items").FormatOutcome()
	switch {
	case failed && storedRows == "1":
		return FailedBeforeCommit
	case failed && storedRows == "7; 7":
		return FailedAfterCommit
	}
	return OtherOutcome
}

// runLoadTwice runs a job that creates an index in after_load twice, and returns the error code of the second run.
func runLoadTwice(db fixtures.DB, mode embulk.Mode) fixtures.ErrorCode {
	job := newInlineJob(mode, `{"id":1,"n":7}`, "PRIMARY KEY (id)", createIndexSQL)
	recreateTable(db, job)
	db.RunLoad(job)
	return fixtures.GetErrorCode(db.TryLoad(job))
}

// recreateTable creates the target table of job, with the job's constraints and one row.
func recreateTable(db fixtures.DB, job embulk.Job) {
	db.DropTableIfExists("items")
	db.Exec("CREATE TABLE items (id BIGINT, n BIGINT, %s)", job.CreateTableConstraint)
	db.Exec("INSERT INTO items VALUES (1, 1)")
}

func newInlineJob(mode embulk.Mode, lines, constraint, afterLoad string) embulk.Job {
	return embulk.Job{
		Table: "items", Mode: mode, DisableLoadData: true,
		CreateTableConstraint: constraint, AfterLoad: afterLoad,
		Columns: []embulk.Column{{Name: "id", Type: embulk.Long}, {Name: "n", Type: embulk.Long}},
		Files:   embulk.NewInlineFiles("rows.jsonl", lines),
	}
}
