package embulk_test

import (
	"fmt"
	"strings"
	"testing"
	"testing/fstest"

	"idlab/harness/embulk"
	"idlab/harness/labtest/assert"
)

const jsonConfig = `in:
  type: file
  path_prefix: rows
  parser:
    type: json
    columns:
      - {name: at, type: timestamp, format: '%Y/%m/%d %H:%M', timezone: Asia/Tokyo}
      - {name: doc, type: json}
out:
  type: mysql
  host: db.invalid
  password: hunter2
  table: t
  mode: replace
  column_options: {at: {type: DATETIME}}
`

// parseJob returns the job of a valid configuration, with one data block as its input.
func parseJob(t *testing.T, text, name, content string) embulk.Job {
	t.Helper()
	parsed, configErrors := embulk.ParseConfig(text)
	if configErrors != nil || strings.Contains(fmt.Sprintf("%+v", parsed), "hunter2") {
		t.Fatalf("expected a configuration without errors or the password, got %+v, %v", parsed, configErrors)
	}
	assert.NoError(t, parsed.FindFiles(embulk.Sources{DataBlocks: map[string]string{name: content}}))
	return parsed.Job
}

func TestParsedConfigLoadsRows(t *testing.T) {
	db := openDatabase(t)
	row := `{"at": "2020/01/02 03:04", "doc": {"id": 9007199254740993, "list": [1, "a"]}}`
	for _, text := range []string{
		jsonConfig,
		strings.Replace(jsonConfig, "type: json\n    columns", "type: jsonl\n    schema", 1),
		strings.Replace(jsonConfig, "hunter2", "{{ env.PASSWORD }}", 1),
		strings.Replace(jsonConfig, "  parser:", "  decoders: [{type: gzip}]\n  parser:", 1), // a data block is plain text
		"shared: &db {table: t, mode: insert}\n" + strings.Replace(jsonConfig, "table: t", "<<: *db", 1),
	} {
		_, err := runJob(t, db, parseJob(t, text, "rows", row))
		assert.NoError(t, err)
		if actual := db.MustExec("SELECT * FROM t"); actual != `2020-01-01 18:04:00 | {"id":9007199254740993,"list":[1,"a"]}` {
			t.Errorf("%s\nstored the unexpected row %s", text, actual)
		}
	}
}

func TestParseConfigRejectsUnsupportedOptions(t *testing.T) {
	for _, c := range []struct{ old, new, expected string }{
		{"out:", "filters: [{type: rename}]\nout:", "line 9: filters is not supported; to test only the output"},
		{"type: file", "type: s3", `line 2: in.type "s3" is not supported: use file; to test only the output`},
		{"type: json\n", "type: avro\n", `line 5: in.parser.type "avro" is not supported`},
		{"  parser:", "  decoders: [{type: bzip2}]\n  parser:", `in.decoders.type "bzip2" is not supported`},
		{"type: json\n", "type: json\n    root: /a\n", "line 6: in.parser.root is not supported"},
		{"%H:%M", "%U", "cannot parse the directive %U"},
		{"Asia/Tokyo", "Local", `unknown time zone "Local"`},
		{"mode: replace", "mode: merge\n  merge_keys: [at]", "line 15: out.merge_keys makes Embulk fail"},
		{"mode: replace", "mode: replace\n  options: {sessionVariables: x}", "out.options.sessionVariables is not"},
		{"mode: replace", "mode: replace\n  options: {password:hunter2}", "out.options.password:… is not"},
		{"mode: replace", "mode: replace\n  before_load: DO 1", "out.before_load is not allowed with mode replace"},
		{"mode: replace", "mode: upsert", `unknown mode "upsert"`},
		{"type: DATETIME", "value_type: text", `value_type "text" is not supported`},
		{"table: t", "table: '{{ env.TABLE }}'", "out.table contains a Liquid template"},
		{"  table: t\n", "", "out.table is missing"},
		{"name: doc", "name: AT", "duplicate column name"},
		{"hunter2", "*hunter2", "expected an Embulk configuration"},
	} {
		_, configErrors := embulk.ParseConfig(strings.Replace(jsonConfig, c.old, c.new, 1))
		assert.Contains(t, fmt.Sprint(configErrors), c.expected)
		if len(configErrors) != 1 || strings.Contains(fmt.Sprint(configErrors), "hunter2") {
			t.Errorf("expected one error without the password, got %v", configErrors)
		}
	}
}

func TestFindFilesMatchesPathPrefix(t *testing.T) {
	sources := embulk.Sources{
		DataBlocks: map[string]string{"users_1.csv": "", "users_2.csv": "", "in/items.csv": ""},
		Directory:  fstest.MapFS{"users_3.csv": {}, "logs/a.csv": {}, "logs/old/b.csv": {}, "logs2/c.csv": {}},
	}
	for prefix, expected := range map[string]string{
		"./users_":              "users_1.csv users_2.csv",
		"users_3":               "users_3.csv",
		"logs/":                 "logs/a.csv logs/old/b.csv",
		"/var/data/users_":      "users_1.csv users_2.csv",
		"/srv/in/":              "in/items.csv",
		"../in/items.csv":       "in/items.csv",
		"{{ env.DIR }}/users_2": "users_2.csv",
		"/var/data/users_3":     `/var/data/users_3 is outside the scenario's directory, and no data block starts with "users_3"`,
		"/":                     `/ is outside the scenario's directory, and no data block starts with "/"`,
		"orders":                `no data block or file in the scenario's directory starts with "orders"`,
	} {
		parsed, _ := embulk.ParseConfig(strings.Replace(jsonConfig, "rows", "'"+prefix+"'", 1))
		var found []string
		if err := parsed.FindFiles(sources); err != nil {
			found = append(found, err.Error())
		}
		for _, file := range parsed.Job.Files {
			found = append(found, file.Name)
		}
		if actual := strings.Join(found, " "); actual != expected {
			t.Errorf("path_prefix %s: expected %q, got %q", prefix, expected, actual)
		}
	}
}

func TestSampleRowsReplaceUnsupportedInput(t *testing.T) {
	const sampleConfig = `sample: rows.csv
in: {type: postgresql, password: hunter2, query: SELECT 1}
filters: [{type: column}]
out: {type: mysql, table: t, mode: insert}
`
	const rows = "id:long, at:Timestamp,a:b:string\n1,2020-01-02,\n\n2,2020-01-02T03:04:05+09:00,\"x\\\"\"\"\n"
	db := openDatabase(t)
	windowsRows := "\uFEFF" + strings.NewReplacer("\n", "\r\n", "id:long", `"id:long"`).Replace(rows)
	for _, source := range []string{rows, windowsRows, "\n" + rows} {
		db.MustExec("DROP TABLE IF EXISTS t")
		_, err := runJob(t, db, parseJob(t, sampleConfig, "rows.csv", source))
		assert.NoError(t, err)
		if actual := db.MustExec("SELECT id, at, `a:b` FROM t"); actual != `1 | 2020-01-02 00:00:00 | NULL; 2 | 2020-01-01 18:04:05 | x\"` {
			t.Errorf("%q stored the unexpected rows %s", source, actual)
		}
	}

	_, err := runJob(t, db, parseJob(t, sampleConfig, "rows.csv", rows+"3,2020-01-02 noon,\n"))
	assert.Contains(t, fmt.Sprint(err), `rows.csv:5: column "at": "2020-01-02 noon" is not a timestamp`)
	parsed, _ := embulk.ParseConfig(sampleConfig)
	err = parsed.FindFiles(embulk.Sources{DataBlocks: map[string]string{"rows.csv": "id:long,name\n"}})
	assert.Contains(t, fmt.Sprint(err), `rows.csv:1: "name" must be a name and a type`)
}

func TestUnclosedQuoteIsLimitedByMaxRowSize(t *testing.T) {
	text := "in: {type: file, path_prefix: d, parser: {type: csv, max_quoted_size_limit: 2000000000, " +
		"columns: [{name: s, type: string}]}}\nout: {type: mysql, table: t, mode: insert}"
	_, err := runJob(t, openDatabase(t), parseJob(t, text, "d.csv", "a\n\""+strings.Repeat("line\n", 1<<20)))
	assert.Contains(t, fmt.Sprint(err), "d.csv:2: the row is longer than the limit of 4 MiB")
}

// FuzzConfig checks that ParseConfig never panics, and never accepts a configuration without a table or an input.
func FuzzConfig(f *testing.F) {
	f.Add(jsonConfig)
	f.Add("a: &a {<<: *a, b: [*a]}\nin: *a\nout: {<<: [*a], column_options: *a, merge_rule: [*a]}")
	f.Add("in: {type: file, path_prefix: a, parser: {type: csv, quote: '', columns: [{name: a, type: timestamp, format: '%'}]}}")
	f.Fuzz(func(t *testing.T, text string) {
		parsed, configErrors := embulk.ParseConfig(text)
		if configErrors == nil && (parsed.Job.Table == "" || parsed.PathPrefix == "") {
			t.Errorf("expected an error, got %+v", parsed)
		}
	})
}
