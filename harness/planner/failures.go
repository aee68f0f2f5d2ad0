package planner

import (
	"errors"
	"maps"
	"path/filepath"
	"slices"

	"idlab/harness/engine"
	"idlab/harness/lab"
	"idlab/harness/record"
	"idlab/harness/record/store"
	"idlab/harness/report"
	"idlab/harness/scenario"
)

// Failure is a scenario file that could not be loaded, or a job that ended without a record.
type Failure struct {
	// Path is empty for a built-in experiment.
	Path string
	// job is nil if the file could not be loaded.
	job                 *lab.Job
	isServerUnavailable bool
}

// NewJobFailure returns the failure of a job that returned err.
func NewJobFailure(job lab.Job, err error) Failure {
	failure := Failure{job: &job}
	_, failure.isServerUnavailable = errors.AsType[lab.ServerUnavailableError](err)
	if definition, isScenario := job.Experiment.AsScenario(); isScenario {
		failure.Path = definition.UserPath
	}
	return failure
}

// ListLoadFailures returns a failure for each of the command-line arguments that names a scenario file with an error.
func ListLoadFailures(names []string) (failures []Failure) {
	for _, name := range names {
		if !IsScenarioPath(name) {
			continue
		}
		if _, err := scenario.Open(name, engine.All); err != nil {
			failures = append(failures, Failure{Path: name})
		}
	}
	return failures
}

// MarkFailedRuns marks the records in directory that failures have made obsolete. It must be called after the
// run's records are saved. If isMarked is true, the pages need to be updated.
func MarkFailedRuns(directory string, failures []Failure) (isMarked bool, err error) {
	failures = slices.DeleteFunc(slices.Clone(failures), func(failure Failure) bool { return failure.Path == "" })
	if len(failures) == 0 {
		return false, nil
	}
	stored, _, _ := store.ReadDirectory(directory) // an unreadable directory has no page to update
	if len(stored) == 0 {
		return false, nil
	}
	for _, failure := range failures {
		records, findErr := findRecordsByPath(failure.Path, directory, stored)
		err = errors.Join(err, findErr)
		if run, isObsolete := failure.findObsoleteRun(records); isObsolete {
			saveErr := report.SaveFailedRun(directory, run)
			isMarked, err = isMarked || saveErr == nil, errors.Join(err, saveErr)
		}
	}
	return isMarked, err
}

// findRecordsByPath returns the records of the scenario at path. Unlike FindRecords, it matches a name only if the
// records have no path hash, because a file in another directory may have the same name.
func findRecordsByPath(path, directory string, stored record.Set) (record.Set, error) {
	hash, err := hashSourcePath(path, directory)
	if err != nil {
		return nil, err
	}
	if records := stored.Filter(func(r *record.Record) bool { return r.SourcePathHash == hash }); len(records) > 0 {
		return records, nil
	}
	return stored.Filter(func(r *record.Record) bool {
		return r.IsUserScenario && r.SourcePathHash == "" && r.Scenario == filepath.Base(path)
	}), nil
}

// findObsoleteRun returns the marker for records, the stored records of the failure's file. If the file's blocks are
// unchanged, only the record of the same server and parameters is obsolete, and only if that server was available.
func (f Failure) findObsoleteRun(records record.Set) (run report.FailedRun, isObsolete bool) {
	latest := records.FindLatest()
	if latest == nil {
		return run, false
	}
	run.Experiment = latest.Experiment
	if f.job == nil {
		return run, true
	}
	if definition, _ := f.job.Experiment.AsScenario(); definition.Fingerprint != latest.Fingerprint {
		return run, true
	}
	run.Label = f.job.Label
	return run, !f.isServerUnavailable && slices.ContainsFunc(records, func(r *record.Record) bool {
		jobParams := maps.Clone(f.job.Params)
		maps.Copy(jobParams, r.Params) // a record omits secret parameters
		return r.Label == run.Label && r.Fingerprint == latest.Fingerprint && maps.Equal(jobParams, f.job.Params)
	})
}
