// Package store reads the record files of a results directory, which are named EXPERIMENT/SERVER.json.
package store

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"idlab/harness/record"
	"idlab/harness/record/legacy"
)

// Decode parses and migrates a record. It returns an error if the record is invalid or has a newer format.
func Decode(content []byte) (*record.Record, error) {
	var r record.Record
	content, _, err := transform.Bytes(unicode.BOMOverride(transform.Nop), content)
	if err == nil {
		err = json.Unmarshal(content, &r)
	}
	switch {
	case r.Format > record.Format:
		return nil, fmt.Errorf("record format %d is newer than this idlab reads (%d): upgrade idlab", r.Format, record.Format)
	case err != nil:
		return nil, fmt.Errorf("damaged record: %w", err)
	case r.Format < 1 || r.Experiment == "" || r.Server.Name == "" || (len(r.Claims) == 0 && r.Scenario == ""):
		return nil, errors.New(`damaged record: the keys "format", "experiment", "server" and "claims" are required`)
	}
	verdicts, bases := []record.Verdict{record.Confirmed, record.Refuted, record.Inconclusive}, []record.Basis{record.BasisFact, record.BasisTiming}
	for _, claim := range r.Claims {
		if !slices.Contains(verdicts, claim.Verdict) || !slices.Contains(bases, claim.Basis) {
			return nil, fmt.Errorf("damaged record: claim %q has verdict %q and basis %q", claim.ID, claim.Verdict, claim.Basis)
		}
	}
	r.FileContent = content
	legacy.MigrateRecord(&r)
	return &r, nil
}

// UnreadableFile is a file that has the path of a record and cannot be read as one.
type UnreadableFile struct {
	// Path is relative to the results directory.
	Path string
	Err  error
}

// ReadDirectory reads every record in a results directory, and ignores JSON files of other programs.
// It returns no records and no error if directory does not exist.
func ReadDirectory(directory string) (record.Set, []UnreadableFile, error) {
	if _, err := os.ReadDir(directory); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, nil, err
	}
	names, err := fs.Glob(os.DirFS(directory), "[^.]*/[^.]*.json")
	records, unreadable := readFiles(directory, names)
	return records, unreadable, err
}

// ReadExperiment returns the readable records of one experiment.
func ReadExperiment(directory, experiment string) (record.Set, error) {
	names, err := fs.Glob(os.DirFS(filepath.Join(directory, experiment)), "[^.]*.json")
	for i, name := range names {
		names[i] = path.Join(experiment, name)
	}
	records, _ := readFiles(directory, names)
	return records, err
}

func readFiles(directory string, names []string) (records record.Set, unreadable []UnreadableFile) {
	results, errs := make(record.Set, len(names)), make([]error, len(names))
	var readers sync.WaitGroup
	for i, name := range names {
		readers.Go(func() { results[i], errs[i] = ReadFile(filepath.Join(directory, name)) })
	}
	readers.Wait()
	for i, name := range names {
		switch {
		case errs[i] == nil:
			records = append(records, results[i])
		case !errors.Is(errs[i], errNotRecord):
			unreadable = append(unreadable, UnreadableFile{name, errs[i]})
		}
	}
	return records.SortByServer(), unreadable
}

var errNotRecord = errors.New("the file is not a record")

// ReadFile reads one record, and checks that it is in the directory of its experiment.
func ReadFile(name string) (*record.Record, error) {
	content, err := os.ReadFile(name)
	if pathErr, ok := errors.AsType[*fs.PathError](err); ok {
		return nil, pathErr.Err // the message can appear on a page, which must not contain local paths
	}
	r, err := Decode(content)
	switch {
	case err != nil && json.Valid(content) && !bytes.Contains(content, []byte(`"experiment"`)) && !bytes.Contains(content, []byte(`"claims"`)):
		return nil, errNotRecord
	case err != nil:
		return nil, err
	case r.Experiment != filepath.Base(filepath.Dir(name)):
		return nil, fmt.Errorf("this is a record of %q and belongs in a directory of that name", r.Experiment)
	}
	r.Label = strings.TrimSuffix(filepath.Base(name), ".json")
	return r, nil
}
