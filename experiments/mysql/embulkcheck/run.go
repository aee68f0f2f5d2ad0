// Package embulkcheck runs the same jobs with real Embulk and with idlab's loader, and records Embulk's results.
package embulkcheck

import (
	"embed"
	"errors"
	"strings"

	"idlab/harness/embulk"
	"idlab/harness/embulk/conformance"
	"idlab/harness/embulk/embulkcli"
	engine "idlab/harness/engine/mysql"
	"idlab/harness/lab"
	"idlab/harness/record"
	"idlab/harness/sqlclient/mysql/query"
)

//go:embed page.*.md
var pages embed.FS

// Experiment is embulk-check.
var Experiment = lab.NewTypedExperiment(run, pages, lab.Experiment{
	Name:  "embulk-check",
	Title: "idlab's loader against real Embulk (needs `embulk` on PATH)",
	Claims: []lab.Claim{
		{ID: "same", Text: "In every mode, idlab and real Embulk send the target table the same statements, " +
			"and leave the same rows and counter."},
		{ID: "values", Text: "For every input type, column type and option tried, " +
			"idlab stores what real Embulk stores, and fails where it fails."},
	},
	Requirements: lab.Requirements{Restart: true},
	IsOptIn:      true,
})

func run(t *lab.T, observation *Observation) {
	installation, err := embulkcli.FindInstallation(t.Context())
	t.RequireServer(err)
	observation.EmbulkVersion = installation.Version

	compareModes(t, installation, observation)
	t.RunOptionalStep(func() { observation.Conformance = compareConformanceCases(t, installation) })
}

func compareModes(t *lab.T, installation embulkcli.Installation, observation *Observation) {
	logTracer := startTracer(t)
	observation.TraceMatches, observation.Traces = map[string]bool{}, map[string]string{}
	for _, job := range listModeJobs() {
		t.Section("`%s`, with %s", job.mode, job.label)
		t.ReportProgress("%s", job.getKey())
		embulkTrace := logTracer.traceLoad(job, func() bool {
			succeeded, err := installation.RunJob(t.Context(), engine.GetLease(t).Schema.Config, job.formatConfig(), inputFileName, inputRows)
			t.Must(err)
			return succeeded
		})
		t.RecordStep(record.Step{Note: "real Embulk:", ResultLines: strings.Split(embulkTrace, traceSeparator)})
		builtinTrace := logTracer.traceBuiltinLoader(job, embulkTrace)
		if builtinTrace != embulkTrace {
			t.RecordStep(record.Step{Note: "idlab differs:", ResultLines: strings.Split(builtinTrace, traceSeparator)})
		}
		observation.TraceMatches[job.getKey()], observation.Traces[job.getKey()] = builtinTrace == embulkTrace, embulkTrace

		if job.getKey() == "truncate_insert.after_load" {
			job.mode = embulk.Insert
			observation.OtherModeDiffers = new(logTracer.traceBuiltinLoader(job, embulkTrace) != embulkTrace)
		}
	}
	logTracer.stopLogging()
}

func compareConformanceCases(t *lab.T, installation embulkcli.Installation) *ConformanceResults {
	t.Section("The trials")
	ctx, conn := engine.Connect(t, "a").GetRawConn()
	session := query.ConnSender{Conn: conn}
	builtinLoader := conformance.NewBuiltinLoader(ctx, session)
	passThroughLoader := func(config, content string) (conformance.JobStatus, error) {
		return builtinLoader(config+"  column_options: {v: {value_type: pass}}\n", content)
	}
	runCase := func(testCase conformance.Case, loader conformance.Loader) string {
		result, err := testCase.RunWithLoader(ctx, session, loader)
		t.Must(err)
		return result
	}

	allCases := conformance.ListCases()
	results := &ConformanceResults{CaseCount: len(allCases), EmbulkResults: map[string]string{}}
	err := installation.RunBatch(ctx, engine.GetLease(t).Schema.Config, func(batch *embulkcli.Batch) error {
		for i, testCase := range allCases {
			t.ReportProgress("trial %d of %d", i+1, len(allCases))
			embulkResult := runCase(testCase, batch.RunJob)
			results.EmbulkResults[testCase.Name] = embulkResult
			if result := runCase(testCase, builtinLoader); result != embulkResult {
				results.MismatchedCases = append(results.MismatchedCases, testCase.Name)
				lines := []string{"Embulk: " + embulkResult, "idlab: " + result}
				t.RecordStep(record.Step{Note: testCase.Name + " differs:", ResultLines: lines})
			}
			if testCase.Name == "direct.long.int_unsigned" {
				results.PassThroughDiffers = runCase(testCase, passThroughLoader) != embulkResult
			}
		}
		return nil
	})
	if errors.Is(err, embulkcli.ErrBatchUnsupported) {
		t.Skip(err.Error())
	}
	t.Must(err)
	t.RecordNote("%d trials; Embulk's answer to each is among the facts", len(allCases))
	return results
}
