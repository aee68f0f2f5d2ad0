// Package primarykey measures whether omitting the primary key reduces the load time.
package primarykey

import (
	"embed"

	"idlab/experiments/mysql/story"
	"idlab/experiments/mysql/timedloads"
	"idlab/harness/engine/mysql"
	"idlab/harness/lab"
)

//go:embed page.*.md
var pages embed.FS

// Experiment is mysql-primary-key.
var Experiment = lab.NewTypedExperiment(run, pages, lab.Experiment{
	Name:  "mysql-primary-key",
	Title: "Does leaving out the primary key save anything?",
	Claims: []lab.Claim{
		{ID: "M5", Source: story.Article, Text: "Without a primary key InnoDB makes a hidden index, `GEN_CLUST_INDEX`."},
		{ID: "M6", Source: story.Article, RuleVersion: "0.2.0", IsTimed: true,
			Text: "The author's guess: so leaving out the primary key saves nothing " +
				"(taken as: a sequential key adds at most 10% to the cost of a load)."},
		{ID: "random-key", IsTimed: true, Text: "In a table that outgrows the buffer pool, " +
			"a random key adds over 10% to the cost of a load."},
	},
	Params:       timedloads.NewParams(defaultRowCount, 20),
	Requirements: lab.Requirements{Timed: true},
})

const (
	// Many short loads narrow the confidence interval faster than a few long ones.
	defaultRowCount = 10_000
	// The lengths of the text column. Wide rows exceed the small pool at a row count that loads quickly.
	narrowTextLength, wideTextLength = 32, 800
)

func run(t *lab.T, observation *Observation) {
	t.Section("List the indexes that InnoDB really keeps")
	t.RunOptionalStep(func() {
		observation.Indexes = &IndexNames{
			NoKey:         queryIndexNames(t, "k BIGINT NOT NULL"),
			PrimaryKey:    queryIndexNames(t, "k BIGINT PRIMARY KEY"),
			UniqueNotNull: queryIndexNames(t, "k BIGINT NOT NULL, UNIQUE KEY by_k (k)"),
		}
	})

	t.Section("Time a load with no primary key, a sequential one and a random one")
	observation.Pool = timedloads.GetBufferPool(t)
	t.RunTimedStep(func() {
		observation.Narrow = measureKeyTimings(t, observation.RoundCount, observation.RowCount, narrowTextLength)
	})

	t.Section("Time them with a small buffer pool, and rows wide enough to outgrow it")
	t.RunOptionalStep(func() {
		observation.SmallPool = new(timedloads.ShrinkBufferPool(t))
		t.RunTimedStep(func() {
			observation.Wide = measureKeyTimings(t, timedloads.GetReducedRoundCount(observation.RoundCount), observation.GetWideRowCount(), wideTextLength)
		})
	})
}

// queryIndexNames creates a table with columns, and returns its InnoDB indexes. It requires the PROCESS privilege.
func queryIndexNames(t *lab.T, columns string) string {
	lease := mysql.GetLease(t)
	admin := lease.ConnectAsAdmin()
	admin.DropTableIfExists("items")
	admin.Exec("CREATE TABLE items (%s)", columns)
	result := admin.Exec("%s", lease.Dialect.FormatListIndexesSQL("items"))
	if result.RowCount == 0 {
		t.Skip("the server does not show InnoDB's indexes to this account")
	}
	return result.FormatOutcome()
}

func measureKeyTimings(t *lab.T, roundCount, rowCount, textLength int) *KeyTimings {
	const key = "PRIMARY KEY (k)"
	sequentialRows := timedloads.RowSpec{Count: rowCount, Key: timedloads.GenerateSequentialKey, Code: timedloads.GenerateSequentialKey, CodeLength: textLength}
	randomRows := sequentialRows
	randomRows.Key = timedloads.GenerateRandomKey

	var timings KeyTimings
	timedloads.MeasureInterleaved(t, roundCount,
		timedloads.Variant{Result: &timings.Baseline, Load: timedloads.LoadSpec{Rows: sequentialRows}},
		timedloads.Variant{Result: &timings.Sequential, Load: timedloads.LoadSpec{Rows: sequentialRows, Constraint: key}},
		timedloads.Variant{Result: &timings.Random, Load: timedloads.LoadSpec{Rows: randomRows, Constraint: key}},
	)
	return &timings
}
