// Package check measures the load-time cost of a CHECK constraint, and tests whether the server enforces it.
package check

import (
	"embed"
	"slices"
	"strings"

	"idlab/experiments/mysql/story"
	"idlab/experiments/mysql/timedloads"
	"idlab/harness/engine/mysql"
	"idlab/harness/lab"
)

//go:embed page.*.md
var pages embed.FS

// Experiment is mysql-check.
var Experiment = lab.NewTypedExperiment(run, pages, lab.Experiment{
	Name:  "mysql-check",
	Title: "What a CHECK constraint costs, and whether it is enforced",
	Claims: []lab.Claim{
		{ID: "M4", Source: story.Article, RuleVersion: "0.4.0", IsTimed: true, Text: "Dropping a CHECK constraint saves its cost " +
			"(no figure is given; taken as: a load with the article's CHECK is measurably slower)."},
		{ID: "enforced", Text: "A CHECK constraint refuses a row that breaks it."},
		{ID: "costly-check", IsTimed: true, Text: "A CHECK that hashes each row adds over 10% to the cost of a load."},
	},
	Params:       timedloads.NewParams(defaultRowCount, 20),
	Requirements: lab.Requirements{Timed: true},
})

const (
	// Many short loads narrow the confidence interval faster than a few long ones.
	defaultRowCount = 10_000
	// simpleCondition is the article's condition. Its cost can be below the noise, so it is also timed repeatCount times
	// over.
	simpleCondition = "active IN (0, 1)"
	repeatCount     = 200
	hashCondition   = "SHA2(REPEAT(code, 100), 512) <> ''"
)

func run(t *lab.T, observation *Observation) {
	db := mysql.Connect(t, "a")

	t.Section("Insert a flag of 2, which the CHECK forbids")
	observation.IsEnforced = isInvalidFlagRejected(db, ", CHECK ("+simpleCondition+")")

	t.Section("Control: the same with no CHECK")
	observation.RejectedWithoutCheck = isInvalidFlagRejected(db, "")

	t.RunTimedStep(func() {
		var timings Timings

		t.Section("Time a load with no CHECK, and with the article's")
		timedloads.MeasureInterleaved(t, observation.RoundCount,
			timedloads.Variant{Result: &timings.Baseline, Load: newLoadSpec(observation.RowCount, "")},
			timedloads.Variant{Result: &timings.Simple, Load: newLoadSpec(observation.RowCount, simpleCondition)},
		)

		t.Section("Time it with %d copies of that test, and with a costly test as the control", repeatCount)
		rowCount, repeated := observation.GetExpensiveRowCount(), strings.Join(slices.Repeat([]string{simpleCondition}, repeatCount), " AND ")
		timedloads.MeasureInterleaved(t, timedloads.GetReducedRoundCount(observation.RoundCount),
			timedloads.Variant{Result: &timings.Expensive.Baseline, Load: newLoadSpec(rowCount, "")},
			timedloads.Variant{Result: &timings.Expensive.Repeated, Load: newLoadSpec(rowCount, repeated)},
			timedloads.Variant{Result: &timings.Expensive.Hash, Load: newLoadSpec(rowCount, hashCondition)},
		)
		observation.Timings = &timings
	})
}

func isInvalidFlagRejected(db *mysql.Conn, constraint string) bool {
	db.DropTableIfExists("items")
	db.Exec("CREATE TABLE items (id INT PRIMARY KEY, active BOOLEAN%s)", constraint)
	db.Try("INSERT INTO items VALUES (1, 2)")
	return db.QueryNumber("SELECT COUNT(*) FROM items") == 0
}

// newLoadSpec returns a load into a table with CHECK (condition), or with no CHECK if condition is empty.
func newLoadSpec(rowCount int, condition string) timedloads.LoadSpec {
	constraint := "PRIMARY KEY (k)"
	if condition != "" {
		constraint += ", CHECK (" + condition + ")"
	}
	return timedloads.LoadSpec{
		Rows:       timedloads.RowSpec{Count: rowCount, Key: timedloads.GenerateSequentialKey, Code: timedloads.GenerateSequentialKey, CodeLength: 32},
		Constraint: constraint,
	}
}
