package embulk

import (
	"fmt"
	"slices"
	"strconv"

	"github.com/dustin/go-humanize"
)

// maxLossExamples limits memory use and page size. Further values are only counted.
const maxLossExamples = 20

// Result is the number of rows that a job read, and the data that Embulk would lose without failing.
type Result struct {
	// RowCount excludes the rows that the parser skipped.
	RowCount int64
	Losses   []Loss
	// Warnings apply to the entire job, such as a column that the table lacks.
	Warnings []string
}

// Loss is one kind of data loss in a column, or in entire rows if Column is empty.
type Loss struct {
	Column string
	// Description is the predicate of a sentence about a value: "cannot become a Java int, so Embulk sends NULL".
	Description string
	Count       int64
	// Examples holds the first maxLossExamples affected values.
	Examples []LostValue
}

// LostValue is a value and its location as file:line.
type LostValue struct{ Location, Value string }

// FormatNotes returns the warnings and a line for each example, in plain text. The values are not escaped.
func (r Result) FormatNotes() []string {
	notes := slices.Clone(r.Warnings)
	for _, loss := range r.Losses {
		subject := "the row"
		if loss.Column != "" {
			subject = fmt.Sprintf("column %q:", loss.Column)
		}
		for _, example := range loss.Examples {
			notes = append(notes, fmt.Sprintf("%s: %s %s %s", example.Location, subject, example.Value, loss.Description))
		}
		if omittedCount := loss.Count - int64(len(loss.Examples)); omittedCount > 0 {
			notes = append(notes, fmt.Sprintf("and %s more like that", humanize.Comma(omittedCount)))
		}
	}
	return notes
}

// addLoss counts a loss. It calls newExample only if the loss needs another example.
func (r *Result) addLoss(column, lossDescription string, newExample func() LostValue) {
	index := slices.IndexFunc(r.Losses, func(loss Loss) bool { return loss.Column == column && loss.Description == lossDescription })
	if index < 0 {
		index, r.Losses = len(r.Losses), append(r.Losses, Loss{Column: column, Description: lossDescription})
	}
	loss := &r.Losses[index]
	loss.Count++
	if len(loss.Examples) < maxLossExamples {
		loss.Examples = append(loss.Examples, newExample())
	}
}

// quoteExcerpt returns the start of text, quoted.
func quoteExcerpt(text []byte) string {
	const maxLength = 80
	start := fmt.Sprintf("%.*s", maxLength, text)
	if len(start) < len(text) {
		start += "…"
	}
	return strconv.Quote(start)
}
