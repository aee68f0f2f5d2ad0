package embulk

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"
	"unicode/utf8"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/charmap"
	"golang.org/x/text/encoding/japanese"
	"golang.org/x/text/encoding/unicode"

	"idlab/harness/embulk/csv"
)

const (
	commonParserOptions = "type columns charset newline stop_on_invalid_record " +
		"default_timezone default_timestamp_format default_date"
	csvParserOptions = "delimiter quote escape null_string skip_header_lines header_line trim_if_not_quoted " +
		"comment_line_marker allow_optional_columns allow_extra_columns max_quoted_size_limit quotes_in_quoted_fields"
	jsonParserOptions  = "invalid_string_escapes flatten_json_array"
	inputColumnOptions = "name type format timezone date"
)

var typeNames = []string{"boolean", "long", "double", "string", "timestamp", "json"}

// readInput parses the `in` section. For an unsupported plugin it reports only the type.
func (c *Config) readInput(in section) {
	if in.getEnum("type", "", "file") != "file" {
		return
	}
	in.checkOptionNames("type path_prefix parser decoders follow_symlinks", "last_path")
	c.PathPrefix = in.getRequiredString("path_prefix")
	for _, decoder := range in.getChild("decoders").listItems() {
		decoder.getEnum("type", "", "gzip")
		if c.isGzipped {
			decoder.addError("has more than one entry, which is not supported")
		}
		c.isGzipped = true
	}

	parser := in.getChild("parser")
	switch parser.getEnum("type", "", "csv", "json", "jsonl") {
	case "csv":
		parser.checkOptionNames(commonParserOptions+" "+csvParserOptions, "line_delimiter_recognized")
		c.Job.csv, c.charset = readCSVOptions(parser), readCharset(parser)
	case "json":
		parser.checkOptionNames(commonParserOptions+" schema "+jsonParserOptions, "root")
		parser.getEnum("invalid_string_escapes", "passthrough", "passthrough")
		parser.getEnum("flatten_json_array", "false", "false")
		c.Job.isSingleJSONColumn = !parser.hasOption("columns")
		if parser.hasOption("schema") {
			parser.getChild("schema").addError("is jsonl's name for `columns`; Embulk's json parser would ignore it")
		}
	case "jsonl":
		// jsonl is a third-party plugin, so an unknown option may affect the result.
		for _, option := range parser.listUnknownOptions(commonParserOptions + " schema") {
			option.addError("is not supported" + parser.getSampleHint())
		}
		c.charset = readCharset(parser)
	default:
		return
	}
	c.Job.stopOnInvalidRecord = parser.getBool("stop_on_invalid_record")
	c.Job.Columns = []Column{{Name: "record", Type: JSON}}
	if !c.Job.isSingleJSONColumn {
		c.Job.Columns = readColumns(parser)
	}
}

func readColumns(parser section) (columns []Column) {
	defaults := Column{Format: parser.getString("default_timestamp_format"), Zone: parser.getZone("default_timezone")}
	defaults.defaultDate = readDate(parser, "default_date")
	for _, entry := range slices.Concat(parser.getChild("columns").listItems(), parser.getChild("schema").listItems()) {
		entry.checkOptionNames(inputColumnOptions, "element_at")
		column := Column{Name: entry.getRequiredString("name"), Type: Type(entry.getEnum("type", "", typeNames...))}
		if slices.ContainsFunc(columns, func(c Column) bool { return strings.EqualFold(c.Name, column.Name) }) {
			entry.addError(fmt.Sprintf("has the duplicate column name %q", column.Name))
		}
		if column.Type == Timestamp {
			column.Format = cmp.Or(entry.getString("format"), defaults.Format)
			column.Zone = cmp.Or(entry.getZone("timezone"), defaults.Zone)
			column.defaultDate = cmp.Or(readDate(entry, "date"), defaults.defaultDate)
		}
		if _, err := column.newTimeParsers(); err != nil {
			entry.getChild("format").addError("is not supported: " + err.Error())
		}
		columns = append(columns, column)
	}
	if columns == nil {
		parser.getChild("columns").addError("is missing")
	}
	return columns
}

func readDate(s section, key string) time.Time {
	date, err := time.Parse("2006-1-2", s.getString(key))
	if err != nil && s.hasOption(key) {
		s.getChild(key).addError(fmt.Sprintf("must be a date such as 2020-01-02, got %q", s.getChild(key).node.Value))
	}
	return date
}

func readCSVOptions(parser section) *csvOptions {
	parser.getEnum("quotes_in_quoted_fields", "accept_only_rfc4180_escaped", "accept_only_rfc4180_escaped")
	newlines := map[string]string{"crlf": "\r\n", "lf": "\n", "cr": "\r"}
	options := &csvOptions{
		Syntax: csv.Syntax{
			Delimiter:       cmp.Or(parser.getString("delimiter"), ","),
			Quote:           readCharacter(parser, "quote", '"', '"'),
			Escape:          readCharacter(parser, "escape", '\\', 0),
			Newline:         newlines[parser.getEnum("newline", "crlf", "crlf", "lf", "cr")],
			CommentMarker:   parser.getString("comment_line_marker"),
			TrimSpaces:      parser.getBool("trim_if_not_quoted"),
			MaxQuotedLength: min(parser.getCount("max_quoted_size_limit", 128<<10), maxRowBytes),
		},
		skipHeaderLines:      parser.getCount("skip_header_lines", 0),
		allowOptionalColumns: parser.getBool("allow_optional_columns"),
		allowExtraColumns:    parser.getBool("allow_extra_columns"),
	}
	if parser.hasOption("null_string") {
		options.nullString = new(parser.getString("null_string"))
	}
	if parser.hasOption("header_line") && options.skipHeaderLines > 0 {
		parser.getChild("header_line").addError("makes Embulk fail if skip_header_lines is also set")
	}
	if parser.getBool("header_line") {
		options.skipHeaderLines = 1
	}
	return options
}

// readCharacter returns 0 if the option is null.
func readCharacter(parser section, key string, defaultValue, emptyValue rune) rune {
	text := parser.getString(key)
	character, size := utf8.DecodeRuneInString(text)
	switch {
	case parser.getChild(key).node.Kind == 0:
		return defaultValue
	case !parser.hasOption(key):
		return 0
	case text == "":
		return emptyValue
	case size < len(text):
		parser.getChild(key).addError(fmt.Sprintf("must be one character, got %q", text))
	}
	return character
}

// readCharset returns nil for UTF-8.
func readCharset(parser section) encoding.Encoding {
	name := parser.getEnum("charset", "utf-8",
		"utf-8", "utf8", "ms932", "windows-31j", "shift_jis", "sjis", "euc-jp", "iso-8859-1", "utf-16le")
	if name == "shift_jis" || name == "sjis" || name == "euc-jp" {
		parser.addWarning("idlab reads %s with the additions of Windows, such as ① and 髙, which Embulk would lose",
			parser.getString("charset"))
	}
	switch name {
	case "ms932", "windows-31j", "shift_jis", "sjis":
		return japanese.ShiftJIS
	case "euc-jp":
		return japanese.EUCJP
	case "iso-8859-1":
		return charmap.ISO8859_1
	case "utf-16le":
		return unicode.UTF16(unicode.LittleEndian, unicode.IgnoreBOM)
	}
	return nil
}
