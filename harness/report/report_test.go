package report_test

import (
	"errors"
	"fmt"
	"strings"
	"testing"
	"testing/fstest"

	"idlab/harness/i18n"
	"idlab/harness/lab"
	"idlab/harness/labtest/assert"
	"idlab/harness/record"
	"idlab/harness/report"
	"idlab/harness/report/chart"
)

// testObservation belongs to a fictitious experiment. Its Validate method is deliberately incomplete.
type testObservation struct {
	RowCount  int `param:"rows"`
	LoadCount int `fact:"loads"`
	ErrorCode int `fact:"code"`
}

// panickingErrorCode makes EvaluateClaims panic.
const panickingErrorCode = 999

func (o testObservation) Validate() error {
	if o.LoadCount > 100 {
		return errors.New("loads exceeds 100")
	}
	return nil
}

func (o testObservation) EvaluateClaims() lab.ClaimResults {
	if o.ErrorCode == panickingErrorCode {
		panic("unhandled code")
	}
	return lab.ClaimResults{"M1": lab.Holds(o.ErrorCode != 0, "")}
}

func (o testObservation) GetOutcome() lab.Outcome {
	if o.ErrorCode == 0 {
		return "survived"
	}
	return "refused"
}

// BuildChart panics if LoadCount is 0.
func (o testObservation) BuildChart(language i18n.Language) chart.BarChart {
	return chart.BarChart{Title: language.Translate("Loads", "ロード"), Bars: []chart.Bar{{Value: float64(o.RowCount / o.LoadCount)}}}
}

const pageTemplate = `=== written for
refused
=== topic
Reloads
=== title
The key runs out
=== lead
On {{.FormatNames}} it lasted
{{quantity .GetObservation.LoadCount "load"}}.
{{range .GroupByFields "ErrorCode"}}
Error {{.GetObservation.ErrorCode}} on {{.FormatNames}}.
{{end}}
=== body
{{chart "loads" (.SelectDefaultServer.GetObservation.BuildChart lang)}}
=== claim M1
It runs out.
=== cell M1
error {{.ErrorCode}}
=== conclusion M1
True.
=== limits
- Real days.
`

func newTypedExperiment(name, template string) *lab.Experiment {
	return lab.NewTypedExperiment(func(*lab.T, *testObservation) {},
		fstest.MapFS{"page.en.md": {Data: []byte(template)}, "page.ja.md": {Data: []byte(template)}},
		lab.Experiment{Name: name, Claims: []lab.Claim{{ID: "M1", Source: "a blog"}}, Params: []lab.Param{lab.Count("rows", 10, 1, 99, "")}})
}

var testOptions = report.Options{
	Experiments: []*lab.Experiment{newTypedExperiment("e", pageTemplate), newTypedExperiment("broken", "=== title\n{{if}}\n")},
	Servers: []lab.Server{
		{Name: "db-1", Title: i18n.Message{English: "DB 1", Japanese: "DB 1"}},
		{Name: "db-2", Title: i18n.Message{English: "DB 2", Japanese: "DB 2"}, IsDefault: true},
		{Name: "db-3", Title: i18n.Message{English: "DB 3", Japanese: "DB 3"}},
	},
}

func newRecord(server string, loadCount, errorCode int) *record.Record {
	return &record.Record{
		Format: record.Format, Experiment: "e", Label: server, Server: record.Server{Name: server},
		Params: map[string]string{"rows": "10"}, Facts: map[string]string{"loads": fmt.Sprint(loadCount), "code": fmt.Sprint(errorCode)},
		Claims: []record.Claim{{ID: "M1", Verdict: record.NewVerdict(errorCode != 0), Basis: record.BasisFact}},
	}
}

// renderPage returns the English page of experiment "e", and the errors as one string.
func renderPage(t *testing.T, options report.Options, records ...*record.Record) (page, errorText string) {
	t.Helper()
	result, err := report.Render(records, options)
	assert.NoError(t, err)
	return string(result.Files["e/README.md"]), strings.Join(result.Errors, "\n")
}

func TestProseCoversServersWithEqualValues(t *testing.T) {
	page, _ := renderPage(t, testOptions, newRecord("db-1", 5, 1467), newRecord("db-2", 5, 1467), newRecord("db-3", 5, 167))
	assert.Contains(t, page, "# The key runs out\n\nOn DB 1, 2 and 3 it lasted 5 loads. Error 1467 on DB 1 and 2. Error 167 on DB 3.\n",
		"![Loads](loads.svg)", "### M1", "- DB 3: error 167 (confirmed)", "- Real days.")
}

func TestServersAreInRegistryOrderWithUnknownOnesLast(t *testing.T) {
	page, _ := renderPage(t, testOptions, newRecord("other", 5, 1467), newRecord("db-3", 5, 1467), newRecord("db-1", 5, 1467))
	assert.Contains(t, page, "On DB 1 and 3, and other it lasted", "--server db-1,db-3,other")
}

func TestDifferingServerIsExcludedFromProse(t *testing.T) {
	for name, differingRecord := range map[string]*record.Record{"outcome": newRecord("db-3", 5, 0), "stated value": newRecord("db-3", 6, 1467)} {
		t.Run(name, func(t *testing.T) {
			page, errorText := renderPage(t, testOptions, newRecord("db-1", 5, 1467), newRecord("db-2", 5, 1467), differingRecord)
			assert.Contains(t, page, "# Reloads\n\n> **DB 3** did not do", "On DB 1 and 2 it lasted 5 loads.", "## What was recorded on DB 3")
			if errorText != "" {
				t.Errorf("expected no errors, got %q", errorText)
			}
		})
	}
}

func TestPageWithNoCoveredRecordHasOnlyStaticParts(t *testing.T) {
	prose := []string{"The key runs out", "lasted", "True.", ".svg"}
	page, _ := renderPage(t, testOptions, newRecord("db-1", 5, 1467))
	assert.Contains(t, page, prose...)
	page, _ = renderPage(t, testOptions, newRecord("db-1", 5, 0))
	assert.NotContains(t, page, prose...)
	assert.Contains(t, page, "# Reloads", "- Real days.", "DB 1: refuted")
}

func TestInvalidRecordAndInternalErrorAreReportedSeparately(t *testing.T) {
	const invalid, internal = "is incomplete or damaged", "cannot be rendered because of a bug in idlab"
	const verdictsOfBoth = "DB 1 and 2: confirmed"
	page, _ := renderPage(t, testOptions, newRecord("db-1", 5, 1467), newRecord("db-2", 5, 1467))
	assert.Contains(t, page, verdictsOfBoth)
	for name, testCase := range map[string]struct {
		modify                      func(*record.Record)
		expectedKind, expectedCause string
	}{
		"missing fact":      {func(r *record.Record) { delete(r.Facts, "loads") }, invalid, "loads"},
		"invalid parameter": {func(r *record.Record) { r.Params["rows"] = "0" }, invalid, `parameter "rows"`},
		"failed validation": {func(r *record.Record) { r.Facts["loads"] = "101" }, invalid, "loads exceeds 100"},
		"edited verdict":    {func(r *record.Record) { r.Claims[0].Verdict = record.Refuted }, invalid, `claim M1 has verdict "refuted"`},
		"panic in a chart":  {func(r *record.Record) { r.Facts["loads"] = "0" }, internal, "integer divide by zero"},
		"panic in a claim": {
			func(r *record.Record) { r.Facts["code"] = fmt.Sprint(panickingErrorCode) },
			internal, "evaluating claims of record e/db-2.json panicked: unhandled code",
		},
	} {
		t.Run(name, func(t *testing.T) {
			modified := newRecord("db-2", 5, 1467)
			testCase.modify(modified)
			page, errorText := renderPage(t, testOptions, newRecord("db-1", 5, 1467), modified)
			assert.Contains(t, page, "On DB 1 it lasted", "`db-2.json` "+testCase.expectedKind)
			assert.Contains(t, errorText, "e/db-2.json "+testCase.expectedKind, testCase.expectedCause)
			assert.NotContains(t, page, verdictsOfBoth, "DB 2: confirmed", "DB 2: refuted")
			assert.NotContains(t, page+errorText, map[string]string{invalid: internal, internal: invalid}[testCase.expectedKind])
		})
	}
}

func TestTemplateSyntaxErrorDoesNotAffectOtherPages(t *testing.T) {
	invalidRecord := newRecord("db-1", 5, 1467)
	invalidRecord.Experiment = "broken"
	result, err := report.Render(record.Set{invalidRecord, newRecord("db-1", 5, 1467)}, testOptions)
	assert.NoError(t, err)
	assert.Contains(t, string(result.Files["e/README.md"]), "On DB 1 it lasted 5 loads")
	assert.Contains(t, string(result.Files["broken/README.md"]), "because of a bug in idlab", "page.en.md:2")
	assert.Contains(t, fmt.Sprint(result.Errors), "broken/README.md cannot be rendered because of a bug in idlab", "page.en.md:2")
}

func TestRecordsWithDifferentParametersGetSeparateSections(t *testing.T) {
	other := newRecord("db-1", 2, 1467)
	other.Params["rows"] = "20"
	page, _ := renderPage(t, testOptions, other, newRecord("db-2", 5, 1467))
	assert.Contains(t, page, "(rows=10)\n\nOn DB 2 it lasted 5", "(rows=20)\n\nOn DB 1 it lasted 2", "(loads.svg)", "(loads-2.svg)")
}

func TestBuiltinScenarioExecutesActionsOnlyInProse(t *testing.T) {
	document := &record.Document{Title: "Topic", Segments: []record.Segment{
		{Text: "# Finding\n\n{{if .FilterByServer \"db-1\"}}\nOn the first.\n{{else}}\nOn another.\n{{end}}\n\n"},
		{Text: "```sql\nSELECT '{{code}}'\n```\n", IsCode: true, Slot: 1},
		{Text: "\n## Limits\n"},
	}}
	options := testOptions
	options.Experiments = []*lab.Experiment{{Name: "e", Definition: &lab.Scenario{
		Document: document, Fingerprint: "f", LoadTranslation: func() (*record.Document, error) { return document, nil },
	}}}
	for server, expectedLead := range map[string]string{"db-1": "On the first.", "db-2": "On another."} {
		page, errorText := renderPage(t, options, &record.Record{
			Format: record.Format, Experiment: "e", Scenario: "e.md", Fingerprint: "f", Label: server, Server: record.Server{Name: server},
			Document: document, Results: []record.SlotResult{{Slot: 1, Replies: []record.Reply{{Note: "{{result}}"}}}},
		})
		assert.Contains(t, page+errorText, "# Finding\n\n"+expectedLead+"\n\n", "SELECT '{{code}}'", "```text\n{{result}}\n```")
	}
}
