package check

import (
	"fmt"
	"slices"
	"strings"
	"unicode"

	"github.com/charmbracelet/x/ansi"

	"idlab/harness/record"
	"idlab/harness/units"
)

// maxLabelWidth is the maximum width of a claim's ID and text in a table, in terminal columns.
const maxLabelWidth = 60

// String returns a line for each file, then each file's table and failures, and then a summary line.
// It contains no control character but the newline.
func (r *Report) String() string {
	var lines []string
	for _, file := range r.Files {
		lines = append(lines, fmt.Sprintf("%-12s  %s%s", file.Status, file.Path, file.formatCounts()))
	}
	firstPaths := map[string]string{}
	for _, file := range r.Files {
		details := slices.Concat(file.formatTable(), file.formatFailures(firstPaths))
		if len(details) > 0 {
			lines = append(lines, "", file.Path)
		}
		for _, detail := range details {
			lines = append(lines, "  "+detail)
		}
	}
	var text strings.Builder
	for _, line := range append(lines, "", r.formatSummary()) {
		text.WriteString(replaceControlCharacters(line) + "\n")
	}
	return text.String()
}

func (r *Report) formatSummary() string {
	var parts []string
	for _, status := range []Status{StatusPassed, StatusFailed, StatusInconclusive, StatusRejected, StatusError} {
		description := string(status)
		if status == StatusError {
			description = "could not run"
		}
		if count := r.countFiles(status); count > 0 {
			parts = append(parts, units.FormatCount(count)+" "+description)
		}
	}
	return fmt.Sprintf("Checked %s: %s.", units.FormatQuantity(len(r.Files), "file"), strings.Join(parts, ", "))
}

// formatCounts returns the number of each verdict over all servers, in parentheses after a space, or "" if there is none.
func (f File) formatCounts() string {
	counts := map[record.Verdict]int{}
	for _, run := range f.Runs {
		for _, claim := range run.Claims {
			counts[claim.Verdict]++
		}
	}
	var parts []string
	for _, verdict := range []record.Verdict{record.Confirmed, record.Refuted, record.Inconclusive} {
		if counts[verdict] > 0 {
			parts = append(parts, units.FormatCount(counts[verdict])+" "+string(verdict))
		}
	}
	switch {
	case parts == nil:
		return ""
	case len(f.Runs) > 1:
		return fmt.Sprintf(" (%s, on %d servers)", strings.Join(parts, ", "), len(f.Runs))
	}
	return " (" + strings.Join(parts, ", ") + ")"
}

// formatTable returns the lines of a table of claims by server, or nil if the file ran on one server or has no verdict.
func (f File) formatTable() (lines []string) {
	index := slices.IndexFunc(f.Runs, func(run Run) bool { return len(run.Claims) > 0 })
	if len(f.Runs) < 2 || index < 0 {
		return nil
	}
	labels := []string{"Claim"}
	for _, claim := range f.Runs[index].Claims {
		labels = append(labels, ansi.Truncate(replaceControlCharacters(claim.formatLabel()), maxLabelWidth, "…"))
	}
	lines = padColumn(labels)
	for _, run := range f.Runs {
		cells := slices.Repeat([]string{string(StatusError)}, len(lines))
		cells[0] = run.Server
		// Every completed run of a file has the same claims.
		for i, claim := range run.Claims[:min(len(run.Claims), len(lines)-1)] {
			cells[i+1] = string(claim.Verdict)
		}
		for i, cell := range padColumn(cells) {
			lines[i] += "  " + cell
		}
	}
	for i := range lines {
		lines[i] = strings.TrimRight(lines[i], " ")
	}
	return lines
}

// padColumn pads cells to the same display width. text/tabwriter would count a full-width character as one column.
func padColumn(cells []string) (padded []string) {
	width := 0
	for _, cell := range cells {
		width = max(width, ansi.StringWidth(cell))
	}
	for _, cell := range cells {
		padded = append(padded, cell+strings.Repeat(" ", width-ansi.StringWidth(cell)))
	}
	return padded
}

// failure is a reason that a file did not pass, on one or more servers.
type failure struct{ subject, message string }

// formatFailures returns the lines that describe why the file did not pass. It lists a failure once for all the servers
// that share it. firstPaths maps each error of a run to the first file that had it, so that it is printed in full only once.
func (f File) formatFailures(firstPaths map[string]string) (lines []string) {
	if f.Error != "" {
		return strings.Split(f.Error, "\n")
	}
	var failures []failure
	servers := map[failure][]string{}
	for _, run := range f.Runs {
		for _, runFailure := range f.listFailures(run, firstPaths) {
			if servers[runFailure] == nil {
				failures = append(failures, runFailure)
			}
			servers[runFailure] = append(servers[runFailure], run.Server)
		}
	}
	for _, entry := range failures {
		lines = append(lines, entry.subject+" on "+units.FormatList(slices.Compact(servers[entry]))+":")
		for line := range strings.SplitSeq(entry.message, "\n") {
			lines = append(lines, "  "+line)
		}
	}
	return lines
}

func (f File) listFailures(run Run, firstPaths map[string]string) (failures []failure) {
	switch firstPath, isPrinted := firstPaths[run.Error]; {
	case isPrinted && firstPath != f.Path:
		failures = append(failures, failure{"could not run", "the same error as for " + replaceControlCharacters(firstPath)})
	case run.Error != "":
		firstPaths[run.Error] = f.Path
		failures = append(failures, failure{"could not run", run.Error})
	case run.hasNoClaim():
		failures = append(failures, failure{"nothing was tested", noClaimMessage})
	}
	for _, claim := range run.Claims {
		if claim.Verdict != record.Confirmed {
			failures = append(failures, failure{fmt.Sprintf("claim %s — %s", claim.formatLabel(), claim.Verdict), claim.Reason})
		}
	}
	for _, loss := range run.UnexpectedLosses {
		failures = append(failures, failure{"unexpected loss", loss})
	}
	return failures
}

// replaceControlCharacters prevents a file's name or content from sending escape sequences to the terminal, or reordering a line.
func replaceControlCharacters(text string) string {
	return strings.Map(func(r rune) rune {
		if unicode.In(r, unicode.Cc, unicode.Bidi_Control) {
			return ' '
		}
		return r
	}, text)
}
