package embulk

import (
	"bytes"
	"encoding/json/jsontext"
	"errors"
	"io"
	"slices"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/encoding/unicode"

	"idlab/harness/embulk/csv"
)

// csvOptions are those of Embulk's csv parser.
type csvOptions struct {
	csv.Syntax
	skipHeaderLines int
	// nullString is nil if an empty unquoted field is NULL.
	nullString                              *string
	allowOptionalColumns, allowExtraColumns bool
}

var csvTrueValues = strings.Fields("true True TRUE yes Yes YES t T y Y on On ON 1")

const byteOrderMark = "\uFEFF"

func (r *rowReader) readCSV(stream io.Reader, handleRow func() error) error {
	reader := csv.NewReader(stream, r.job.csv.Syntax, maxRowBytes)
	r.getLineNumber = reader.GetLineNumber
	reader.SkipLines(r.job.csv.skipHeaderLines)
	for reader.ScanRow() {
		err := r.readFields(reader)
		if err == nil {
			err = handleRow()
		} else {
			reader.DiscardRow()
			err = r.handleRowError(err)
		}
		if err != nil {
			return err
		}
	}
	switch err := reader.Err(); {
	case errors.Is(err, csv.ErrLineTooLong):
		return r.handleRowError(errRowTooLong)
	case err != nil:
		return r.handleRowError(err)
	}
	return nil
}

func (r *rowReader) readFields(reader *csv.Reader) error {
	options := r.job.csv
	newRowError := func(problem string) error {
		return &invalidRowError{text: []byte(reader.GetFirstLine()), problem: problem}
	}
	for index := range r.row {
		r.row[index].isPresent = false
		if !reader.HasField() {
			if options.allowOptionalColumns {
				continue
			}
			return newRowError("has too few columns")
		}
		text, isQuoted, err := reader.ReadField()
		if errors.Is(err, csv.ErrQuotedTooLong) && options.MaxQuotedLength == maxRowBytes {
			return errRowTooLong // the exceeded limit is maxRowBytes, not max_quoted_size_limit
		}
		if err != nil {
			return newRowError(err.Error())
		}
		isNull := text == "" && !isQuoted
		if options.nullString != nil {
			isNull = text == *options.nullString
		}
		if isNull {
			continue
		}
		if err := r.parseField(index, text); err != nil {
			return err
		}
	}
	if reader.HasField() {
		if !options.allowExtraColumns {
			return newRowError("has too many columns")
		}
		reader.DiscardRow()
	}
	return nil
}

func (r *rowReader) parseField(index int, text string) error {
	column, v := &r.job.Columns[index], &r.row[index]
	v.isPresent, v.text = true, append(v.text[:0], text...)
	if strings.ContainsRune(text, utf8.RuneError) {
		r.recordLoss(column.Name, "has bytes that are not in its charset, which Embulk replaces by U+FFFD", v.text)
		v.text, _ = unicode.UTF8.NewDecoder().Bytes(v.text) // it replaces invalid bytes, and never fails
	}
	if strings.HasPrefix(text, byteOrderMark) {
		r.recordLoss(column.Name, "starts with the file's byte order mark, which Embulk's csv parser leaves in", v.text)
	}
	switch column.Type {
	case Boolean:
		r.parseBoolean(index, slices.Contains(csvTrueValues, text))
	case JSON:
		return r.parseJSONField(index)
	}
	return r.parseValue(index)
}

// parseJSONField parses the first JSON value of a field.
func (r *rowReader) parseJSONField(index int) error {
	name, v := r.job.Columns[index].Name, &r.row[index]
	field := bytes.Clone(v.text)
	decoder := jsontext.NewDecoder(bytes.NewBuffer(field), jsontext.AllowDuplicateNames(true))
	raw, err := decoder.ReadValue()
	if errors.Is(err, io.EOF) {
		v.isPresent = false
		return nil
	}
	if err == nil {
		v.text, err = appendNormalizedJSON(v.text[:0], raw, true)
	}
	if err != nil {
		return &invalidRowError{name, field, "is not JSON that Embulk can read"}
	}
	if len(bytes.TrimSpace(field[decoder.InputOffset():])) > 0 {
		r.recordLoss(name, "goes on after its first JSON value, and Embulk ignores the rest", field)
	}
	return nil
}
