package parser_test

import (
	"fmt"
	"strings"
	"testing"
	"testing/fstest"

	"pgregory.net/rapid"

	"idlab/harness/dbresult"
	"idlab/harness/engine"
	"idlab/harness/labtest/assert"
	"idlab/harness/scenario/expectation"
	"idlab/harness/scenario/parser"
)

// parseText parses text as the file s.md, with backticks in place of each ~~~.
func parseText(text string) (*parser.Plan, error) {
	return parseContent(strings.ReplaceAll(text, "~~~", "```"))
}

func parseContent(content string) (*parser.Plan, error) {
	source := parser.Source{Path: "s.md", Directory: fstest.MapFS{}, IsUserFile: true, Engines: engine.All}
	return parser.Parse(source, strings.NewReader(content))
}

const validClaim = "## Claim: c\n~~~sql\nDO 1\n~~~\n~~~expect\nok\n~~~\n"

func TestParseReportsAllErrors(t *testing.T) {
	_, err := parseText(`---
params: {rows: 1}
time_limit: 2h
---
~~~expect
ok
~~~
## Claim A: has no expectation
~~~sql con=b
SELECT ${rowz};
SELECT 'open
~~~
## Claim a: has the same ID
~~~sql
LOAD DATA LOCAL INFILE '../up.tsv' INTO TABLE t
~~~
~~~expect server=postgres
error nine
~~~
~~~sql
`)
	assert.Contains(t, fmt.Sprint(err), "s.md:3: time_limit", "s.md:5: this expect block has no result to use",
		"claim A has no expect", `s.md:9: "con=b"`,
		"s.md:10: ${rowz}", "s.md:11: the ' opened", "s.md:13: claim a is already", "s.md:15: ../up.tsv is outside",
		"s.md:17: no server", "s.md:18:", "s.md:20: this block is never closed")
}

func TestParseRejectsMalformedClaimHeading(t *testing.T) {
	for _, heading := range []string{"##\u00a0Claim: c", "## Cliam: c", "## Claims: c", "## Claim2: c",
		"##主張：c", "## 主張 コロンなし", "<div>\n## Claim: c\n</div>\n", "##Claim: c", "## Claim with no colon", "## **Claim:** c"} {
		_, err := parseText(validClaim + strings.Replace(validClaim, "## Claim: c", heading, 1))
		assert.Contains(t, fmt.Sprint(err), ": a claim heading must be")
	}
	_, err := parseText("## Claim forms, in general\n" + validClaim + strings.Replace(validClaim, "Claim: c", "主張の背景", 1))
	assert.NoError(t, err)
}

func TestFormattedResultParsesAndMatchesOnlyThatResult(t *testing.T) {
	specialTexts := rapid.SampledFrom([]string{
		"", " ", "|", "｜", `\`, `"`, "\n", "\t", "　", "ok", "error 1", "error", "blocks", "?", "NULL", "```", "~~~", "${x}",
		"+--+", "---", "Empty set", "OK, 1 row affected", "mysql> ", "1", "２", "寿司", "warning 1: ", "> ", "- ",
	})
	cells := rapid.Custom(func(t *rapid.T) dbresult.Cell {
		if rapid.IntRange(0, 9).Draw(t, "null") == 0 {
			return dbresult.Cell{IsNull: true}
		}
		return dbresult.Cell{Text: strings.Join(rapid.SliceOfN(specialTexts, 1, 2).Draw(t, "text"), "")}
	})
	assert.CheckProperty(t, func(t *rapid.T) {
		columnCount := rapid.IntRange(1, 3).Draw(t, "columnCount")
		rows := rapid.SliceOfN(rapid.SliceOfN(cells, columnCount, columnCount), 1, 3).Draw(t, "rows")
		result := dbresult.Result{Columns: make([]string, columnCount), Rows: rows, RowCount: len(rows)}
		formatted := strings.Join(expectation.FormatResult(result, false, 0), "\n")
		plan, err := parseContent("---\nparams: {x: 1}\n---\n```sql\nDO 1\n```\n```expect\n" + formatted + "\n```\n")
		if err != nil || len(plan.Steps) != 2 {
			t.Fatalf("expected %q to parse as one block, got error %v", formatted, err)
		}
		parsed := plan.Steps[1].Check.Variants[0].Expectation
		if !parsed.Matches(result) {
			t.Fatalf("expected %q to match %v", formatted, rows)
		}
		rows[len(rows)-1][0] = dbresult.Cell{Text: "another"}
		if parsed.Matches(result) {
			t.Fatalf("expected %q not to match %v", formatted, rows)
		}
	})
}
