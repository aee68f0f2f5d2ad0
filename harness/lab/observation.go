package lab

import (
	"fmt"
	"io/fs"
	"reflect"

	"idlab/harness/record"
)

// Observation is the data of one run: a struct that the experiment fills, the record stores, and the
// page templates read. Package record describes its field tags.
type Observation interface {
	// EvaluateClaims returns the result of every claim, as a pure function of the observation.
	EvaluateClaims() ClaimResults
	// GetOutcome classifies the run. A page template lists the outcomes that its text describes.
	GetOutcome() Outcome
}

// Validator is an Observation with invariants between its fields. Validate must reject every
// observation on which another of its methods would panic.
type Validator interface{ Validate() error }

// Outcome is the class of a run, such as "refused".
type Outcome string

// OutcomeUnexpected is the outcome of a run that no page template describes.
const OutcomeUnexpected Outcome = "unforeseen"

// TypedDefinition is the definition of an experiment that has an Observation type and page templates.
type TypedDefinition struct {
	// Pages contains page.en.md and page.ja.md.
	Pages           fs.FS
	ObservationType reflect.Type
	params          []Param
}

func (*TypedDefinition) initRecord(*record.Record, Job) {}

// NewTypedExperiment returns experiment with a Run function that calls run, stores the observation and
// evaluates the claims. run receives an observation in which only the parameters are set.
func NewTypedExperiment[O Observation](run func(*T, *O), pages fs.FS, experiment Experiment) *Experiment {
	definition := &TypedDefinition{Pages: pages, ObservationType: reflect.TypeFor[O](), params: experiment.Params}
	experiment.Definition = definition
	experiment.Run = func(t *T) {
		var observation O
		t.Must(t.record.LoadParams(reflect.ValueOf(&observation).Elem()))
		run(t, &observation)
		t.Must(t.record.StoreObservation(reflect.ValueOf(observation)))
		t.evaluateClaims(definition)
	}
	return &experiment
}

// AsTyped returns the experiment's definition, if it was created by NewTypedExperiment.
func (e *Experiment) AsTyped() (definition *TypedDefinition, ok bool) {
	definition, ok = e.Definition.(*TypedDefinition)
	return definition, ok
}

// evaluateClaims reloads the observation from the record first, so that the renderer computes the same verdicts.
func (t *T) evaluateClaims(definition *TypedDefinition) {
	for name, text := range t.record.Texts {
		t.RecordText(name, text)
	}
	observation, err := definition.LoadObservation(t.record)
	if err != nil {
		t.Must(fmt.Errorf("reload the observation from the new record: %w", err))
	}
	for id, result := range observation.EvaluateClaims() {
		if result == NotTested {
			result = t.newSkippedResult()
		}
		t.Claim(id).setResult(result)
	}
}

// LoadObservation returns the observation stored in r, or an error if a value is missing or invalid.
func (d *TypedDefinition) LoadObservation(r *record.Record) (Observation, error) {
	for _, param := range d.params {
		if _, err := param.Normalize(r.Params[param.Name]); err != nil {
			return nil, fmt.Errorf("parameter %q has invalid value %q: %w", param.Name, r.Params[param.Name], err)
		}
	}
	value := reflect.New(d.ObservationType).Elem()
	if err := r.LoadObservation(value); err != nil {
		return nil, err
	}
	observation := value.Interface().(Observation)
	if validator, ok := observation.(Validator); ok {
		return observation, validator.Validate()
	}
	return observation, nil
}
