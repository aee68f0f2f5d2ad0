package dbresult

import (
	"crypto/sha256"
	"fmt"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"
)

// maxCellBytes is the size above which only a value's length and hash are stored.
const maxCellBytes = 64 << 10

// CellKind is a cell's data type. It determines which alternative notations an expectation may use.
type CellKind uint8

const (
	KindText CellKind = iota
	KindNumber
	KindBinary
)

// Cell is one value of a row.
type Cell struct {
	Text   string
	IsNull bool
	Kind   CellKind
}

// NewCell returns the cell for a value from the server. Invalid UTF-8 is stored in hexadecimal.
func NewCell(value []byte, kind CellKind) Cell {
	switch {
	case len(value) > maxCellBytes:
		return Cell{Text: fmt.Sprintf("(%d bytes, SHA-256 %x)", len(value), sha256.Sum256(value))}
	case !utf8.Valid(value):
		return Cell{Text: fmt.Sprintf("0x%X", value)}
	}
	return Cell{Text: string(value), Kind: kind}
}

// String returns the cell on one line, quoted if it would otherwise be ambiguous.
func (c Cell) String() string {
	switch {
	case c.IsNull:
		return "NULL"
	case c.Text == "NULL" || c.Text != strings.TrimSpace(c.Text) || strings.ContainsFunc(c.Text, unicode.IsControl):
		return strconv.Quote(c.Text)
	}
	return c.Text
}

// formatMultiline is String, except that it leaves multi-line text, such as a table definition, unquoted.
func (c Cell) formatMultiline() string {
	hasOtherControls := strings.ContainsFunc(c.Text, func(r rune) bool { return unicode.IsControl(r) && r != '\n' && r != '\t' })
	if strings.Contains(strings.TrimSpace(c.Text), "\n") && !hasOtherControls {
		return c.Text
	}
	return c.String()
}

// FormatRow returns the String of each cell.
func FormatRow(row []Cell) []string { return formatCells(row, Cell.String) }

func formatCells(row []Cell, formatCell func(Cell) string) []string {
	texts := make([]string, len(row))
	for i, cell := range row {
		texts[i] = formatCell(cell)
	}
	return texts
}
