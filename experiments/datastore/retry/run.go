// Package retry tests whether retrying a write resolves an ID collision.
package retry

import (
	"embed"
	"fmt"
	"slices"

	"cloud.google.com/go/datastore"

	"idlab/experiments/datastore/fixtures"
	"idlab/experiments/datastore/story"
	engine "idlab/harness/engine/datastore"
	"idlab/harness/lab"
)

//go:embed page.*.md
var pages embed.FS

// Experiment is datastore-retry.
var Experiment = lab.NewTypedExperiment(run, pages, lab.Experiment{
	Name:  "datastore-retry",
	Title: "Is a retry enough?",
	Claims: []lab.Claim{
		{ID: "D7", Source: story.Article, RuleVersion: "0.2.0", Text: "The author's guess: collisions are rare, so a retry keeps them from being a big problem " +
			"(taken as: one write succeeds within three retries, and harms nothing)."},
		{ID: "D8", Source: story.Article, RuleVersion: "0.4.0", Text: "App Engine's Go `RunInTransaction` retries such an error up to three times by itself."},
		{ID: "D10", Source: story.Article, Text: "Retried work must be idempotent."},
		{ID: "cloud-client-retries", Text: "The `RunInTransaction` of today's Go client retries a collision by itself."},
	},
	Params: []lab.Param{fixtures.NewEntitiesParam(10_000)},
})

func run(t *lab.T, observation *Observation) {
	t.Section("Save in the source")
	source, db := fixtures.Open(t, "source"), fixtures.Open(t, "destination")
	originals := source.SaveOriginals(observation.EntityCount)

	t.Section("Retry one Put until it succeeds, after migrations of growing size. The first, of nothing, is the control")
	t.LimitSteps(8)
	total := len(originals)
	observation.MigrationSizes = slices.Compact([]int{0, total / 10, total / 5, total / 3, 2 * total / 3, total})
	for _, size := range observation.MigrationSizes {
		db.ResetEmulator()
		db.CopyEntitiesFrom(source, originals[:size])
		observation.AttemptCounts = append(observation.AttemptCounts, countPutAttempts(t, db, size))
	}
	observation.OverwrittenCount = db.CountOverwritten(originals...)

	if db.CloudClient != nil {
		observation.CloudTransaction = runCloudTransactions(t, db, source, originals)
	}
	if client := db.NewAppEngineClient(); client != nil {
		observation.AppEngineTransaction = runAppEngineTransactions(t, db.WithClient(client), client)
	}

	t.Section("Retry a batch of five whose third ID is taken")
	occupyThirdID(db)
	observation.Batch.Failed = putBatch(t, db, newIncompleteKeys())
	if observation.Batch.Failed {
		putBatch(t, db, newIncompleteKeys())
	}
	observation.Batch.DuplicateCount = countDuplicates(t, db)

	t.Section("The same batch in a transaction")
	occupyThirdID(db)
	if _, failed := putInTransaction(t, db, "putFiveItems", fiveNotes...); failed {
		putInTransaction(t, db, "putFiveItems", fiveNotes...)
	}
	observation.Batch.DuplicatesInTransaction = countDuplicates(t, db)

	t.Section("Control: keys named after the work, sent twice")
	db.ResetEmulator()
	putBatch(t, db, newNameKeys())
	putBatch(t, db, newNameKeys())
	observation.Batch.DuplicatesWithNameKeys = countDuplicates(t, db)
}

func countPutAttempts(t *lab.T, db fixtures.DB, migrationSize int) int {
	attempts := 1
	for db.WriteWithRetries(1, fixtures.MethodPut) == nil {
		t.Require(attempts < 2*migrationSize+maxAttempts, "Put failed %d times after a migration of %d entities", attempts, migrationSize)
		attempts++
	}
	return attempts
}

var fiveNotes = []string{"a", "b", "c", "d", "e"}

func newIncompleteKeys() []*datastore.Key {
	return slices.Repeat([]*datastore.Key{fixtures.NewIncompleteKey()}, len(fiveNotes))
}

func newNameKeys() (keys []*datastore.Key) {
	for _, note := range fiveNotes {
		keys = append(keys, datastore.NameKey(engine.EntityKind, note, nil))
	}
	return keys
}

// occupyThirdID resets the database, and stores one entity under the third ID that it will allocate.
func occupyThirdID(db fixtures.DB) {
	db.ResetEmulator()
	third := db.SaveOriginals(3)[2]
	db.ResetEmulator()
	db.PutWithExplicitID(third)
}

func putBatch(t *lab.T, db fixtures.DB, keys []*datastore.Key) (failed bool) {
	_, err := db.PutEntities(t.Context(), keys, fixtures.NewEntities(fiveNotes...))
	return db.RecordCall("PutMulti(ctx, keys, fiveItems)", err, "ok") != ""
}

// countDuplicates returns the number of extra copies of the five entities. It aborts the experiment if an item is missing.
func countDuplicates(t *lab.T, db fixtures.DB) int {
	keys, err := db.ListKeys(t.Context(), fixtures.NewIncompleteKey())
	t.Must(err)
	notes := slices.DeleteFunc(db.ReadNotes(keys), func(note string) bool { return note == fixtures.OriginalNote })
	slices.Sort(notes)
	db.RecordCall("GetAll(ctx, datastore.NewQuery(kind), &items)", nil, fmt.Sprint(notes))
	t.Require(len(slices.Compact(slices.Clone(notes))) == len(fiveNotes), "expected %d distinct items, got %v", len(fiveNotes), notes)
	return len(notes) - len(fiveNotes)
}
