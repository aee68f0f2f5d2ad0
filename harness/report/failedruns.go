package report

import (
	"errors"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"idlab/harness/i18n"
	"idlab/harness/record"
	"idlab/harness/report/markdown"
	"idlab/harness/report/output"
)

// FailedRun is a run of a user scenario that failed after an earlier one saved records. It is stored as a marker file
// beside those records, which stay unchanged.
type FailedRun struct {
	Experiment string
	// Label is that of the record which the run would have replaced. It is empty if none of the records is current.
	Label string
}

// failureMarker is the content of a marker file. A file with other content is the user's.
const failureMarker = "idlab: the latest run failed, so the earlier results are not current. A successful run deletes this file.\n"

func (r FailedRun) getMarkerPath() string {
	if r.Label == "" {
		return path.Join(r.Experiment, "run.failed")
	}
	return path.Join(r.Experiment, r.Label+".json.failed")
}

func (r FailedRun) hasMarker(directoryPath string) bool {
	content, err := os.ReadFile(filepath.Join(directoryPath, r.getMarkerPath()))
	return err == nil && strings.TrimSpace(string(content)) == strings.TrimSpace(failureMarker) // git may convert the line ending
}

func (r FailedRun) formatNotice(language i18n.Language) string {
	if r.Label == "" {
		return language.Translate(
			"**Not current:** the latest run of this file failed. The text and the verdicts are from an earlier run. Fix the file, and run it again.",
			"**最新の結果ではありません。** このファイルの直近の実行は失敗しました。本文と判定は以前の実行によるものです。ファイルを修正して再実行してください。")
	}
	return language.Translatef(
		"**Not current:** the latest run of this file on %s failed. The verdicts for that server are from an earlier run. Run it again.",
		"**最新の結果ではありません。** %s での直近の実行は失敗しました。このサーバーの判定は以前の実行によるものです。再実行してください。",
		markdown.EscapeText(r.Label))
}

// SaveFailedRun writes the marker of run. It does not update the pages.
func SaveFailedRun(directoryPath string, run FailedRun) error {
	directory := &output.Directory{Path: directoryPath}
	return directory.RunLocked(func() error {
		if run.hasMarker(directoryPath) {
			return nil
		}
		if _, err := os.Lstat(filepath.Join(directoryPath, run.getMarkerPath())); !errors.Is(err, fs.ErrNotExist) {
			return directory.NewConflictError(run.getMarkerPath())
		}
		return directory.WriteAtomically(output.Files{run.getMarkerPath(): []byte(failureMarker)})
	})
}

// listFailedRuns returns the runs that have a marker which applies to one of records.
func listFailedRuns(directoryPath string, records record.Set) (runs []FailedRun) {
	for _, r := range records.Filter(func(r *record.Record) bool { return r.IsUserScenario }) {
		for _, run := range []FailedRun{{r.Experiment, ""}, {r.Experiment, r.Label}} {
			if run.hasMarker(directoryPath) && !slices.Contains(runs, run) {
				runs = append(runs, run)
			}
		}
	}
	return runs
}

// removeFailureMarkers deletes the markers that apply to newRecord.
func removeFailureMarkers(directoryPath string, newRecord *record.Record) (err error) {
	for _, run := range listFailedRuns(directoryPath, record.Set{newRecord}) {
		err = errors.Join(err, os.Remove(filepath.Join(directoryPath, run.getMarkerPath())))
	}
	return err
}
