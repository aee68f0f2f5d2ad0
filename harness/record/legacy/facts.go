package legacy

import (
	"strings"

	"idlab/harness/record"
)

// factMigration replaces the English phrases that format 1 stored in some facts with enum values.
type factMigration struct {
	// nameSuffix selects the facts. An empty suffix selects all of them.
	nameSuffix string
	// replacements has pairs of old and new text, as for strings.NewReplacer.
	replacements []string
	// isList encloses the new value in brackets.
	isList bool
}

var (
	tableStates = []string{
		" → ", " ", "old and new rows", "both", "old rows", "old", "new rows", "new", "part of the load", "part",
		"an empty table", "empty", "error 1146", "missing", "an error", "unreadable",
	}
	readerStates      = factMigration{nameSuffix: ".reader_saw", replacements: tableStates, isList: true}
	stateAfterFailure = factMigration{nameSuffix: ".after_failure", replacements: tableStates}
)

// factMigrations is keyed by experiment name.
var factMigrations = map[string][]factMigration{
	"datastore-planted-id": {{replacements: []string{"silently overwritten", "overwrote", "skipped", "missed"}}},
	"mysql-exhaustion": {
		{nameSuffix: "ending", replacements: []string{"the counter stopped at the top", "stuck", "stopped before the limit", "stopped"}},
	},
	"mysql-load-modes": {readerStates, stateAfterFailure},
	"mysql-remedies": {
		readerStates, stateAfterFailure, {nameSuffix: ".other_insert", replacements: []string{"affected 1", "none", "error ", ""}},
	},
	"mysql-unique-index": {
		{replacements: []string{"error 1062, and the table holds 7; 7", "too-late", "error 1062, and the table holds 1", "in-time"}},
	},
}

func migrateFacts(r *record.Record) {
	if r.Scenario != "" {
		return // a user's file may have the name of a built-in experiment
	}
	for _, migration := range factMigrations[r.Experiment] {
		replacer := strings.NewReplacer(migration.replacements...)
		for name, value := range r.Facts {
			switch {
			case !strings.HasSuffix(name, migration.nameSuffix):
			case migration.isList:
				r.Facts[name] = "[" + replacer.Replace(value) + "]"
			default:
				r.Facts[name] = replacer.Replace(value)
			}
		}
	}
}
