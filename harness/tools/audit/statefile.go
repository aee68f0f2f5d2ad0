package audit

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"time"

	"github.com/google/renameio/v2"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// StateFile is a file written by `idlab audit --json` or by SaveReport. The zero value is no file.
type StateFile struct {
	Path string
	// IsWritable is true if each audit saves its report there, so that the file may not exist yet.
	IsWritable bool
}

// LoadReport returns the report in the file, or nil if there is none yet.
func (f StateFile) LoadReport() (*Report, error) {
	if f.Path == "" {
		return nil, nil
	}
	report, err := readReport(f.Path)
	if f.IsWritable && (errors.Is(err, fs.ErrNotExist) || errors.Is(err, io.EOF)) {
		return nil, nil
	}
	return report, err
}

func readReport(path string) (*Report, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	previous := Report{path: path}
	err = json.NewDecoder(transform.NewReader(file, unicode.BOMOverride(transform.Nop))).Decode(&previous)
	switch {
	case previous.Format > reportFormat:
		return nil, fmt.Errorf("%s is in format %d, which is newer than this idlab reads", path, previous.Format)
	case err != nil:
		return nil, fmt.Errorf("%s is not the output of `idlab audit --json`: %w", path, err)
	case previous.TakenAt.IsZero() || previous.Columns == nil:
		return nil, fmt.Errorf("%s is not the output of `idlab audit --json`: it needs taken_at and columns", path)
	case !previous.TakenAt.Before(time.Now()):
		return nil, fmt.Errorf("%s was taken at %s, which is not in the past", path, previous.TakenAt.Format(time.RFC3339))
	}
	return &previous, nil
}

// SaveReport atomically replaces a writable file with report, unless the audit saw no tables.
func (f StateFile) SaveReport(report *Report) error {
	if !f.IsWritable || report.TableCount == 0 {
		return nil
	}
	content, err := json.MarshalIndent(report, "", "  ")
	if err == nil {
		err = renameio.WriteFile(f.Path, append(content, '\n'), 0o644)
	}
	if err != nil {
		return fmt.Errorf("save the report in %s: %w", f.Path, err)
	}
	return nil
}

// checkSameServer returns an error if the previous report is known to be of another server.
func (a *auditor) checkSameServer(server Server) error {
	switch previous := a.options.Previous; {
	case previous == nil || previous.ServerID == server.ID:
		return nil
	case previous.ServerID != "" || server.MatchesName == nil || !server.MatchesName(previous.Server):
		return fmt.Errorf("%s: the previous report is from a different server. If the server was replaced, remove the file", previous.path)
	}
	a.Notes = append(a.Notes, "The earlier report does not identify its server, and is assumed to be of this one.")
	return nil
}
