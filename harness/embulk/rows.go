package embulk

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"strconv"
	"time"

	"idlab/harness/embulk/java"
	"idlab/harness/embulk/rubytime"
)

// maxRowBytes limits memory use, regardless of the file's size.
const maxRowBytes = 4 << 20

var errRowTooLong = errors.New("the row is longer than the limit of 4 MiB")

// value is one parsed column of a row. The column's Type determines which field is set.
type value struct {
	isPresent bool
	long      int64 // a boolean is 0 or 1
	double    float64
	text      []byte // of a string, or of JSON
	time      time.Time
}

func (v *value) formatValue(t Type) string {
	switch t {
	case Boolean:
		return strconv.FormatBool(v.long == 1)
	case Long:
		return strconv.FormatInt(v.long, 10)
	case Double:
		return string(java.AppendFloat(nil, v.double, 64))
	case Timestamp:
		return v.time.UTC().Format("2006-01-02 15:04:05.999999999 UTC")
	}
	return quoteExcerpt(v.text)
}

// rowReader parses a job's files one row at a time.
type rowReader struct {
	job    *Job
	result *Result
	row    []value
	// timeParsers holds, for each timestamp column, the formats to try in order.
	timeParsers [][]*rubytime.Parser

	fileName      string
	getLineNumber func() int
}

// forEachRow converts each row into the output of l.bindings, and calls handleRow. It resets the row count and the
// losses.
func (l *loader) forEachRow(handleRow func() error) error {
	l.result.RowCount, l.result.Losses = 0, nil
	r := &rowReader{job: &l.job, result: &l.result, row: make([]value, len(l.job.Columns))}
	for _, column := range l.job.Columns {
		parsers, err := column.newTimeParsers()
		if err != nil {
			return fmt.Errorf("column %q: %w", column.Name, err)
		}
		r.timeParsers = append(r.timeParsers, parsers)
	}
	convert := func() error {
		l.result.RowCount++
		for _, column := range l.bindings {
			v := &r.row[column.inputIndex]
			if lossDescription := column.convertValue(v); lossDescription != "" {
				r.result.addLoss(column.input.Name, lossDescription, func() LostValue {
					return LostValue{r.formatLocation(), v.formatValue(column.input.Type)}
				})
			}
		}
		return handleRow()
	}
	for _, file := range l.job.Files {
		if err := r.readFile(file, convert); err != nil {
			return err
		}
	}
	return nil
}

func (r *rowReader) readFile(file File, handleRow func() error) error {
	stream, err := file.Open()
	if err != nil {
		return fmt.Errorf("%s: %w", file.Name, err)
	}
	defer stream.Close()
	r.fileName = file.Name
	if r.job.csv != nil {
		return r.readCSV(stream, handleRow)
	}
	return r.readJSON(stream, handleRow)
}

func (r *rowReader) formatLocation() string {
	return fmt.Sprintf("%s:%d", r.fileName, r.getLineNumber())
}

func (r *rowReader) recordLoss(column, lossDescription string, text []byte) {
	r.result.addLoss(column, lossDescription, func() LostValue { return LostValue{r.formatLocation(), quoteExcerpt(text)} })
}

// invalidRowError is an error for which Embulk skips the row.
type invalidRowError struct {
	column  string // empty if the error is not in one column
	text    []byte
	problem string
}

func (e *invalidRowError) Error() string {
	if e.column == "" {
		return fmt.Sprintf("the row %s %s", quoteExcerpt(e.text), e.problem)
	}
	return fmt.Sprintf("column %q: %s %s", e.column, quoteExcerpt(e.text), e.problem)
}

// ErrEmbulkWouldFail is wrapped, at the end of the message, by each error that real Embulk would also have.
var ErrEmbulkWouldFail = errors.New("so Embulk would fail here")

// handleRowError skips an invalid row unless stop_on_invalid_record is set. It returns any other error with its
// location.
func (r *rowReader) handleRowError(err error) error {
	rowErr, isSkippable := errors.AsType[*invalidRowError](err)
	switch {
	case isSkippable && !r.job.stopOnInvalidRecord:
		r.recordLoss(rowErr.column, rowErr.problem+", so Embulk skips the row", rowErr.text)
		return nil
	case isSkippable && !r.job.isSample:
		return fmt.Errorf("%s: %w, %w", r.formatLocation(), err, ErrEmbulkWouldFail)
	case errors.Is(err, io.ErrUnexpectedEOF):
		return fmt.Errorf("%s: the file ends inside a value, %w", r.formatLocation(), ErrEmbulkWouldFail)
	}
	return fmt.Errorf("%s: %w", r.formatLocation(), err)
}

// parseValue parses the text of a long, double or timestamp column.
func (r *rowReader) parseValue(index int) error {
	column, v := &r.job.Columns[index], &r.row[index]
	isValid := true
	switch column.Type {
	case Long:
		v.long, isValid = java.ParseLong(v.text)
	case Double:
		v.double, isValid = java.ParseFloat(v.text, 64)
	case Timestamp:
		return r.parseTime(index)
	}
	if !isValid {
		return &invalidRowError{column.Name, v.text, "is not a " + string(column.Type)}
	}
	return nil
}

func (r *rowReader) parseTime(index int) (err error) {
	name, v := r.job.Columns[index].Name, &r.row[index]
	var parsed rubytime.ParseResult
	for _, parser := range r.timeParsers[index] {
		parsed, err = parser.ParseTime(string(v.text))
		if err == nil {
			break
		}
	}
	switch {
	case errors.Is(err, rubytime.ErrMismatch):
		return &invalidRowError{name, v.text, err.Error()}
	case err != nil:
		return fmt.Errorf("column %q: %w", name, err)
	case r.job.isSample && (parsed.HasTrailingText || parsed.IsAdjusted):
		return &invalidRowError{name, v.text, "is not a timestamp such as 2020-01-02 03:04:05.678 +0900"}
	case parsed.HasTrailingText:
		r.recordLoss(name, "goes on after its format ends, and Embulk ignores the rest", v.text)
	case parsed.IsAdjusted:
		r.recordLoss(name, "is not on the calendar, so Embulk takes a time near it", v.text)
	}
	v.time = parsed.Time
	return nil
}

func (c Column) newTimeParsers() (parsers []*rubytime.Parser, err error) {
	if c.Type != Timestamp {
		return nil, nil
	}
	date := cmp.Or(c.defaultDate, time.Unix(0, 0).UTC())
	for _, format := range append([]string{cmp.Or(c.Format, "%Y-%m-%d %H:%M:%S.%N %z")}, c.fallbackFormats...) {
		parser, err := rubytime.NewParser(format, cmp.Or(c.Zone, time.UTC), date)
		if err != nil {
			return nil, err
		}
		parsers = append(parsers, parser)
	}
	return parsers, nil
}
