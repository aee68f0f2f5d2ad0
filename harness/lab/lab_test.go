package lab_test

import (
	"context"
	"errors"
	"fmt"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"idlab/harness/lab"
	"idlab/harness/labtest/assert"
	"idlab/harness/record"
)

func newJob(t *testing.T, experiment *lab.Experiment) lab.Job {
	job, err := experiment.NewJob(lab.NoServer, nil)
	assert.NoError(t, err)
	return job
}

func newExperiment(name string, run func(*lab.T)) *lab.Experiment {
	return &lab.Experiment{Name: name, Claims: []lab.Claim{{ID: "c"}}, Params: []lab.Param{lab.Count("rows", 5, 1, 9, "")}, Run: run}
}

func confirmClaim(t *lab.T) { t.Claim("c").Holds(true, "") }

func TestBugInExperimentReturnsDescriptiveErrorAndRunsCleanup(t *testing.T) {
	for expected, run := range map[string]func(*lab.T){
		`no parameter "row"`:       func(t *lab.T) { t.Count("row") },
		`no claim "d"`:             func(t *lab.T) { t.Claim("d") },
		`no verdict for claim "c"`: func(*lab.T) {},
		"does not support SQL":     func(t *lab.T) { t.Connect("a") },
		"panic: runtime error":     func(t *lab.T) { t.Fact("f", "%d", []int{}[t.Count("rows")]) },
	} {
		t.Run(expected, func(t *testing.T) {
			t.Parallel()
			isCleanedUp := false
			experiment := newExperiment("e", func(t *lab.T) {
				t.Cleanup(func() error {
					isCleanedUp = true
					return nil
				})
				run(t)
			})
			result, err := newJob(t, experiment).Run(t.Context(), lab.NoPool, func(string) {})
			assert.Contains(t, fmt.Sprint(err), expected)
			if result != nil || !isCleanedUp {
				t.Errorf("the record is %v, and isCleanedUp is %t", result, isCleanedUp)
			}
		})
	}
}

func TestFailedControlMakesVerdictInconclusive(t *testing.T) {
	for holdsInControl, expected := range map[bool]string{false: "confirmed passed", true: "inconclusive failed"} {
		experiment := newExperiment("e", func(t *lab.T) { t.Claim("c").Holds(true, "").Control("no cause", holdsInControl) })
		result, err := newJob(t, experiment).Run(t.Context(), lab.NoPool, func(string) {})
		assert.NoError(t, err)
		if actual := fmt.Sprint(result.Claims[0].Verdict, " ", result.Claims[0].Control.Result); actual != expected {
			t.Errorf("expected %s, got %s", expected, actual)
		}
	}
}

type noopListener struct{}

func (noopListener) OnStart(lab.Job)            {}
func (noopListener) OnProgress(lab.Job, string) {}
func (noopListener) OnFinish(lab.Job, error)    {}

func TestFinishedRecordSurvivesLaterPanicAndInterrupt(t *testing.T) {
	ctx, interrupt := context.WithCancelCause(t.Context())
	var savedNames []string
	runner := lab.Runner{Pools: lab.Pools{lab.NoServer.Name: lab.NoPool}, Listener: noopListener{}, OnRecord: func(r *record.Record) error {
		savedNames = append(savedNames, r.Experiment)
		return nil
	}}
	// Timed jobs run last, in order.
	interrupted := newExperiment("interrupted", func(t *lab.T) {
		interrupt(errors.New("Ctrl-C"))
		t.Must(t.Context().Err())
	})
	unstarted := newExperiment("never", confirmClaim)
	interrupted.Requirements.Timed, unstarted.Requirements.Timed = true, true
	panicking := newExperiment("broken", func(*lab.T) { panic("a bug") })
	records, err := runner.Run(ctx, []lab.Job{newJob(t, interrupted), newJob(t, unstarted), newJob(t, newExperiment("fine", confirmClaim)), newJob(t, panicking)})
	assert.Contains(t, fmt.Sprint(err), "broken on no-server: panic: a bug", "Ctrl-C")
	if diff := cmp.Diff([]string{"fine"}, savedNames); diff != "" || len(records) != 1 {
		t.Errorf("got %d records, expected 1; saved names (-expected +actual):\n%s", len(records), diff)
	}
}

type testObservation struct {
	Rows        int           `param:"rows"`
	Every       time.Duration `param:"every"`
	CountedRows int           `fact:"counted"`
	Restart     *struct {
		IsCounterPreserved bool `fact:"kept"`
	} `fact:"restart"`
	Seconds *[]float64 `sample:"seconds"`
}

func (testObservation) GetOutcome() lab.Outcome { return "any" }

func (observation testObservation) EvaluateClaims() lab.ClaimResults {
	results := lab.ClaimResults{"all": lab.Holds(observation.CountedRows == observation.Rows, ""), "kept": lab.NotTested}
	if observation.Restart != nil {
		results["kept"] = lab.Holds(observation.Restart.IsCounterPreserved, "")
	}
	return results
}

func TestSkippedStepDoesNotAffectOtherVerdicts(t *testing.T) {
	experiment := lab.NewTypedExperiment(func(t *lab.T, observation *testObservation) {
		t.RunOptionalStep(func() { t.Skip("no restart here") })
		t.RunOptionalStep(func() { t.Skip("no privilege") })
		t.RunTimedStep(func() { observation.Seconds = &[]float64{observation.Every.Seconds()} })
		observation.CountedRows = observation.Rows
	}, nil, lab.Experiment{
		Claims: []lab.Claim{{ID: "all"}, {ID: "kept"}},
		Params: []lab.Param{lab.Count("rows", 5, 1, 9, ""), lab.NewIntervalParam("every", time.Minute, "")},
	})
	for skipsTimings, samples := range map[bool]map[string][]float64{false: {"seconds": {60}}, true: {}} {
		job := newJob(t, experiment)
		job.SkipTimings = skipsTimings
		result, err := job.Run(t.Context(), lab.NoPool, func(string) {})
		assert.NoError(t, err)
		assert.Contains(t, fmt.Sprint(result.Claims), "all   confirmed", "kept   inconclusive fact Not tested: no restart here; no privilege")
		if diff := cmp.Diff(map[string]string{"counted": "5"}, result.Facts) + cmp.Diff(samples, result.Samples); diff != "" {
			t.Error(diff)
		}

		result.Params["rows"] = "0"
		definition, _ := experiment.AsTyped()
		_, err = definition.LoadObservation(result)
		assert.Contains(t, fmt.Sprint(err), `parameter "rows" has invalid value "0"`)
	}
}

func TestRedactorMatchesWholeWords(t *testing.T) {
	actual := lab.NewRedactor("app", "app@10.0.0.1", "", "p$ss", "idlab").RedactText("approve app@10.0.0.1, app and p$ss, says idlab")
	if expected := "approve …, … and …, says idlab"; actual != expected {
		t.Errorf("expected %q, got %q", expected, actual)
	}
}
