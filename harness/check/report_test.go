package check

import (
	"encoding/json/v2"
	"encoding/xml"
	"errors"
	"strings"
	"testing"
	"unicode"

	"idlab/harness/labtest/assert"
	"idlab/harness/record"
)

func newTestRun(server string, verdicts ...record.Verdict) Run {
	run := Run{Server: server}
	for _, verdict := range verdicts {
		run.Claims = append(run.Claims, Claim{ID: "1", Text: "連番", Verdict: verdict, Reason: "reason"})
	}
	return run
}

func TestStatus(t *testing.T) {
	confirmed, aborted, lossy := newTestRun("a", record.Confirmed), Run{Error: "aborted"}, newTestRun("a", record.Confirmed)
	lossy.UnexpectedLosses = []string{"a.md:1: lost 1 row"}
	for _, test := range []struct {
		name           string
		runs           []Run
		err            error
		expectedStatus Status
		expectedExit   int
	}{
		{"confirmed", []Run{confirmed, confirmed}, nil, StatusPassed, 0},
		{"refuted on one server", []Run{confirmed, newTestRun("b", record.Refuted)}, nil, StatusFailed, 1},
		{"refuted, inconclusive and aborted", []Run{aborted, newTestRun("b", record.Inconclusive, record.Refuted)}, nil, StatusFailed, 1},
		{"loss", []Run{lossy}, nil, StatusFailed, 1},
		{"loss without a claim", []Run{{UnexpectedLosses: lossy.UnexpectedLosses}}, nil, StatusFailed, 1},
		{"inconclusive", []Run{newTestRun("a", record.Confirmed, record.Inconclusive)}, nil, StatusInconclusive, 2},
		{"no claim", []Run{newTestRun("a")}, nil, StatusInconclusive, 2},
		{"aborted on one server", []Run{confirmed, aborted}, nil, StatusError, 2},
		{"not parsed", nil, errors.New("syntax"), StatusError, 2},
		{"template mismatch", nil, mismatchError{errors.New("changed")}, StatusRejected, 2},
	} {
		t.Run(test.name, func(t *testing.T) {
			file := newFile("a.md", test.runs, test.err)
			report := newReport([]File{{Status: StatusPassed}, file})
			if file.Status != test.expectedStatus || report.ExitStatus != test.expectedExit {
				t.Errorf("expected %s and exit status %d, got %s and %d", test.expectedStatus, test.expectedExit, file.Status, report.ExitStatus)
			}
			if actual := newReport([]File{file, {Status: StatusFailed}}).ExitStatus; actual != ExitFailed {
				t.Errorf("with a failed file, expected exit status 1, got %d", actual)
			}
			content, err := report.EncodeJUnit()
			assert.NoError(t, err)
			var junit junitReport
			assert.NoError(t, xml.Unmarshal(content, &junit))
			if (junit.Failures > 0) != (test.expectedExit == 1) || (junit.Failures+junit.Errors > 0) != (test.expectedExit > 0) {
				t.Errorf("expected counts for exit status %d, got %+v", test.expectedExit, junit.junitCounts)
			}
		})
	}
}

func TestText(t *testing.T) {
	aborted := Run{Server: "c", Error: "not installed"}
	actual := newReport([]File{
		newFile("a.md", []Run{newTestRun("a", record.Refuted), newTestRun("b", record.Refuted), aborted}, nil),
		newFile("b.md", []Run{aborted}, nil),
		newFile("c.md", nil, errors.New("c.md:1: first\nc.md:2: second")),
		newFile("d.md", []Run{newTestRun("a", record.Confirmed)}, nil),
	}).String()
	const expected = `failed        a.md (2 refuted, on 3 servers)
error         b.md
error         c.md
passed        d.md (1 confirmed)

a.md
  Claim    a        b        c
  1: 連番  refuted  refuted  error
  claim 1: 連番 — refuted on a and b:
    reason
  could not run on c:
    not installed

b.md
  could not run on c:
    the same error as for a.md

c.md
  c.md:1: first
  c.md:2: second

Checked 4 files: 1 passed, 1 failed, 2 could not run.
`
	if actual != expected {
		t.Errorf("expected\n%s\ngot\n%s", expected, actual)
	}
}

func TestLocationsIncludeTheDirectory(t *testing.T) {
	reason := "h+w.md:3: expected “h+w.md:1: ”, got “2”. h+w.md:9: expected “1”, got “2”."
	run := newRun("$1/h+w.md", &record.Record{
		Claims: []record.Claim{{Verdict: record.Refuted, Reason: reason}}, UnexpectedLosses: []string{"h+w.md:5: lost"},
	})
	assert.Contains(t, run.Claims[0].Reason, "$1/h+w.md:3: expected “h+w.md:1: ”, got “2”. $1/h+w.md:9: ")
	assert.Contains(t, run.UnexpectedLosses[0], "$1/h+w.md:5: lost")
}

func TestUserTextIsEscapedInEveryFormat(t *testing.T) {
	const text = "<a b=\"c\">&]]>\x00\x1b[2J\u009b\r\t\xff\uFFFE"
	run := Run{Server: "a", Claims: []Claim{{ID: text, Text: text, Verdict: record.Refuted, Reason: text}}, UnexpectedLosses: []string{text}}
	report := newReport([]File{newFile(text, []Run{run, {Server: "b", Error: text}}, nil), newFile(text, nil, errors.New(text))})

	jsonContent, err := report.EncodeJSON()
	assert.NoError(t, err)
	for _, output := range []string{report.String(), string(jsonContent)} {
		if strings.ContainsFunc(output, func(r rune) bool { return r != '\n' && unicode.IsControl(r) }) {
			t.Errorf("expected no control character, got %q", output)
		}
	}
	var decoded Report
	assert.NoError(t, json.Unmarshal(jsonContent, &decoded))
	assert.Contains(t, decoded.Files[0].Runs[0].Claims[0].Reason, strings.ToValidUTF8(text, "\uFFFD"))
	assert.Contains(t, string(jsonContent), `"runs": []`, `"claims": []`)

	xmlContent, err := report.EncodeJUnit()
	assert.NoError(t, err)
	var junit junitReport
	assert.NoError(t, xml.Unmarshal(xmlContent, &junit))
	assert.Contains(t, junit.Suites[0].Cases[0].Failure.Text, `<a b="c">&]]>`)
}
