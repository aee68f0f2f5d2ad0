package embulkcheck

import (
	"testing"

	"idlab/harness/embulk/conformance"
	"idlab/harness/lab"
	"idlab/harness/labtest"
	"idlab/harness/labtest/assert"
	"idlab/harness/labtest/verdicttest"
	"idlab/harness/record"
	"idlab/harness/sqlclient/mysql/query"
)

// runOnEachRecord runs a subtest for each committed record of real Embulk, with the name of the record's server.
func runOnEachRecord(t *testing.T, test func(t *testing.T, server string, recorded Observation)) {
	committed := labtest.ReadRecords(t, "../../../results")
	records := committed.Filter(func(r *record.Record) bool { return r.Experiment == Experiment.Name })
	if len(records) == 0 {
		t.Fatal("results has no record of embulk-check")
	}
	for _, r := range records {
		t.Run(r.Label, func(t *testing.T) {
			t.Parallel()
			definition, _ := Experiment.AsTyped()
			observation, err := definition.LoadObservation(r)
			assert.NoError(t, err)
			test(t, r.Server.Name, observation.(Observation))
		})
	}
}

func TestBuiltinLoaderMatchesRecordedEmbulkResults(t *testing.T) {
	runOnEachRecord(t, func(t *testing.T, server string, recorded Observation) {
		if recorded.Conformance == nil || recorded.Conformance.CaseCount != len(conformance.ListCases()) {
			t.Fatal("the record does not cover the current conformance cases: run `make embulk-check`")
		}
		session := query.ConnSender{Conn: labtest.OpenDB(t, labtest.GetSharedMySQL(t, server)).Conn}
		for _, testCase := range conformance.ListCases() {
			actual, err := testCase.RunWithLoader(t.Context(), session, conformance.NewBuiltinLoader(t.Context(), session))
			assert.NoError(t, err)
			if expected := recorded.Conformance.EmbulkResults[testCase.Name]; actual != expected {
				t.Errorf("%s\nEmbulk: %s\nidlab:  %s", testCase.Name, expected, actual)
			}
		}
	})
}

func TestBuiltinLoaderMatchesRecordedEmbulkTraces(t *testing.T) {
	runOnEachRecord(t, func(t *testing.T, server string, recorded Observation) {
		actual := map[string]string{}
		labtest.RunExperiment(t, &lab.Experiment{Name: "traces", Requirements: Experiment.Requirements, Run: func(t *lab.T) {
			logTracer := startTracer(t)
			for _, job := range listModeJobs() {
				actual[job.getKey()] = logTracer.traceBuiltinLoader(job, recorded.Traces[job.getKey()])
			}
		}}, server)
		for _, job := range listModeJobs() {
			if expected := recorded.Traces[job.getKey()]; actual[job.getKey()] != expected {
				t.Errorf("%s\nEmbulk: %s\nidlab:  %s", job.getKey(), expected, actual[job.getKey()])
			}
		}
	})
}

func TestEvaluateClaimsReturnsEachVerdict(t *testing.T) {
	newMatchingObservation := func() Observation {
		return Observation{
			TraceMatches:     map[string]bool{"merge.new_table": true},
			OtherModeDiffers: new(true),
			Conformance:      &ConformanceResults{CaseCount: 1, PassThroughDiffers: true},
		}
	}
	verdicttest.AssertVerdict(t, newMatchingObservation(), "same", record.Confirmed)
	verdicttest.AssertVerdict(t, newMatchingObservation(), "values", record.Confirmed)

	mismatched := newMatchingObservation()
	mismatched.TraceMatches["merge.new_table"] = false
	mismatched.Conformance.MismatchedCases = []string{"csv.quotes"}
	verdicttest.AssertVerdict(t, mismatched, "same", record.Refuted)
	verdicttest.AssertVerdict(t, mismatched, "values", record.Refuted)

	failedControl := newMatchingObservation()
	failedControl.OtherModeDiffers, failedControl.Conformance.PassThroughDiffers = new(false), false
	verdicttest.AssertVerdict(t, failedControl, "same", record.Inconclusive)
	verdicttest.AssertVerdict(t, failedControl, "values", record.Inconclusive)
}
