// Package embulk loads a CSV or JSON file as Embulk and embulk-output-mysql do with one task (min_output_tasks: 1):
// with the same conversions, and the same statements on the target table.
//
// Like Embulk, it skips rows and stores NULL without failing. Result lists those losses. A column with ValueTypePass is
// sent unconverted.
package embulk

import (
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"time"
)

// Mode is the plugin's `mode` option.
type Mode string

const (
	Insert         Mode = "insert"
	InsertDirect   Mode = "insert_direct"
	TruncateInsert Mode = "truncate_insert"
	Replace        Mode = "replace"
	Merge          Mode = "merge"
	MergeDirect    Mode = "merge_direct"
)

// Modes lists every Mode.
var Modes = []Mode{Insert, InsertDirect, TruncateInsert, Replace, Merge, MergeDirect}

// ParseMode parses a mode's name in any letter case.
func ParseMode(text string) (Mode, error) {
	if mode := Mode(strings.ToLower(strings.TrimSpace(text))); slices.Contains(Modes, mode) {
		return mode, nil
	}
	const modes = "insert, insert_direct, truncate_insert, replace, merge or merge_direct"
	return "", fmt.Errorf("unknown mode %q: use %s", text, modes)
}

func (m Mode) isDirect() bool { return m == InsertDirect || m == MergeDirect }

// Type is the type of an input column.
type Type string

const (
	Boolean   Type = "boolean"
	Long      Type = "long"
	Double    Type = "double"
	String    Type = "string"
	Timestamp Type = "timestamp"
	JSON      Type = "json"
)

// Column is an entry of the parser's `columns`.
type Column struct {
	Name string
	Type Type
	// Format, in Ruby's syntax, and Zone are for parsing a timestamp. The defaults are Embulk's.
	Format string
	Zone   *time.Location

	defaultDate     time.Time // used if the format has no date
	fallbackFormats []string
}

// ColumnOptions is an entry of `column_options`, without its `type`.
type ColumnOptions struct {
	ValueType ValueType
	// TimestampFormat is for converting a timestamp to a string.
	TimestampFormat string
	Zone            *time.Location
}

// File is a stream of UTF-8 that can be read more than once.
type File struct {
	Name string
	Open func() (io.ReadCloser, error)
}

// Job is one `embulk run`. Its files are JSON, unless ParseConfig selected another parser.
type Job struct {
	Files   []File
	Columns []Column

	Table string
	Mode  Mode
	// ColumnTypes holds the `type` of each entry in `column_options`.
	ColumnTypes   map[string]string
	ColumnOptions map[string]ColumnOptions
	// Zone is `default_timezone`, in which timestamps are written. The default is UTC.
	Zone                  *time.Location
	CreateTableConstraint string
	CreateTableOption     string
	BeforeLoad, AfterLoad string
	MergeRule             []string
	// BatchSize is the estimated size in bytes at which an INSERT is sent. The default is Embulk's 16 MiB.
	BatchSize int
	// AtomicRename selects the `replace` statements of plugin 0.10.5 and later.
	AtomicRename bool
	// DisableLoadData fills the staging table with INSERT statements, as Embulk does, so that timings are comparable.
	DisableLoadData bool

	// The other fields are set only by ParseConfig.
	csv                 *csvOptions // nil for JSON
	stopOnInvalidRecord bool
	// isSingleJSONColumn is true for the json parser without columns, whose one column is the entire object.
	isSingleJSONColumn bool
	// isSample is true if sample rows replace an unsupported input.
	isSample bool
	// usesBundledDriver is true if real Embulk would use Connector/J 5.1. This package reproduces version 8.
	usesBundledDriver bool
	warnings          []string
}

func (j Job) validateJob() error {
	if len(j.Columns) == 0 {
		return errors.New("in.parser.columns is empty")
	}
	return j.validateOutput()
}

func (j Job) validateOutput() error {
	switch {
	case j.Table == "":
		return errors.New("out.table is empty")
	case j.Mode == Replace && j.BeforeLoad != "":
		return errors.New("out.before_load is not allowed with mode replace")
	}
	_, err := ParseMode(string(j.Mode))
	return err
}

// NewGeneratedFiles returns one file of lineCount lines that is generated as it is read. appendLine appends the line
// with a 1-based number, without its newline.
func NewGeneratedFiles(lineCount uint64, appendLine func(buffer []byte, lineNumber uint64) []byte) []File {
	return []File{{Name: "generated.jsonl", Open: func() (io.ReadCloser, error) {
		reader, writer := io.Pipe()
		go func() {
			var chunk []byte
			for lineNumber := uint64(1); lineNumber <= lineCount; lineNumber++ {
				chunk = append(appendLine(chunk, lineNumber), '\n')
				if len(chunk) >= 32<<10 || lineNumber == lineCount {
					if _, err := writer.Write(chunk); err != nil {
						return // the reader was closed
					}
					chunk = chunk[:0]
				}
			}
			_ = writer.Close()
		}()
		return reader, nil
	}}}
}

// NewInlineFiles returns one in-memory file.
func NewInlineFiles(name, content string) []File {
	open := func() (io.ReadCloser, error) { return io.NopCloser(strings.NewReader(content)), nil }
	return []File{{Name: name, Open: open}}
}
