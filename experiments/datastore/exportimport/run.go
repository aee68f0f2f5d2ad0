// Package exportimport migrates entities with an emulator's export and import, and tests whether new writes collide.
package exportimport

import (
	"embed"

	engine "idlab/harness/engine/datastore"

	"cloud.google.com/go/datastore"

	"idlab/experiments/datastore/fixtures"
	"idlab/experiments/datastore/story"
	"idlab/harness/lab"
)

//go:embed page.*.md
var pages embed.FS

// Experiment is datastore-import.
var Experiment = lab.NewTypedExperiment(run, pages, lab.Experiment{
	Name:  "datastore-import",
	Title: "Does export and import prevent the collisions?",
	Claims: []lab.Claim{
		{ID: "D6", Source: story.Article, RuleVersion: "0.2.0", Text: "The author's question: does export and import prevent the collisions?"},
		{ID: "import-overwrites", Text: "An import overwrites an entity that was saved before it under the same ID."},
	},
	SupportsServer: engine.HasCloudAPI,
	Params:         []lab.Param{fixtures.NewEntitiesParam(10_000)},
	ServerChanges: []lab.ServerChange{fixtures.NewImportChange(map[string]string{
		"D6": "confirmed", "same_project.failed_puts": "0", "other_project.failed_puts": "0",
	})},
})

func run(t *lab.T, observation *Observation) {
	t.Section("Save and export")
	db := fixtures.Open(t, "source")
	originals := db.SaveOriginals(observation.EntityCount)
	exportPath := db.ExportEntities()

	t.Section("Control: import into the same database, which kept its allocator, and save as many again")
	observation.Control = importAndWrite(t, db, exportPath, originals)

	t.Section("Import into a new emulator, and save as many again")
	db.RestartEmulator()
	observation.SameProject = importAndWrite(t, db, exportPath, originals)

	t.Section("The same, under another project ID")
	db.ResetEmulator()
	observation.OtherProject = importAndWrite(t, db.OpenProject("destination"), exportPath, originals)

	t.Section("Save first, and import afterwards")
	db.ResetEmulator()
	earlyKeys := []*datastore.Key{db.WriteWithRetries(1, fixtures.MethodPut), fixtures.NewIDKeys(unallocatedID)[0]}
	db.WriteWithKey(earlyKeys[1], fixtures.MethodPut)
	t.Require(earlyKeys[0] != nil && db.CountLost(earlyKeys, fixtures.NewEntityNote) == 0,
		"expected both keys %v to be stored in an empty database", earlyKeys)
	db.ImportEntities(exportPath)
	observation.WrittenBeforeImport.LostCount = db.CountLost(earlyKeys[:1], fixtures.NewEntityNote)
	observation.WrittenBeforeImport.ControlLostCount = db.CountLost(earlyKeys[1:], fixtures.NewEntityNote)
}

// unallocatedID cannot be an original's ID: it is above the sequential IDs and below the scattered range.
const unallocatedID = 1 << 40

func importAndWrite(t *lab.T, db fixtures.DB, exportPath string, originals []int64) ImportResult {
	t.LimitSteps(4)
	db.ImportEntities(exportPath)
	result := ImportResult{ImportedCount: len(originals) - db.CountOverwritten(originals...)}
	if result.ImportedCount == len(originals) {
		writes := db.WriteAndReadBack(originals, func() *datastore.Key { return db.WriteWithRetries(1, fixtures.MethodPut) })
		result.FailedPutCount, result.OverwrittenCount = writes.FailedCount, writes.OverwrittenCount
	}
	return result
}
