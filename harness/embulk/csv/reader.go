// Package csv splits CSV as Embulk's parser does. encoding/csv cannot: it has no escape character, configurable quote
// or multi-character delimiter, and does not reread the lines after an unclosed quote.
package csv

import (
	"bufio"
	"bytes"
	"errors"
	"io"
	"strings"
	"unicode/utf16"
	"unicode/utf8"
)

// Syntax is the format of a file. A Quote or Escape of 0 disables that feature.
type Syntax struct {
	Delimiter     string
	Quote, Escape rune
	// Newline replaces each line break inside quotes. LF, CRLF and CR all end a line.
	Newline       string
	CommentMarker string
	// TrimSpaces removes the spaces around an unquoted field.
	TrimSpaces bool
	// MaxQuotedLength counts UTF-16 units, as Java does.
	MaxQuotedLength int
}

// These errors describe an invalid row. Each is the predicate of a sentence about the row.
var (
	ErrUnclosedQuote  = errors.New("has a quote that is never closed")
	ErrTextAfterQuote = errors.New("has text after a closing quote")
	ErrQuotedTooLong  = errors.New("has a quoted field longer than max_quoted_size_limit")
)

// ErrLineTooLong is returned by Err if a line exceeds maxLineBytes.
var ErrLineTooLong = bufio.ErrTooLong

type line struct {
	text   string
	number int
}

// Reader reads rows one field at a time.
type Reader struct {
	Syntax
	source    *bufio.Scanner
	lineCount int
	// pendingLines are to be read again. continuationLines are those of the last field, except its first.
	pendingLines, continuationLines []line

	firstLine line
	rest      string
	hasField  bool
}

// NewReader returns a Reader of UTF-8 text.
func NewReader(stream io.Reader, syntax Syntax, maxLineBytes int) *Reader {
	source := bufio.NewScanner(stream)
	source.Buffer(make([]byte, 64<<10), maxLineBytes)
	source.Split(splitLines)
	return &Reader{Syntax: syntax, source: source}
}

// splitLines ends a line at LF, CRLF or CR.
func splitLines(data []byte, atEOF bool) (advance int, text []byte, err error) {
	end := bytes.IndexAny(data, "\r\n")
	switch {
	case end < 0 || (end == len(data)-1 && data[end] == '\r'):
		return bufio.ScanLines(data, atEOF)
	case data[end] == '\r' && data[end+1] == '\n':
		return end + 2, data[:end], nil
	}
	return end + 1, data[:end], nil
}

func (r *Reader) readLine() (next line, found bool) {
	if len(r.pendingLines) > 0 {
		next, r.pendingLines = r.pendingLines[0], r.pendingLines[1:]
		return next, true
	}
	r.lineCount++
	found = r.source.Scan() && r.source.Err() == nil
	return line{r.source.Text(), r.lineCount}, found
}

// SkipLines skips count lines, including blank ones.
func (r *Reader) SkipLines(count int) {
	for found := true; found && count > 0; count-- {
		_, found = r.readLine()
	}
}

// ScanRow advances to the next line that is neither empty nor a comment. It returns false at the end or on an error.
func (r *Reader) ScanRow() bool {
	for {
		r.firstLine, r.hasField = r.readLine()
		r.rest = r.firstLine.text
		isComment := r.CommentMarker != "" && strings.HasPrefix(r.rest, r.CommentMarker)
		if !r.hasField || (r.rest != "" && !isComment) {
			return r.hasField
		}
	}
}

// Err returns the error that stopped ScanRow, or nil at the end of the input.
func (r *Reader) Err() error { return r.source.Err() }

// GetLineNumber returns the number of the row's first line.
func (r *Reader) GetLineNumber() int { return r.firstLine.number }

// GetFirstLine returns the text of the row's first line.
func (r *Reader) GetFirstLine() string { return r.firstLine.text }

// HasField reports whether the row has an unread field.
func (r *Reader) HasField() bool { return r.hasField }

// DiscardRow skips the rest of the row. The continuation lines of its last field are read again, as rows.
func (r *Reader) DiscardRow() {
	r.pendingLines = append(r.pendingLines, r.continuationLines...)
	r.continuationLines, r.hasField = nil, false
}

// ReadField returns the row's next field.
func (r *Reader) ReadField() (text string, isQuoted bool, err error) {
	r.continuationLines = r.continuationLines[:0]
	if r.TrimSpaces {
		r.skipSpaces()
	}
	if first, size := utf8.DecodeRuneInString(r.rest); first == r.Quote && r.Quote != 0 {
		r.rest = r.rest[size:]
		text, err = r.readQuotedField()
		return text, true, err
	}
	text, r.rest, r.hasField = strings.Cut(r.rest, r.Delimiter)
	if r.TrimSpaces {
		text = strings.TrimRight(text, " ")
	}
	return text, false, nil
}

func (r *Reader) skipSpaces() {
	for strings.HasPrefix(r.rest, " ") && !strings.HasPrefix(r.rest, r.Delimiter) {
		r.rest = r.rest[1:]
	}
}

func (r *Reader) readQuotedField() (string, error) {
	var text strings.Builder
	for length := 0; ; {
		if r.rest == "" {
			next, found := r.readLine()
			if !found {
				return "", ErrUnclosedQuote
			}
			r.continuationLines, r.rest = append(r.continuationLines, next), next.text
			text.WriteString(r.Newline)
			length += len(r.Newline)
			continue
		}
		c, size := utf8.DecodeRuneInString(r.rest)
		next, nextSize := utf8.DecodeRuneInString(r.rest[size:])
		isEscape := c == r.Escape && r.Escape != 0 && c != r.Quote
		switch {
		case c == r.Quote && next == r.Quote, isEscape && (next == r.Quote || next == r.Escape):
			c, size = next, size+nextSize
		case c == r.Quote:
			r.rest = r.rest[size:]
			return text.String(), r.endQuotedField()
		}
		text.WriteRune(c)
		r.rest = r.rest[size:]
		length += utf16.RuneLen(c)
		if length > r.MaxQuotedLength {
			return "", ErrQuotedTooLong
		}
	}
}

func (r *Reader) endQuotedField() error {
	r.skipSpaces()
	r.rest, r.hasField = strings.CutPrefix(r.rest, r.Delimiter)
	if !r.hasField && r.rest != "" {
		return ErrTextAfterQuote
	}
	return nil
}
