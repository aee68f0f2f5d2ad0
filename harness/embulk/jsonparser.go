package embulk

import (
	"bytes"
	"encoding/json/jsontext"
	"errors"
	"fmt"
	"io"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// jsonParser is Embulk's json parser. Each top-level object is a row, regardless of line breaks.
type jsonParser struct {
	*rowReader
	source        io.Reader
	decoder       *jsontext.Decoder
	columnIndexes map[string]int
	isColumnRead  []bool
	key           []byte

	// These count the data read from source, which is ahead of the decoder's position.
	bytesRead, rowStart int64
	newlineCount        int
}

func (r *rowReader) readJSON(stream io.Reader, handleRow func() error) error {
	p := &jsonParser{rowReader: r, columnIndexes: map[string]int{}, isColumnRead: make([]bool, len(r.row))}
	p.source = transform.NewReader(stream, unicode.BOMOverride(transform.Nop))
	p.decoder = jsontext.NewDecoder(p, jsontext.AllowDuplicateNames(true))
	r.getLineNumber = p.getLineNumber
	for index, column := range r.job.Columns {
		p.columnIndexes[column.Name] = index
	}
	for {
		p.rowStart = p.decoder.InputOffset()
		err := p.readRow()
		switch {
		case err == nil:
			err = handleRow()
		case errors.Is(err, io.EOF):
			return nil
		default:
			err = r.handleRowError(simplifySyntaxError(err))
		}
		if err != nil {
			return err
		}
	}
}

// Read counts the lines that the decoder reads, and limits a row to maxRowBytes.
func (p *jsonParser) Read(buffer []byte) (int, error) {
	if p.bytesRead-p.rowStart > maxRowBytes {
		return 0, errRowTooLong
	}
	n, err := p.source.Read(buffer)
	p.bytesRead += int64(n)
	p.newlineCount += bytes.Count(buffer[:n], []byte("\n"))
	return n, err
}

// getLineNumber returns the line of the last token read, or of the next token if no row has been started.
func (p *jsonParser) getLineNumber() int {
	unreadBytes := p.decoder.UnreadBuffer()
	if p.decoder.InputOffset() == p.rowStart {
		unreadBytes = bytes.TrimLeft(unreadBytes, " \t\r\n")
	}
	return 1 + p.newlineCount - bytes.Count(unreadBytes, []byte("\n"))
}

func simplifySyntaxError(err error) error {
	if errors.Is(err, errRowTooLong) {
		return errRowTooLong
	}
	if syntax, ok := errors.AsType[*jsontext.SyntacticError](err); ok {
		return fmt.Errorf("invalid JSON: %w", syntax.Err)
	}
	return err
}

func (p *jsonParser) readRow() error {
	if kind := p.decoder.PeekKind(); kind != '{' || p.job.isSingleJSONColumn {
		raw, err := p.decoder.ReadValue()
		switch {
		case err != nil:
			return err
		case kind != '{':
			return &invalidRowError{text: raw, problem: "is not a JSON object"}
		}
		return p.storeValue(0, raw)
	}
	if err := p.readMembers(); err != nil {
		return err
	}
	for index, column := range p.job.Columns {
		if !p.row[index].isPresent {
			continue
		}
		err := p.parseValue(index)
		if column.Type != Timestamp && err != nil {
			// Only an invalid timestamp skips the row. err is not wrapped, so that the result is not an
			// invalidRowError.
			return fmt.Errorf("%s, %w", err.Error(), ErrEmbulkWouldFail)
		}
		if err != nil {
			return err
		}
		if column.Type == Boolean {
			p.parseBoolean(index, bytes.EqualFold(p.row[index].text, []byte("true")))
		}
	}
	return nil
}

// readMembers stores the text of each column of an object. For a duplicate key, it uses the first value.
func (p *jsonParser) readMembers() error {
	clear(p.isColumnRead)
	for index := range p.row {
		p.row[index].isPresent = false
	}
	if _, err := p.decoder.ReadToken(); err != nil {
		return err
	}
	for p.decoder.PeekKind() != '}' {
		quotedKey, err := p.decoder.ReadValue()
		if err != nil {
			return err
		}
		p.key, _ = jsontext.AppendUnquote(p.key[:0], quotedKey) // ReadValue has validated it
		raw, err := p.decoder.ReadValue()
		if err != nil {
			return fmt.Errorf("column %q: %w", string(p.key), simplifySyntaxError(err))
		}
		index, isColumn := p.columnIndexes[string(p.key)]
		switch {
		case isColumn && !p.isColumnRead[index]:
			p.isColumnRead[index] = true
			err = p.storeValue(index, raw)
		case raw.Kind() != '"' && len(raw) >= len("9223372036854775808"):
			_, err = appendNormalizedJSON(nil, raw, false) // an integer overflow fails the job even in an unused member
		}
		if err != nil {
			return fmt.Errorf("column %q: %w, %w", string(p.key), err, ErrEmbulkWouldFail)
		}
	}
	_, err := p.decoder.ReadToken()
	return err
}

func (p *jsonParser) storeValue(index int, raw jsontext.Value) (err error) {
	v, inputType := &p.row[index], p.job.Columns[index].Type
	v.isPresent = raw.Kind() != 'n'
	switch {
	case raw.Kind() == '"' && inputType != JSON:
		v.text, err = jsontext.AppendUnquote(v.text[:0], raw)
	case raw.Kind() == '0' && (inputType == Long || (inputType == Double && !isInteger(raw))):
		v.text = append(v.text[:0], raw...) // normalizing it would not change the parsed value
	default:
		v.text, err = appendNormalizedJSON(v.text[:0], raw, inputType == JSON)
	}
	return err
}

// parseBoolean stores isTrue, and records a loss if the text is neither true nor a recognized false value.
func (r *rowReader) parseBoolean(index int, isTrue bool) {
	v := &r.row[index]
	v.long = 0
	if isTrue {
		v.long = 1
		return
	}
	for _, keyword := range []string{"false", "f", "no", "n", "off", "0"} {
		if bytes.EqualFold(v.text, []byte(keyword)) {
			return
		}
	}
	r.recordLoss(r.job.Columns[index].Name, "is none of this parser's words for true, so Embulk reads it as false", v.text)
}
