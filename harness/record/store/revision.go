package store

import (
	"idlab/harness/record"
	"idlab/harness/record/legacy"
)

// AssignRevision sets the revision of a scenario's new record, so that it is the latest among the stored ones.
func AssignRevision(r *record.Record, storedRecords record.Set) {
	if latest := storedRecords.FindLatest(); latest != nil {
		r.Revision = latest.Revision
		if !HasSameScenarioText(r, latest) {
			r.Revision++
		}
	}
}

// HasSameScenarioText reports whether two records are of the same revision of a scenario.
func HasSameScenarioText(a, b *record.Record) bool {
	if a.Fingerprint == "" && b.Fingerprint == "" {
		return legacy.HasSameProse(a, b)
	}
	return a.Fingerprint == b.Fingerprint
}
