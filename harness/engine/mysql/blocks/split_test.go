package blocks

import (
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"pgregory.net/rapid"

	"idlab/harness/labtest/assert"
)

func TestSplitStatementsHandlesQuotesCommentsAndDelimiters(t *testing.T) {
	expressions := rapid.SampledFrom([]string{
		"1", "';'", `'it''s;'`, `'\';'`, `"a;\"b"`, "`c;d`", "'--  #'", "'寿司🍣'", "'a\nb'",
		"5--3", "/*! 2; */", "1 /* ;' */ + 1", "1 -- ;'\n+ 1",
	})
	separators := rapid.SampledFrom([]string{";", ";\n", " ;; ", "; -- it's;\n", ";\n# \"\n", "; /* ` \n */ ", "\\G\n", ";\n\u3000"})
	assert.CheckProperty(t, func(t *rapid.T) {
		const firstLine = 10
		var expected []sqlStatement
		script := ""
		for i := range rapid.IntRange(1, 5).Draw(t, "statementCount") {
			if i > 0 {
				script += separators.Draw(t, "separator")
			}
			text := "SELECT " + strings.Join(rapid.SliceOfN(expressions, 1, 4).Draw(t, "expressions"), ",\n")
			expected, script = append(expected, sqlStatement{firstLine + strings.Count(script, "\n"), text, true}), script+text
		}
		terminator := rapid.OneOf(separators, rapid.Just("")).Draw(t, "terminator")
		script, expected[len(expected)-1].isTerminated = script+terminator, terminator != ""
		actual := splitStatements(script, firstLine, func(_ int, format string, args ...any) { t.Fatalf(format, args...) })
		if diff := cmp.Diff(expected, actual, cmp.AllowUnexported(sqlStatement{})); diff != "" {
			t.Fatalf("(-expected +got):\n%s", diff)
		}
	})
}
