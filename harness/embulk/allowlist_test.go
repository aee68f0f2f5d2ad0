package embulk_test

import (
	"fmt"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"idlab/harness/embulk"
	"idlab/harness/labtest/assert"
)

func TestFormatAllowedOptionsKeepsAllowedValues(t *testing.T) {
	const job = `in:
  type: file
  path_prefix: data/users_
  decoders: [{type: gzip}]
  parser: {type: csv, delimiter: "\t", null_string: '', columns: [{name: password, type: long}]}
out:
  type: mysql
  host: …
  table: users
  mode: merge
  merge_rule: [n = n + 1]
  before_load: DELETE FROM users
  column_options: {password: {type: INT, value_type: long}}
`
	if formatted := embulk.FormatAllowedOptions(strings.Replace(job, "…", "db.example.com # production", 1)); formatted != job {
		t.Errorf("expected\n%s\ngot\n%s", job, formatted)
	}
}

func TestFormatAllowedOptionsOmitsOtherValues(t *testing.T) {
	for _, job := range []string{
		`in: {type: http, headers: [{name: Authorization, value: SECRET}], params: {SECRET: 1}}`,
		`in: {type: command, command: "mysql -pSECRET", parser: {type: SECRET}}`,
		`in: {type: s3, path_prefix: SECRET/a}`,
		`in: {type: file, path_prefix: /home/SECRET/users}`,
		`in: {type: file, path_prefix: ../SECRET/users}`,
		"sample: a.csv\nin: {type: file, path_prefix: SECRET}",
		`filters: [{type: encrypt, key_hex: SECRET}]`,
		`out: {password:SECRET}`,
		`out: {password: abc,SECRET}`,
		`out: {table: {env: SECRET}, mode: [SECRET], column_options: {id: {key: SECRET}, name: SECRET}}`,
		"shared: &SECRET {token: SECRET, table: t}\nout: {<<: *SECRET}",
		"out: {table: !SECRET t} # SECRET\n---\nSECRET",
		`out: SECRET`, `SECRET`, `[SECRET]`, `out: {password: "SECRET}`,
	} {
		assert.NotContains(t, embulk.FormatAllowedOptions(job), "SECRET")
	}
	assert.CheckProperty(t, func(t *rapid.T) {
		option := "x" + rapid.StringMatching(`[a-z_]{1,12}`).Draw(t, "option")
		context := rapid.SampledFrom([]string{
			"{%s}", "in: {type: file, %s}", "in: {type: file, parser: {%s}}", "in: {type: file, parser: {columns: [{%s}]}}",
			"out: {%s}", "out: {column_options: {id: {%s}}}", "filters: [{%s}]", "exec: {%s}",
		}).Draw(t, "context")
		value := rapid.SampledFrom([]string{"SECRET", "[SECRET]", "{type: SECRET}", "{SECRET: 1}"}).Draw(t, "value")
		if formatted := embulk.FormatAllowedOptions(fmt.Sprintf(context, option+": "+value)); strings.Contains(formatted, "SECRET") {
			t.Fatal(formatted)
		}
	})
}

func TestAliasesCannotExpandWithoutLimit(t *testing.T) {
	doublingAliases := "a0: &a0 [x, x]\n"
	for level := range 25 {
		doublingAliases += fmt.Sprintf("a%d: &a%[1]d [*a%[2]d, *a%[2]d]\n", level+1, level)
	}
	longText := "a: &a " + strings.Repeat("x", 100_000) + "\nb: [" + strings.Repeat("*a, ", 20) + "]"
	for job, expected := range map[string]string{
		doublingAliases: "10 times its own size", longText: "10 times its own size", "a: &a [*a]": "32 levels of nesting",
		"a: [" + strings.Repeat("x, ", 60_000) + "]": "50,000 keys and values",
	} {
		_, configErrors := embulk.ParseConfig(job)
		assert.Contains(t, fmt.Sprint(configErrors), expected)
	}
}
