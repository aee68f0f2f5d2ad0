package exportimport

import (
	"idlab/harness/lab"
	"idlab/harness/units"
)

// Observation is the data of one run.
type Observation struct {
	EntityCount int `param:"entities"`

	SameProject  ImportResult `fact:"same_project"`
	OtherProject ImportResult `fact:"other_project"`
	Control      ImportResult `fact:"control"`

	// WrittenBeforeImport covers two entities that were saved before the import: one with an automatic ID, and a
	// control whose ID is not in the export. Each count is 1 if the import overwrote that entity.
	WrittenBeforeImport struct {
		LostCount        int `fact:"lost"`
		ControlLostCount int `fact:"others_lost"`
	} `fact:"written_before_import"`
}

// ImportResult is the result of an import followed by one new Put for each imported entity.
type ImportResult struct {
	ImportedCount    int `fact:"imported"`
	FailedPutCount   int `fact:"failed_puts"`
	OverwrittenCount int `fact:"overwritten"`
}

// EvaluateClaims implements lab.Observation.
func (o Observation) EvaluateClaims() lab.ClaimResults {
	result, noCollisions := o.SameProject, ImportResult{ImportedCount: o.EntityCount}
	return lab.ClaimResults{
		"D6": lab.Holds(result == noCollisions, "After this emulator's import, %s failed and %s lost.",
			units.FormatQuantity(result.FailedPutCount, "Put"), units.FormatQuantity(result.OverwrittenCount, "original")).
			MarkInconclusiveIf(result.ImportedCount < o.EntityCount, "The import did not bring in every entity.").
			WithControl("the same import into the database that kept its allocator", lab.PassIf(o.Control == noCollisions)),
		"import-overwrites": lab.Holds(o.WrittenBeforeImport.LostCount > 0, "%d of 1 was lost.", o.WrittenBeforeImport.LostCount).
			WithControl("an entity with another ID survives the import", lab.PassIf(o.WrittenBeforeImport.ControlLostCount == 0)),
	}
}

// GetOutcome implements lab.Observation.
func (o Observation) GetOutcome() lab.Outcome {
	entityCount, early := o.EntityCount, o.WrittenBeforeImport
	if o.Control != (ImportResult{ImportedCount: entityCount}) || o.OtherProject != o.SameProject ||
		early.LostCount != 1 || early.ControlLostCount != 0 {
		return lab.OutcomeUnexpected
	}
	switch o.SameProject {
	case ImportResult{ImportedCount: entityCount}:
		return "reserved"
	case ImportResult{ImportedCount: entityCount, FailedPutCount: entityCount}:
		return "refused"
	case ImportResult{ImportedCount: entityCount, OverwrittenCount: entityCount}:
		return "overwrote"
	}
	return lab.OutcomeUnexpected
}
