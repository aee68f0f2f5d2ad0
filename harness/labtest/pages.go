package labtest

import (
	"strings"
	"testing"

	"idlab/harness/engine"
	"idlab/harness/lab"
	"idlab/harness/labtest/assert"
	"idlab/harness/record"
	"idlab/harness/record/store"
	"idlab/harness/report"
)

// RenderPage returns an experiment's English page. It fails the test if the template does not cover the records.
func RenderPage(t testing.TB, experiment *lab.Experiment, records ...*record.Record) string {
	t.Helper()
	rendering, err := report.Render(records, report.Options{Experiments: []*lab.Experiment{experiment}, Servers: engine.ListServers()})
	assert.NoError(t, err)
	if notices := rendering.Pages[0].GetSummary().Notices; notices != nil {
		t.Errorf("the page of %s does not cover its records:\n%s\n%v", experiment.Name, strings.Join(notices, "\n"), records[0].Facts)
	}
	return string(rendering.Files[experiment.Name+"/README.md"])
}

// ReadRecords returns the records in a results directory, all of which must be readable.
func ReadRecords(t testing.TB, directory string) record.Set {
	t.Helper()
	records, unreadable, err := store.ReadDirectory(directory)
	assert.NoError(t, err)
	if len(unreadable) > 0 || len(records) == 0 {
		t.Fatalf("%s has %d records, and the unreadable files %v", directory, len(records), unreadable)
	}
	return records
}
