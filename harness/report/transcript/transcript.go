// Package transcript formats recorded statements and their results as plain text.
package transcript

import (
	"cmp"
	"strings"

	"idlab/harness/i18n"
	"idlab/harness/record"
	"idlab/harness/report/markdown"
	"idlab/harness/report/servers"
)

// maxLineBytes is the limit for a statement and its result on one line.
const maxLineBytes = 100

// FormatSection returns the lines of one transcript section. Results are comments, so that the statements
// can be pasted into a client. All records must have the same statements in that section.
func FormatSection(registry servers.Registry, records record.Set, sectionIndex int) (lines []string) {
	section := records[0].Transcript[sectionIndex]
	commentPrefix, terminator := "-- ", ";"
	if section.Language != "sql" {
		commentPrefix, terminator = "// ", ""
	}
	showsConns := hasMultipleConns(section)
	for i, step := range section.Steps {
		getStep := func(r *record.Record) record.Step { return r.Transcript[sectionIndex].Steps[i] }
		for _, note := range mergeLines(registry, records, func(r *record.Record) []string { return formatNote(getStep(r)) }) {
			lines = append(lines, commentPrefix+markdown.JoinLines(note))
		}
		resultLines := mergeLines(registry, records, func(r *record.Record) []string {
			return append(formatTable(getStep(r).Rows, compactStyle), getStep(r).ResultLines...)
		})
		if step.Statement != "" {
			statement := step.Statement + terminator
			if showsConns {
				statement = "/* " + step.Conn + " */ " + statement
			}
			if len(resultLines) == 1 && len(statement)+len(resultLines[0]) < maxLineBytes {
				statement, resultLines = statement+"  "+commentPrefix+markdown.JoinLines(resultLines[0]), nil
			}
			lines = append(lines, statement)
		}
		for _, line := range resultLines {
			lines = append(lines, strings.TrimRight(commentPrefix+"  "+markdown.JoinLines(line), " "))
		}
	}
	return lines
}

// GroupByStatements splits records into groups that have the same statements in one transcript section.
func GroupByStatements(records record.Set, sectionIndex int) []record.Set {
	return records.GroupBy(func(r *record.Record) string {
		var key strings.Builder
		for _, step := range r.Transcript[sectionIndex].Steps {
			key.WriteString(step.Conn + "\x00" + servers.NormalizeText(step.Statement) + "\x00")
		}
		return key.String()
	})
}

func formatNote(step record.Step) []string {
	if step.Note == "" {
		return nil
	}
	return []string{step.Note}
}

// mergeLines returns the lines once if they are equivalent for all records, and otherwise each variant after its servers' names.
func mergeLines(registry servers.Registry, records record.Set, getLines func(*record.Record) []string) (lines []string) {
	groups := records.GroupBy(func(r *record.Record) string { return servers.NormalizeText(strings.Join(getLines(r), "\n")) })
	if len(groups) == 1 {
		return getLines(records[0])
	}
	for _, group := range groups {
		variant, serverNames := getLines(group[0]), registry.FormatHeading(i18n.English, group)
		if len(variant) == 1 {
			lines = append(lines, serverNames+": "+variant[0])
		} else if variant != nil {
			lines = append(append(lines, serverNames+":"), variant...)
		}
	}
	return lines
}

func hasMultipleConns(section record.TranscriptSection) bool {
	firstConn := ""
	for _, step := range section.Steps {
		firstConn = cmp.Or(firstConn, step.Conn)
		if step.Conn != "" && step.Conn != firstConn {
			return true
		}
	}
	return false
}
