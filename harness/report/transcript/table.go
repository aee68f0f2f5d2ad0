package transcript

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/rivo/uniseg"
)

// tableStyle is the border style and alignment of a plain-text table.
type tableStyle struct {
	// junction is the character at which a horizontal border meets a column separator.
	junction                           string
	hasOuterBorder, alignsNumbersRight bool
}

var (
	// compactStyle has a border only below the header, as in Markdown.
	compactStyle = tableStyle{junction: "|"}
	// clientStyle is the style of the mysql client.
	clientStyle = tableStyle{junction: "+", hasOuterBorder: true, alignsNumbersRight: true}

	numberPattern = regexp.MustCompile(`^-?\d+(?:\.\d+)?$`)
)

// formatTable returns the lines of a table whose first row has the column names. A wide character takes two columns.
func formatTable(table [][]string, style tableStyle) (lines []string) {
	if len(table) == 0 {
		return nil
	}
	widths, isLeftAligned := map[int]int{}, map[int]bool{}
	for i, row := range table {
		for column, cell := range row {
			widths[column] = max(widths[column], uniseg.StringWidth(cell))
			isLeftAligned[column] = isLeftAligned[column] || !style.alignsNumbersRight ||
				(i > 0 && cell != "NULL" && !numberPattern.MatchString(cell))
		}
	}
	border := style.junction
	for column := range table[0] {
		border += strings.Repeat("-", widths[column]+2) + style.junction
	}
	for i, row := range table {
		line := "|"
		for column, cell := range row {
			padding := strings.Repeat(" ", widths[column]-uniseg.StringWidth(cell))
			if i == 0 || isLeftAligned[column] {
				line += " " + cell + padding + " |"
			} else {
				line += " " + padding + cell + " |"
			}
		}
		lines = append(lines, line)
		if i == 0 {
			lines = append(lines, border)
		}
	}
	if style.hasOuterBorder {
		return slices.Concat([]string{border}, lines, []string{border})
	}
	return lines
}

// needsVerticalFormat reports whether a cell has several lines, or the padded rows would be too long to read.
func needsVerticalFormat(table [][]string) bool {
	const maxLineBytes = 4000
	widths, lineBytes := map[int]int{}, 0
	for _, row := range table {
		for column, cell := range row {
			if strings.Contains(cell, "\n") {
				return true
			}
			lineBytes += max(len(cell)-widths[column], 0)
			widths[column] = max(widths[column], len(cell))
		}
	}
	return lineBytes > maxLineBytes
}

// formatVertically puts each cell on its own lines, as the mysql client does for \G.
func formatVertically(table [][]string) (lines []string) {
	columnNames, nameWidth := table[0], 0
	for _, name := range columnNames {
		nameWidth = max(nameWidth, uniseg.StringWidth(name))
	}
	for i, row := range table[1:] {
		lines = append(lines, fmt.Sprintf("%[1]s %[2]d. row %[1]s", strings.Repeat("*", 27), i+1))
		for column, cell := range row[:min(len(row), len(columnNames))] {
			padding := strings.Repeat(" ", nameWidth-uniseg.StringWidth(columnNames[column]))
			lines = append(lines, strings.Split(padding+columnNames[column]+": "+strings.TrimRight(cell, "\n"), "\n")...)
		}
	}
	return lines
}
