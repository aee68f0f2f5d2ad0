package blocks_test

import (
	"fmt"
	"strings"
	"testing"

	"idlab/harness/labtest"
	"idlab/harness/labtest/assert"
)

func TestFailedRoundsMustBeExpected(t *testing.T) {
	// Rounds 1 to 3 fail with a duplicate key.
	const steps = "~~~sql\nCREATE TABLE t (id INT PRIMARY KEY); INSERT INTO t VALUES (1), (2), (3)\n~~~\n" +
		"## Claim c: c\n~~~sql repeat=%d\nINSERT INTO t VALUES (${i})\n~~~\n~~~expect\n%s\n~~~\n"
	labtest.RequireServers(t, labtest.DefaultServer)
	for _, testCase := range []struct {
		roundCount            int
		expectation, expected string
	}{
		{4, "ok", "refuted"}, {4, "affected 1", "refuted"}, {4, "Query OK, 1 row affected", "refuted"},
		{4, "ok\nfailed 3", "confirmed"}, {4, "Failed ３", "confirmed"}, {4, "affected 1\nfailed 2", "refuted"},
		{4, "failed 0", "refuted"}, {4, "error 1062", "refuted"}, {4, "?", "inconclusive"},
		{3, "error 1062", "confirmed"}, {3, "error 1062\nfailed 2", "confirmed"}, {3, "error 1062\nfailed 0", "refuted"}, {3, "failed 2", "refuted"},
	} {
		t.Run(fmt.Sprint(testCase.roundCount, testCase.expectation), func(t *testing.T) {
			r := runScenario(t, writeScenario(t, fmt.Sprintf(steps, testCase.roundCount, testCase.expectation)), labtest.DefaultServer)
			labtest.AssertRecord(t, r, labtest.Expected{"c": testCase.expected, "claim_c.1.failed_rounds": fmt.Sprint(testCase.roundCount - 1)})
			if placeholder := r.Results[0].Placeholder; testCase.expectation == "?" && strings.Join(placeholder.Lines, "; ") != "affected 1; failed 3" {
				t.Errorf(`expected the placeholder lines "affected 1; failed 3", got %q`, placeholder.Lines)
			}
		})
	}
	// No expect block is for this server, so nothing allows the failures.
	_, err := tryScenario(t, writeScenario(t, strings.Replace(fmt.Sprintf(steps, 4, "ok"), "~~~expect", "~~~expect server=mariadb", 1)), labtest.DefaultServer)
	assert.Contains(t, fmt.Sprint(err), "s.md:6:", "1062", "no expect block checks it")

	labtest.AssertRecord(t, runScenario(t, writeSingleClaim(t, "SELECT 'failed 3'", "failed 3"), labtest.DefaultServer), labtest.Expected{"1": "confirmed"})
}

func TestExpectBlockIgnoresResultBeforeSkippedBlock(t *testing.T) {
	const (
		applicable = "~~~sql server=mysql\nSELECT 1\n~~~\n"
		skipped    = "~~~sql server=mariadb\nSELECT 2\n~~~\n"
		heading    = "## Claim c: c\n"
	)
	for steps, expected := range map[string]string{
		heading + applicable + "On MariaDB:\n" + skipped:                                        "confirmed",
		applicable + heading + skipped:                                                          "inconclusive",
		heading + applicable + "### Next step\n" + skipped:                                      "inconclusive",
		heading + applicable + skipped + skipped:                                                "inconclusive",
		heading + applicable + strings.Replace(skipped, "mariadb", "mysql-5.7", 1):              "inconclusive",
		heading + strings.Replace(applicable, "server=mysql", "server=mysql hide", 1) + skipped: "inconclusive",
		heading + strings.Replace(applicable, " server=mysql", "", 1) + skipped:                 "inconclusive",
	} {
		labtest.AssertRecord(t, runScenario(t, writeScenario(t, steps+"~~~expect\n1\n~~~\n"), labtest.DefaultServer), labtest.Expected{"c": expected})
	}
}

func TestFailedControlMakesOtherClaimsInconclusive(t *testing.T) {
	for controlExpectation, expected := range map[string]labtest.Expected{
		"1": {"true": "confirmed", "false": "refuted", "Control-b": "confirmed"},
		"2": {"true": "inconclusive", "false": "inconclusive", "Control-b": "refuted", "control-a": "confirmed"},
	} {
		text := formatClaim("true", "SELECT 1", "1") + formatClaim("control-a", "SELECT 1", "1") +
			formatClaim("Control-b", "SELECT 1", controlExpectation) + formatClaim("false", "SELECT 1", "2")
		labtest.AssertRecord(t, runScenario(t, writeScenario(t, text), labtest.DefaultServer), expected)
	}
}

func TestResultsCannotExhaustMemory(t *testing.T) {
	const largeQuery = "WITH RECURSIVE s(n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM s WHERE n < 130) SELECT REPEAT('x', 60000) FROM s;\n"
	_, err := tryScenario(t, writeScenario(t, "~~~sql\n"+strings.Repeat(largeQuery, 12)+"~~~\n"), labtest.DefaultServer)
	assert.Contains(t, fmt.Sprint(err), "s.md:10:", "at most 64 MiB")
	_, err = tryScenario(t, writeScenario(t, "~~~sql\n"+largeQuery+"~~~\n"+strings.Repeat("## Claim: c\n~~~expect\nok\n~~~\n", 12)), labtest.DefaultServer)
	assert.Contains(t, fmt.Sprint(err), "at most 64 MiB")
	// Only the last round of a repeated block is kept.
	runScenario(t, writeScenario(t, "~~~sql repeat=12\n"+largeQuery+"~~~\n"), labtest.DefaultServer)
}
