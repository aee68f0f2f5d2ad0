package cli

import (
	"fmt"
	"strings"
	"testing"

	"github.com/charmbracelet/x/ansi"

	"idlab/harness/labtest/assert"
	"idlab/harness/record"
	"idlab/harness/report"
)

func captureResults(t *testing.T, width int, isStyled bool, experimentCount int) string {
	var records record.Set
	for i := range experimentCount {
		records = append(records, &record.Record{
			Format: record.Format, Experiment: fmt.Sprint("e", i), Label: "db", Server: record.Server{Name: "db"},
			Title:  strings.Repeat("a long title, 長い題、", 8),
			Claims: []record.Claim{{ID: "c", Text: "It *holds*\x1b[2J.", Verdict: record.Refuted, Reason: strings.Repeat("It did not. ", 20)}},
		})
	}
	rendered, err := report.Render(records, report.Options{})
	assert.NoError(t, err)
	var out strings.Builder
	terminal{out: &out, width: width, isStyled: isStyled}.printResults(rendered.Pages, "out")
	return out.String()
}

func TestPipeOutputHasOnePlainLinePerClaim(t *testing.T) {
	output := captureResults(t, 0, false, 1)
	assert.Contains(t, output, "\n  c: It *holds* [2J. — refuted on db. It did not.", "not\n  Report: out/e0/README.md")
	assert.NotContains(t, output, "\x1b", verdictIcons[record.Refuted])
}

func TestTerminalOutputFitsOneScreen(t *testing.T) {
	const width, height = 60, 24
	for _, experimentCount := range []int{1, 20} {
		output := captureResults(t, width, true, experimentCount)
		for line := range strings.Lines(output) {
			if ansi.StringWidth(line) > width {
				t.Errorf("line is wider than %d columns: %q", width, line)
			}
		}
		assert.Contains(t, output, "\x1b[1m")
		if lineCount := strings.Count(output, "\n"); lineCount > height {
			t.Errorf("%d experiments: expected at most %d lines, got %d:\n%s", experimentCount, height, lineCount, output)
		}
	}
}

func TestTranscriptHasVerdictIconsOnlyIfStyled(t *testing.T) {
	steps := []record.Step{{Note: "as expected", Verdict: record.Confirmed}, {Note: "✗ is the author's text"}}
	records := record.Set{{Transcript: []record.TranscriptSection{{Language: "sql", Steps: steps}}}}
	for isStyled, expected := range map[bool]string{true: "-- ✓ as expected", false: "-- as expected"} {
		var out strings.Builder
		terminal{out: &out, isStyled: isStyled}.printTranscript(records)
		assert.Contains(t, out.String(), expected, "-- ✗ is the author's text")
	}
}
