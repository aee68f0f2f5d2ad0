package parser_test

import (
	"fmt"
	"strings"
	"testing"

	"idlab/harness/labtest/assert"
)

func TestParseReportsExceededLimitWithLineNumber(t *testing.T) {
	for expected, text := range map[string]string{
		"s.md:3: block quotes and lists may be nested at most 32 deep":  "# T\n\n" + strings.Repeat(">", 200_000) + " x\n\n",
		"s.md:1: block quotes and lists may be nested":                  strings.Repeat("- > ", 100_000) + "x\n\n",
		"s.md:1: a paragraph or table may be at most 65,536 bytes":      strings.Repeat("[a](", 100_000) + "\n\n",
		"s.md:1: a paragraph or table may have at most 4,000 backticks": strings.Repeat("\\``", 3000) + "\n\n",
		"s.md:1: the tables of a scenario may have at most 200,000":     strings.Repeat("a|", 1000) + "\n" + strings.Repeat("-|", 1000) + strings.Repeat("\nx", 1000) + "\n\n",
		"s.md:1: the front matter may be at most 64 KiB":                "---\ntitle: " + strings.Repeat("x", 70_000) + "\n---\n",
		"s.md:5: with its parameters substituted":                       "---\nparams:\n  p: " + strings.Repeat("x", 50_000) + "\n---\n" + strings.Repeat("${p}", 20_000) + "\n",
		"s.md:3: the value of setting sql_mode may be at most":          "---\nparams: {p: " + strings.Repeat("x", 30_000) + "}\nsettings: {sql_mode: '" + strings.Repeat("${p}", 7000) + "'}\n---\n",
		"s.md:1: a block's language and options may be at most":         "~~~sql " + strings.Repeat("{a ", 100_000) + "\nDO 1\n~~~\n",
		"s.md: 900 more errors are not shown":                           strings.Repeat("~~~sql repeat=0\nDO 1\n~~~\n", 1000),
	} {
		_, err := parseText(text + validClaim)
		assert.Contains(t, fmt.Sprint(err), expected)
	}
}

func TestParseAcceptsInputWithinLimits(t *testing.T) {
	_, err := parseText(strings.Repeat("> ", 32) + "x\n\n~~~text\n" + strings.Repeat(">`", 100_000) + "\n~~~\n" + validClaim)
	assert.NoError(t, err)
}

func TestShellBlockInClaimRequiresSkip(t *testing.T) {
	const steps = "## Claim dump: c\n~~~sql\nDO 1\n~~~\n~~~%s\nmysqldump app\n~~~\n%s~~~expect\nok\n~~~\n"
	for _, infoString := range []string{"sh", "Bash", "console", "shell-session", "sh:dump.sh", "bash {linenos=true}", "powershell", "sh hide"} {
		_, err := parseText(fmt.Sprintf(steps, infoString, "~~~sql\nDO 2\n~~~\n"))
		assert.Contains(t, fmt.Sprint(err), "s.md:5: idlab does not run this", "claim dump")
	}
	_, err := parseText(fmt.Sprintf(steps, "sh skip", ""))
	assert.Contains(t, fmt.Sprint(err), "the block at line 5 is skipped")
	_, err = parseText("~~~sh\nls\n~~~\n" + fmt.Sprintf(steps, "sh skip", "~~~sql\nDO 2\n~~~\n"))
	assert.NoError(t, err)
}

func TestParseEnforcesCountLimits(t *testing.T) {
	var connections strings.Builder
	for i := range 17 {
		fmt.Fprintf(&connections, "~~~sql conn=c%d\nDO 1\n~~~\n", i)
	}
	for expected, text := range map[string]string{
		"there is nothing to run":      "",
		"at most 1 MiB":                strings.Repeat("x", 1<<20+1),
		"s.md:8: invalid UTF-8":        validClaim + "\x93\xfa",
		"from 1 to 100,000":            "~~~sql repeat=100001\nDO 1\n~~~\n",
		"at most 1,000,000 statements": strings.Repeat("~~~sql repeat=100,000\nDO 1\n~~~\n", 11),
		"at most 20 restarts":          validClaim + strings.Repeat("~~~restart\n~~~\n", 21),
		"at most 20 charts":            validClaim + strings.Repeat("~~~chart\n~~~\n", 21),
		"at most 16 connections":       connections.String(),
		"at most 1,000 rows":           strings.Replace(validClaim, "ok\n", strings.Repeat("1\n", 1001), 1),
	} {
		_, err := parseText(text)
		assert.Contains(t, fmt.Sprint(err), expected)
	}
}
