package embulkcheck

import (
	"errors"
	"fmt"

	"idlab/harness/lab"
)

// Observation is the data of one run.
type Observation struct {
	EmbulkVersion string `text:"embulk"`
	// TraceMatches and Traces are keyed by mode and setup, such as "merge.new_table". Traces are real Embulk's.
	TraceMatches map[string]bool `fact:"*.same"`

	// The remaining fields are absent from format 1 records.
	Traces           map[string]string   `fact:"trace.*"`
	OtherModeDiffers *bool               `fact:"control.other_mode_differs"`
	Conformance      *ConformanceResults `fact:"trials"`
}

// ConformanceResults has real Embulk's result for each conformance case, keyed by case name.
type ConformanceResults struct {
	CaseCount       int               `fact:"count"`
	EmbulkResults   map[string]string `fact:"answer.*"`
	MismatchedCases []string          `fact:"differing"`
	// PassThroughDiffers is the control: idlab's loader with `value_type: pass` must differ from Embulk.
	PassThroughDiffers bool `fact:"control.exact_loader_differs"`
}

// CountRuns returns the number of combinations of mode and setup.
func (o Observation) CountRuns() int { return len(o.TraceMatches) }

// CountMismatchedRuns returns the number of runs in which the traces of idlab and Embulk differ.
func (o Observation) CountMismatchedRuns() (count int) {
	for _, same := range o.TraceMatches {
		if !same {
			count++
		}
	}
	return count
}

// Validate implements lab.Validator.
func (o Observation) Validate() error {
	hasTraces := len(o.Traces) > 0 || o.OtherModeDiffers != nil
	for _, job := range listModeJobs() {
		if _, exists := o.TraceMatches[job.getKey()]; !exists {
			return fmt.Errorf("%s.same is missing", job.getKey())
		}
		if hasTraces && o.Traces[job.getKey()] == "" {
			return fmt.Errorf("trace.%s is missing or empty", job.getKey())
		}
	}
	switch results := o.Conformance; {
	case hasTraces && o.OtherModeDiffers == nil:
		return errors.New("control.other_mode_differs is missing")
	case results != nil && len(results.EmbulkResults) != results.CaseCount:
		return fmt.Errorf("trials.answer has %d entries, but trials.count is %d", len(results.EmbulkResults), results.CaseCount)
	}
	return nil
}

// EvaluateClaims implements lab.Observation.
func (o Observation) EvaluateClaims() lab.ClaimResults {
	same := lab.Holds(o.CountMismatchedRuns() == 0, "%d of %d runs differed.", o.CountMismatchedRuns(), o.CountRuns())
	if o.OtherModeDiffers != nil {
		same = same.WithControl("idlab given another mode", lab.PassIf(*o.OtherModeDiffers))
	}
	values := lab.NotTested
	if results := o.Conformance; results != nil {
		values = lab.Holds(len(results.MismatchedCases) == 0, "%d of %d trials differed.", len(results.MismatchedCases), results.CaseCount).
			WithControl("idlab told to pass values on as they are", lab.PassIf(results.PassThroughDiffers))
	}
	return lab.ClaimResults{"same": same, "values": values}
}

// GetOutcome implements lab.Observation.
func (o Observation) GetOutcome() lab.Outcome {
	switch {
	case o.CountMismatchedRuns() > 0, o.OtherModeDiffers != nil && !*o.OtherModeDiffers:
		return lab.OutcomeUnexpected
	case o.Conformance == nil:
		return "modes_agree"
	case len(o.Conformance.MismatchedCases) > 0, !o.Conformance.PassThroughDiffers:
		return lab.OutcomeUnexpected
	}
	return "all_agree"
}
