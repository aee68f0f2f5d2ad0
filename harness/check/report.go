package check

import (
	"errors"
	"fmt"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"idlab/harness/record"
)

// Status is the result of checking one file.
type Status string

const (
	// StatusPassed is for a file whose claims are all confirmed on every server.
	StatusPassed Status = "passed"
	// StatusFailed is for a refuted claim or an unexpected loss. It takes precedence over the other statuses.
	StatusFailed Status = "failed"
	// StatusInconclusive is for a file that ran, and has an inconclusive claim or no claim.
	StatusInconclusive Status = "inconclusive"
	// StatusRejected is for a file that does not match the template, and was not run.
	StatusRejected Status = "rejected"
	// StatusError is for a file that could not be loaded, or could not run on a server.
	StatusError Status = "error"
)

// The values of Report.ExitStatus.
const (
	ExitPassed = iota
	ExitFailed
	ExitIncomplete
)

// Report is the result of a check. docs/checking.md describes its JSON form.
type Report struct {
	ExitStatus int    `json:"exit_status"`
	Files      []File `json:"files"`
}

// File is the result of one file.
type File struct {
	Path   string `json:"path"`
	Status Status `json:"status"`
	// Error is the reason that the file ran on no server. It has one line for each error.
	Error string `json:"error,omitempty"`
	Runs  []Run  `json:"runs"`
}

// Run is the result of one file on one server.
type Run struct {
	Server  string `json:"server"`
	Version string `json:"version,omitempty"`
	// Error is set if the run was aborted. It then has no claims.
	Error            string   `json:"error,omitempty"`
	Claims           []Claim  `json:"claims"`
	UnexpectedLosses []string `json:"unexpected_losses,omitempty"`
}

// Claim is a claim and its verdict in one run.
type Claim struct {
	ID      string         `json:"id"`
	Text    string         `json:"text"`
	Verdict record.Verdict `json:"verdict"`
	// Reason is empty for a confirmed claim.
	Reason string `json:"reason,omitempty"`
}

const noClaimMessage = "the file has no claim"

// newRun converts a record of the file at path. A record's locations have only the file's base name, which
// several files may share, so it replaces that with path.
func newRun(path string, r *record.Record) Run {
	baseName := filepath.Base(path)
	locationPattern := regexp.MustCompile(`(^|[.。:] |（)(` + regexp.QuoteMeta(strings.ToValidUTF8(baseName, "\uFFFD")) + `:\d+: )`)
	replacement := "${1}" + strings.ReplaceAll(strings.TrimSuffix(path, baseName), "$", "$$") + "${2}"
	run := Run{Server: r.Server.Name, Version: r.Server.Version}
	for _, claim := range r.Claims {
		result := Claim{ID: claim.ID, Text: claim.Text, Verdict: claim.Verdict}
		if claim.Verdict != record.Confirmed {
			result.Reason = locationPattern.ReplaceAllString(claim.Reason, replacement)
		}
		run.Claims = append(run.Claims, result)
	}
	for _, loss := range r.UnexpectedLosses {
		run.UnexpectedLosses = append(run.UnexpectedLosses, locationPattern.ReplaceAllString(loss, replacement))
	}
	return run
}

func (r Run) hasVerdict(verdict record.Verdict) bool {
	return slices.ContainsFunc(r.Claims, func(claim Claim) bool { return claim.Verdict == verdict })
}

// hasNoClaim reports whether the file ran to its end, and has no claim.
func (r Run) hasNoClaim() bool { return r.Error == "" && len(r.Claims) == 0 }

func (c Claim) formatLabel() string {
	if c.Text == "" {
		return c.ID
	}
	return fmt.Sprintf("%s: %s", c.ID, c.Text)
}

// newFile returns the result of a file that had runs, or that could not run because of err.
func newFile(path string, runs []Run, err error) File {
	file := File{Path: path, Status: StatusPassed, Runs: runs}
	if err != nil {
		file.Error = err.Error()
	}
	_, isRejected := errors.AsType[mismatchError](err)
	switch {
	case isRejected:
		file.Status = StatusRejected
	case slices.ContainsFunc(runs, func(run Run) bool { return run.hasVerdict(record.Refuted) || len(run.UnexpectedLosses) > 0 }):
		file.Status = StatusFailed
	case len(runs) == 0 || slices.ContainsFunc(runs, func(run Run) bool { return run.Error != "" }):
		file.Status = StatusError
	case slices.ContainsFunc(runs, func(run Run) bool { return run.hasVerdict(record.Inconclusive) || run.hasNoClaim() }):
		file.Status = StatusInconclusive
	}
	return file
}

func newReport(files []File) *Report {
	report := &Report{ExitStatus: ExitPassed, Files: files}
	switch {
	case report.countFiles(StatusFailed) > 0:
		report.ExitStatus = ExitFailed
	case report.countFiles(StatusPassed) < len(files):
		report.ExitStatus = ExitIncomplete
	}
	return report
}

func (r *Report) countFiles(status Status) (count int) {
	for _, file := range r.Files {
		if file.Status == status {
			count++
		}
	}
	return count
}
