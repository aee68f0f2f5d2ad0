package parser_test

import (
	"fmt"
	"strings"
	"testing"

	"idlab/harness/labtest/assert"
)

func TestParseRejectsMistypedBlocksAndKeys(t *testing.T) {
	for text, expected := range map[string]string{
		"~~~expected\n2\n~~~":                           "write expect",
		"~~~except\n2\n~~~":                             "write expect",
		"~~~expect-error\n2\n~~~":                       "write expect",
		"~~~sqll\nDO 1\n~~~":                            "write sql",
		"~~~slq\nDO 1\n~~~":                             "write sql",
		"~~~ｓｑｌ\nDO 1\n~~~":                             "write sql",
		"~~~{sql}\nDO 1\n~~~":                           "write sql",
		"~~~sql,conn=b\nDO 1\n~~~":                      "write sql",
		"~~~mariadb\nDO 1\n~~~":                         "write sql",
		"~~~restrat\n~~~":                               "write restart",
		"~~~data-store\nput A\n~~~":                     "write datastore",
		"~~~postgres conn=b\nDO 1\n~~~":                 "has an idlab option",
		"~~~sql:conn=b\nDO 1\n~~~":                      "a space, not a colon",
		"~~~sql hidden\nDO 1\n~~~":                      `"hidden" is not an option`,
		"~~~sql hide=false\nDO 1\n~~~":                  "is not an option",
		"~~~sql conn=a conn=b\nDO 1\n~~~":               "conn twice",
		"<details>\n~~~sql\nDO 1\n~~~\n</details>":      "is not a Markdown code fence",
		"<details>~~~sql\nDO 1\n</details>":             "is not a Markdown code fence",
		"\n    ~~~sql\n    DO 1\n    ~~~":               "is not a Markdown code fence",
		"``sql\nDO 1\n``":                               "is not a Markdown code fence",
		"'''sql\nDO 1\n'''":                             "is not a Markdown code fence",
		"｀｀｀sql\nDO 1\n｀｀｀":                             "is not a Markdown code fence",
		"~~~sql DO 1~~~":                                "is not a Markdown code fence",
		"~~~text\nnever closed\n~~~expect\n2\n~~~":      "the one at line 8 is not closed",
		"~~~\nnever closed\n~~~expect\n2\n~~~":          "the one at line 8 is not closed",
		"<!-- draft\n~~~sql\nDO 1\n~~~":                 "never closed",
		"<!--\n~~~embulk\nout: {password: x}\n~~~\n-->": "with its secrets",
		"~~~sql skip\nDO 1\n~~~\n~~~expect\nok\n~~~":    "needs `skip` too",
		"~~~sql\nmysql> DO 1;\n~~~":                     "mysql client prompt",
		"~~~sql\nDO ${i}\n~~~":                          "repeat=",
		"~~~datastore\nput A\n~~~":                      "one kind of database",
		"~~~restart\nplugin_dir = /tmp\n~~~":            "not a setting that a scenario may change",
		"~~~restart\nsql_mode = x --init-file=y\n~~~":   "setting sql_mode has invalid value",
		"~~~chart\ncolour: red\n~~~":                    "in a chart block, got",
	} {
		_, err := parseText(validClaim + text + "\n")
		if !strings.Contains(fmt.Sprint(err), expected) {
			t.Errorf("%s\nexpected an error with %q, got %v", text, expected, err)
		}
	}
	for _, key := range []string{"param", "Params", "time-limit", "timelimit", "setting"} {
		_, err := parseText("---\n" + key + ": 1\n---\n" + validClaim)
		assert.Contains(t, fmt.Sprint(err), "s.md:2: front matter", "did you mean")
	}
	for _, frontMatter := range []string{"---\nsettings: {}\n\n", "+++\ntime_limit = 1\n+++\n"} {
		_, err := parseText(frontMatter + validClaim)
		assert.Contains(t, fmt.Sprint(err), "s.md:1:", "front matter")
	}
}

func TestParseAcceptsProseThatResemblesBlocks(t *testing.T) {
	for _, text := range []string{
		"~~~psql\n\\d\n~~~", "~~~sqlite\n.tables\n~~~", "~~~dart\nmain() {}\n~~~", "~~~text\nx\n~~~", "## After the claim\n~~~sh\nls\n~~~",
		"~~~\nx\n~~~",
		"````markdown\n~~~sql\nDO 1\n~~~\n````", "<!--\n~~~sql\nDO 1\n~~~\n-->", "``sql`` is a span",
		"Write `sql` after the fence.",
		"<details>\n\n~~~sql\nDO 1\n~~~\n\n</details>", "~~~sql {linenos=true, hl_lines=[1]}\nDO 1\n~~~",
		"~~~sql title=\"a b.sql\"\nDO 1\n~~~",
		"~~~datastore skip\nput A\n~~~", "~~~sql skip\nnot 'SQL\n~~~\n~~~expect skip\nerror nine\n~~~",
	} {
		if _, err := parseText(validClaim + "\n" + text + "\n"); err != nil {
			t.Errorf("%s\nexpected no error, got %v", text, err)
		}
	}
}
