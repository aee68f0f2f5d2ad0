// Package ids analyzes the sequence of IDs that an allocator returns.
package ids

import (
	"embed"
	"slices"

	"cloud.google.com/go/datastore"

	"idlab/experiments/datastore/fixtures"
	"idlab/experiments/datastore/story"
	engine "idlab/harness/engine/datastore"
	"idlab/harness/idspace"
	"idlab/harness/lab"
)

//go:embed page.*.md
var pages embed.FS

// Experiment is datastore-ids.
var Experiment = lab.NewTypedExperiment(run, pages, lab.Experiment{
	Name:  "datastore-ids",
	Title: "What Datastore's allocators hand out",
	Claims: []lab.Claim{
		{ID: "D1", Source: story.Article, Text: "Scattered IDs spread almost at random over nearly 53 bits; " +
			"legacy IDs are small and predictable, though not a plain increment."},
		{ID: "same-sequence", Text: "Two fresh databases hand out the same IDs in the same order."},
		{ID: "formula", Text: "The nth ID from `AllocateIDs` is 2^52 plus n with its 51 bits reversed."},
		{ID: "float-safe", Text: "Every automatic ID is below 2^53, so it survives a float64."},
	},
	SupportsServer: engine.HasCloudAPI,
	Params:         []lab.Param{lab.Count("ids", 100_000, 1, 5_000_000, "IDs checked against the formula")},
})

// sampleSize is the number of entities saved in each database.
const sampleSize = 128

func run(t *lab.T, observation *Observation) {
	t.Section("Save in a new database, and go on saving in it as the control")
	db := fixtures.Open(t, "db")
	firstIDs := db.SaveOriginals(sampleSize)
	observation.Put.IDs, observation.Put.Policy = firstIDs, fixtures.DetectPolicy(firstIDs)
	observation.Put.MatchCountWithoutReset = countMatches(firstIDs, db.SaveOriginals(sampleSize))

	t.Section("Save in a new process, and in a reset one")
	db.RestartEmulator()
	observation.Put.SecondDatabaseIDs = db.SaveOriginals(sampleSize)
	db.ResetEmulator()
	observation.Put.MatchCountAfterReset = countMatches(firstIDs, db.SaveOriginals(sampleSize))

	t.Section("Allocate many, and compare with the formula")
	db.ResetEmulator()
	allocated := db.AllocateNumericIDs(observation.IDCount)
	observation.Allocate.Policy = fixtures.DetectPolicy(allocated)
	observation.Allocate.FormulaMatchCount = countMatches(allocated, predictIDs(1, len(allocated)))
	observation.Allocate.ShiftedMatchCount = countMatches(allocated, predictIDs(2, len(allocated)))
	observation.MaxID = max(slices.Max(allocated), slices.Max(firstIDs))

	t.Section("Control: an ID above 2^53, picked by hand")
	db.PutWithExplicitID(idspace.MaxExactFloatInteger + 1)
	stored, err := db.ListKeys(t.Context(), fixtures.NewIncompleteKey())
	t.Must(err)
	t.Require(len(stored) == 1, "expected 1 entity with an explicit ID, got %d", len(stored))
	observation.ExplicitID = stored[0].ID

	t.Section("What shares a counter")
	parent := datastore.NameKey("Parent", "p", nil)
	observation.SharesCounter.Kind = hasSharedCounter(t, db, db, datastore.IncompleteKey("Other", nil))
	observation.SharesCounter.Namespace = hasSharedCounter(t, db, db, &datastore.Key{Kind: engine.EntityKind, Namespace: "other"})
	observation.SharesCounter.Parent = hasSharedCounter(t, db, db, datastore.IncompleteKey(engine.EntityKind, parent))
	observation.SharesCounter.Project = hasSharedCounter(t, db, db.OpenProject("other"), fixtures.NewIncompleteKey())
}

// hasSharedCounter saves one entity in db and one with key in otherDB, after a reset. Separate counters would allocate
// the same first ID to both.
func hasSharedCounter(t *lab.T, db, otherDB fixtures.DB, key *datastore.Key) bool {
	t.RunWithoutRecording(db.ResetEmulator)
	firstID := db.SaveOriginals(1)[0]
	otherKey, serverError := otherDB.WriteWithKey(key, fixtures.MethodPut)
	t.Require(serverError == "", "Put with key %v failed in an empty database: %s", key, serverError)
	return otherKey.ID != firstID
}

// predictIDs returns the scattered IDs of count consecutive counters.
func predictIDs(firstCounter uint64, count int) (ids []int64) {
	for n := range uint64(count) {
		ids = append(ids, int64(idspace.EncodeScatteredID(firstCounter+n)))
	}
	return ids
}

func countMatches(a, b []int64) (count int) {
	for i := range min(len(a), len(b)) {
		if a[i] == b[i] {
			count++
		}
	}
	return count
}
