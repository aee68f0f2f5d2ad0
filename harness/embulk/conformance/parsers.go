package conformance

import (
	"bytes"
	"compress/gzip"
)

// listCSVCases returns cases that parse irregular files with each option of the csv parser.
func listCSVCases() (cases []Case) {
	for _, c := range []struct{ name, options, content string }{
		{"line_ends", "", "1,a\r\n\r\n2,b\n3,c\r4,d"},
		{"byte_order_mark", "", "\uFEFF1,a\n"},
		{"byte_order_mark_in_header", "skip_header_lines: 1", "\uFEFFn,s\n1,a\n"},
		{"header", "skip_header_lines: 2", "n,s\n\n1,a\n"},
		{"header_line", "header_line: true", "0,s\n1,a\n"},
		{"header_not_skipped", "", "n,s\n1,a\n"},
		{"empty_fields", "", "1,\n2,\"\"\n,c\n\"\",d\n \n"},
		{"null_string", "null_string: 'NULL'", "1,NULL\n2,\"NULL\"\n3,\n,d\nNULL,e\n"},
		{"empty_null_string", "null_string: ''", "1,\n2,\"\"\n"},
		{"quotes", "", `1,"a,b"` + "\n" + `2,"a""b"` + "\n" + `3,"a\"b\\c\d"` + "\n" + `4,a"b\"` + "\n" + `"5" ,"e"  `},
		{"text_after_quote", "", "1,\"a\"b\n2,c\n"},
		{"quoted_lines", "", "1,\"a\n\nb\"\n2,c\n"},
		{"quoted_lines_lf", "newline: LF", "1,\"a\r\nb\"\r\n"},
		{"quote_left_open", "", "1,\"a\n2,b\n3,c\n"},
		{"quote_closed_badly", "", "1,\"a\n2,b\n3,\"c\"\n4,d\n"},
		{"bad_number_on_two_lines", "", "\"x\n1\",a\n2,b\n"},
		{"quoted_limit", "max_quoted_size_limit: 3", "1,\"abc\"\n2,\"abcd\"\n3,\"寿司🍣\"\n4,\"寿司寿\"\n5,abcd\n"},
		{"no_quote", "quote: null", "1,\"a\"\n"},
		{"other_quote", `quote: "'", escape: ''`, `1,'a''\'` + "\n"},
		{"no_escape", "escape: null", `1,"a\"` + "\n"},
		{"tabs", `delimiter: "\t"`, "1\ta,b\n"},
		{"long_delimiter", "delimiter: '::'", "1::a:b\n2:c\n"},
		{"spaces", "", "1, a \n 2,b\n3, \"c\"\n"},
		{"trim", "trim_if_not_quoted: true", " 1 , a b \n2, \" b \" \n3,  \n"},
		{"comments", "comment_line_marker: '#'", "#1,a\n2,#b\n"},
		{"column_count", "", "1\n2,b,x\n3,c\n4,d,\n"},
		{"optional_columns", "allow_optional_columns: true", "1\n2,b,x\n"},
		{"extra_columns", "allow_extra_columns: true", "1\n2,b,x\n3,c,\"x\n4,d\n"},
		{"numbers", "", "+1,a\n1.0,b\n1e2,c\n007,d\n１２,e\n9223372036854775808,f\n\"1,000\",g\n1_0,h\n"},
		{"stop", "stop_on_invalid_record: true", "1,a\nx,b\n"},
		{"bad_utf8", "", "1,a\xffb\n"},
		{"ms932", "charset: MS932", "1,\x8e\xf5\x8e\x69\x87\x40\x95\x5c\n"},
		{"shift_jis", "charset: Shift_JIS", "1,\x8e\xf5\x8e\x69\n"},
		{"euc_jp", "charset: EUC-JP", "1,\xbc\xf7\xbb\xca\n"},
		{"utf_16", "charset: UTF-16LE", "1\x00,\x00\xff\x5b\n\x00"},
		{"empty_file", "", ""},
		{"latin1", "charset: ISO-8859-1", "1,\xe9\n"},
		{"option_given_twice", "delimiter: ';', delimiter: '|'", "1;a\n2|b\n"},
		{"unknown_option", "delimeter: ';'", "1,a\n"},
	} {
		cases = append(cases, job{
			table:   "n BIGINT, s TEXT",
			parser:  "type: csv, columns: [{name: n, type: long}, {name: s, type: string}], " + c.options,
			mode:    "insert",
			content: c.content,
		}.newCase("csv."+c.name))
	}
	newSingleColumnCase := func(name, inputType, content string) Case {
		parser := "type: csv, delimiter: '|', quote: null, columns: [{name: v, type: " + inputType + "}]"
		return job{table: "v TEXT", parser: parser, mode: "insert", content: content}.newCase("csv." + name)
	}
	gzipped := job{
		table: "v TEXT", in: "decoders: [{type: gzip}]", parser: "type: csv, columns: [{name: v, type: string}]",
		mode: "insert", content: compressGzip("a\n") + compressGzip("b\n"),
	}
	notGzipped := gzipped
	notGzipped.content = "a\n"
	return append(cases,
		newSingleColumnCase("booleans", "boolean", "true\nTRUE\ntRUE\nyes\nY\non\n1\n2\nfalse\nmaybe\n"),
		newSingleColumnCase("doubles", "double", "1\n 1.5 \n.5\n5.\n1e3\n1f\n0x1p3\n0x10\n1_0\ninf\nInfinity\nnan\n1e999\n1,5\n"),
		newSingleColumnCase("documents", "json", "{\"a\": 1, \"a\": 2}\n[1, 2] x\n{\n\"\\u00e9\\u0001\\u007f\"\n1.50\n-0\n \n"),
		gzipped.newCase("csv.gzip"),
		notGzipped.newCase("csv.not_gzip"))
}

func compressGzip(text string) string {
	var compressed bytes.Buffer
	writer := gzip.NewWriter(&compressed)
	_, _ = writer.Write([]byte(text)) // writes to a bytes.Buffer never fail
	_ = writer.Close()
	return compressed.String()
}

// listJSONCases returns cases that parse each kind of JSON value as each of Embulk's types.
func listJSONCases() (cases []Case) {
	for _, c := range []struct{ name, inputType, options, content string }{
		{"layout", "long", "", "\uFEFF{\"v\":1}{\"v\":2}\r\n\r\n{\n  \"v\": 3\n}"},
		{"absent", "long", "", `{"v":null} {} {"V":1} {"other":{"v":1}}`},
		{"repeated_key", "long", "", `{"v":1,"v":2} {"v":null,"v":1} {"v":3,"v":"x"}`},
		{"not_objects", "long", "", `[{"v":1}] 2 "x" null {"v":3}`},
		{"not_objects_stop", "long", "stop_on_invalid_record: true", `{"v":1} [2]`},
		{"cut_short", "long", "", `{"v":1}` + "\n" + `{"v":2`},
		{"long_in_quotes", "long", "", `{"v":"+7"} {"v":-0}`},
		{"long_with_point", "long", "", `{"v":2.0}`},
		{"long_too_large", "long", "", `{"v":9223372036854775808}`},
		{"long_empty", "long", "", `{"v":""}`},
		{"doubles", "double", "", `{"v":1} {"v":"1.5"} {"v":1e-5} {"v":9007199254740993} {"v":"NaN"}`},
		{"double_from_word", "double", "", `{"v":true}`},
		{"booleans", "boolean", "", `{"v":true} {"v":"TRUE"} {"v":1} {"v":"yes"} {"v":false} {"v":[]}`},
		{"strings", "string", "", `{"v":1.50} {"v":1e3} {"v":true} {"v":{"a": [1.0, "é🍣\n"]}} {"v":"\ud83c\udf63\u0000"}`},
		{"string_from_huge_number", "string", "", `{"v":18446744073709551615}`},
		{"huge_number_elsewhere", "string", "", `{"v":"a","other":18446744073709551615}`},
		{"documents", "json", "", `{"v":{"b": 1.50, "a": "\u00e9\/\t🍣", "b": 2}} {"v":"a"} {"v":null} {"v":1E2}`},
		{"timestamps", "timestamp, format: '%s'", "", `{"v":1} {"v":"2"} {"v":"x"} {"v":""} {"v":3}`},
		{"timestamps_stop", "timestamp, format: '%s'", "stop_on_invalid_record: true", `{"v":1} {"v":"x"}`},
	} {
		cases = append(cases, job{
			table:   "v TEXT",
			parser:  "type: json, columns: [{name: v, type: " + c.inputType + "}], " + c.options,
			mode:    "insert",
			content: c.content,
		}.newCase("json."+c.name))
	}
	withoutColumns := job{table: "record TEXT", parser: "type: json", mode: "insert", content: `{"a": [1, 2]} 3`}
	return append(cases, withoutColumns.newCase("json.no_columns"))
}

// listOptionCases returns cases for the output options and for special table definitions.
func listOptionCases() (cases []Case) {
	const (
		keyedTable    = "id INT UNSIGNED AUTO_INCREMENT PRIMARY KEY, s TEXT"
		describeQuery = "SELECT CONCAT_WS(' ', column_name, column_type) FROM information_schema.columns " +
			"WHERE table_schema = DATABASE() AND table_name = 't' ORDER BY ordinal_position"
	)
	for _, c := range []struct{ name, table, mode, out, selected string }{
		{"new_table_unsigned", "", "insert", "column_options: {id: {type: INT UNSIGNED}}", ""},
		{"new_table", "", "insert", "", describeQuery},
		{"new_table_direct", "", "insert_direct", "column_options: {s: {type: VARCHAR(30)}}", describeQuery},
		{"string_as_string", "id BIGINT, s DATETIME", "insert", "column_options: {s: {value_type: string}}", ""},
		{"string_passed", "id BIGINT, s DATE", "insert_direct", "column_options: {s: {value_type: pass}}", ""},
		{"blob_as_string", "id BIGINT, s BLOB", "insert", "column_options: {s: {value_type: string}}", ""},
		{"enum_beside", "id BIGINT, s TEXT, e ENUM('a')", "truncate_insert", "", ""},
		{"enum_given_a_type", "id BIGINT, s TEXT, e ENUM('a')", "insert", "column_options: {e: {type: TEXT}}", ""},
		{"column_missing", "id BIGINT", "insert", "", ""},
		{"no_column_in_common", "other INT", "insert", "", ""},
		{"column_in_capitals", "ID INT UNSIGNED, S TEXT", "insert", "column_options: {id: {value_type: long}}", ""},
		{"option_in_capitals", "ID INT UNSIGNED, S TEXT", "insert", "column_options: {ID: {value_type: long}}", ""},
		{"merge_rule", "id BIGINT, s TEXT, one INT DEFAULT 1 UNIQUE", "merge_direct",
			"merge_rule: ['s = CONCAT(s, VALUES(s))', 'id = 0']", ""},
		{"merge_keys_merging", keyedTable, "merge", "merge_keys: [id]", ""},
		{"merge_keys_inserting", keyedTable, "insert", "merge_keys: [id]", ""},
		{"unknown_option", keyedTable, "insert", "colum_options: {id: {value_type: long}}", ""},
	} {
		cases = append(cases, job{
			table:       c.table,
			parser:      "type: csv, columns: [{name: id, type: long}, {name: s, type: string}]",
			mode:        c.mode,
			out:         c.out,
			content:     "7,2020-01-02\n3000000000,2020-01-03\n",
			resultQuery: c.selected,
		}.newCase("option."+c.name))
	}
	return cases
}
