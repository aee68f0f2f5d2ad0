// Package migration copies entities to a new database, and tests whether new writes there collide.
package migration

import (
	"embed"
	"slices"

	"cloud.google.com/go/datastore"
	"golang.org/x/sync/errgroup"

	"idlab/experiments/datastore/fixtures"
	"idlab/experiments/datastore/story"
	engine "idlab/harness/engine/datastore"
	"idlab/harness/lab"
	"idlab/harness/tools/decode"
	"idlab/harness/units"
)

//go:embed page.*.md
var pages embed.FS

// Experiment is datastore-migration.
var Experiment = lab.NewTypedExperiment(run, pages, lab.Experiment{
	Name:  "datastore-migration",
	Title: "New writes after a move to another database",
	Claims: []lab.Claim{
		{ID: "D4", Source: story.Article, RuleVersion: "0.4.0", Text: "A backup and restore does not carry the allocator's state, " +
			"so the new project hands out IDs that are in use."},
		{ID: "D5", Source: story.Article, RuleVersion: "0.4.0", Text: "The author's question: under the scattered policy, are such collisions rare or absent?"},
	},
	Params:        []lab.Param{fixtures.NewEntitiesParam(500_000)},
	ServerChanges: []lab.ServerChange{fixtures.NewImportChange(map[string]string{"restored.collisions": "0"})},
	Requirements:  lab.Requirements{ExternalDatabaseCount: 2},
	IsHeadline:    true,
})

// sampleSize is the number of IDs recorded for each database, and the maximum number of Puts in the control and in the
// restore test.
const sampleSize = 32

func run(t *lab.T, observation *Observation) {
	// The sum of the originals, their copies, the Puts in the destination and the Puts of the control.
	engine.AnnounceMaxWrites(t, uint64(2*observation.EntityCount+getMaxPutCount(observation.EntityCount)+sampleSize))

	t.Section("Save in the source, and copy to the destination")
	source, destination := fixtures.Open(t, "source"), fixtures.Open(t, "destination")
	originals := source.SaveOriginals(observation.EntityCount)
	destination.CopyEntitiesFrom(source, originals)
	observation.Policy = fixtures.DetectPolicy(originals)
	observation.SourceIDs = originals[:min(len(originals), sampleSize)]

	t.Section("Save as many again in the destination, and go on until a Put lands on a free ID")
	migrated := putNewEntities(t, destination, originals, len(originals), stopAtUnusedID)
	observation.PutCount, observation.DestinationIDs = migrated.putCount, migrated.firstIDs
	observation.FailedPutCount, observation.OverwrittenCount = migrated.failedCount, migrated.overwrittenCount

	t.Section("Control: the same Puts in the source, which has the same entities but kept its allocator")
	control := putNewEntities(t, source, originals, min(migrated.putCount, sampleSize), stopAtCount)
	observation.Control = PutResult{PutCount: control.putCount, CollisionCount: control.countCollisions()}

	if source.SupportsExport() {
		t.Section("A real backup: export, empty the emulator, import, and save again")
		source.ResetEmulator()
		exportedIDs := source.SaveOriginals(min(len(originals), sampleSize))
		backup := source.ExportEntities()
		source.ResetEmulator()
		source.ImportEntities(backup)
		missingCount := source.CountOverwritten(exportedIDs...)
		t.Require(missingCount == 0, "%d of %d entities are missing after the import", missingCount, len(exportedIDs))
		restored := putNewEntities(t, source, exportedIDs, len(exportedIDs), stopAtCount)
		observation.Restored = &PutResult{PutCount: restored.putCount, CollisionCount: restored.countCollisions()}
	}
}

// putStats accumulates the results of a series of Puts.
type putStats struct {
	putCount, failedCount, overwrittenCount int
	// firstIDs are the IDs allocated to the first sampleSize Puts, including the failed ones.
	firstIDs []int64
	// newKeys are the keys of the Puts that did not collide with an original.
	newKeys []*datastore.Key
}

func (stats putStats) countCollisions() int { return stats.failedCount + stats.overwrittenCount }

// The values of putNewEntities' continueUntilUnused parameter.
const (
	stopAtCount    = false
	stopAtUnusedID = true
)

// getMaxPutCount returns the limit that ends a run in which every Put collides.
func getMaxPutCount(originals int) int { return 2*originals + 1 }

// putNewEntities makes count Puts, and then verifies the new and the original entities. With continueUntilUnused, it
// continues until one Put gets an unused ID.
func putNewEntities(t *lab.T, db fixtures.DB, originals []int64, count int, continueUntilUnused bool) (stats putStats) {
	t.LimitSteps(3)
	sortedOriginals := slices.Sorted(slices.Values(originals))
	for stats.putCount < count || (continueUntilUnused && stats.newKeys == nil && stats.putCount < getMaxPutCount(len(originals))) {
		// The first Puts are sequential, so that the order of their IDs is known.
		batchSize := max(1, min(stats.putCount-sampleSize, fixtures.MaxBatchSize, count-stats.putCount))
		for _, response := range putConcurrently(db, batchSize) {
			stats.addResponse(db, response, sortedOriginals)
		}
		t.ReportProgress("%s", units.FormatQuantity(stats.putCount, "Put"))
	}
	stats.overwrittenCount = db.CountOverwritten(originals...)
	t.RunWithoutRecording(func() {
		lostCount := db.CountLost(stats.newKeys, fixtures.NewEntityNote)
		t.Require(lostCount == 0, "%d of %d successful Puts cannot be read back", lostCount, len(stats.newKeys))
	})
	return stats
}

type putResponse struct {
	key *datastore.Key
	err error
}

func putConcurrently(db fixtures.DB, count int) []putResponse {
	responses := make([]putResponse, count)
	var group errgroup.Group
	group.SetLimit(8)
	for i := range responses {
		group.Go(func() error {
			responses[i].key, responses[i].err = db.PutWithoutRecording()
			return nil
		})
	}
	_ = group.Wait() // the errors are in responses
	return responses
}

func (stats *putStats) addResponse(db fixtures.DB, response putResponse, sortedOriginals []int64) {
	stats.putCount++
	serverError := db.RecordWrite(fixtures.MethodPut, response.key, response.err)
	if stats.putCount <= sampleSize {
		stats.firstIDs = append(stats.firstIDs, getAllocatedID(response.key, serverError))
	}
	if serverError != "" {
		stats.failedCount++
	} else if _, isOriginal := slices.BinarySearch(sortedOriginals, response.key.ID); !isOriginal {
		stats.newKeys = append(stats.newKeys, response.key)
	}
}

// getAllocatedID returns the ID allocated to a Put. For a failed Put it parses serverError, and returns 0 if that
// contains no ID.
func getAllocatedID(key *datastore.Key, serverError string) int64 {
	if serverError == "" {
		return key.ID
	}
	decoded, err := decode.FindIDs([]string{serverError})
	if err != nil {
		return 0
	}
	return int64(decoded[0].ID)
}
