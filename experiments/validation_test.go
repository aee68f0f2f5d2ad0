package experiments

import (
	"iter"
	"maps"
	"regexp"
	"slices"
	"strings"
	"testing"

	"idlab/harness/engine"
	"idlab/harness/lab"
	"idlab/harness/labtest"
	"idlab/harness/labtest/assert"
	"idlab/harness/record"
	"idlab/harness/report"
)

var codePattern = regexp.MustCompile(`^[a-z-]+$`)

// listFactMutations returns boundary values to store in place of a fact's value. codes are the candidates for an enum.
func listFactMutations(value string, codes []string) []string {
	const maxInt64 = "9223372036854775807"
	switch items := strings.Fields(strings.Trim(value, "[]")); {
	case value == "true" || value == "false":
		return []string{"true", "false"}
	case slices.Contains(codes, value):
		return append([]string{"", "1"}, codes...)
	case strings.HasPrefix(value, "[") && len(items) > 0:
		formatList := func(items []string) string { return "[" + strings.Join(items, " ") + "]" }
		return []string{
			"[]", formatList(items[:1]), formatList(items[1:]),
			formatList(slices.Repeat([]string{"0"}, len(items))), formatList(slices.Repeat([]string{maxInt64}, len(items))),
		}
	}
	return []string{"", "0", "1", maxInt64}
}

// generateMutations yields copies of original, each with one fact or sample changed, or with all
// the entries under one name prefix deleted. The key describes the mutation.
func generateMutations(original *record.Record) iter.Seq2[string, *record.Record] {
	codes := slices.Compact(slices.Sorted(maps.Values(original.Facts)))
	codes = slices.DeleteFunc(codes, func(value string) bool { return !codePattern.MatchString(value) })
	mutations := map[string]func(*record.Record){}
	for name, value := range original.Facts {
		// The conformance results are hundreds of entries in one map, and would dominate the run time.
		if strings.HasPrefix(name, "trials.answer.") && !strings.HasSuffix(name, ".long.int") {
			continue
		}
		for _, mutated := range listFactMutations(value, codes) {
			mutations[name+" = "+mutated] = func(r *record.Record) { r.Facts[name] = mutated }
		}
	}
	for name, values := range original.Samples {
		mutations["shorten "+name] = func(r *record.Record) { r.Samples[name] = values[1:] }
		mutations["zero "+name] = func(r *record.Record) { r.Samples[name] = make([]float64, len(values)) }
	}
	for _, name := range slices.AppendSeq(slices.Collect(maps.Keys(original.Facts)), maps.Keys(original.Samples)) {
		segments := strings.Split(name, ".")
		for i := range min(len(segments), 2) {
			prefix := strings.Join(segments[:i+1], ".") + "."
			mutations["delete "+prefix+"*"] = func(r *record.Record) {
				maps.DeleteFunc(r.Facts, func(name, _ string) bool { return strings.HasPrefix(name+".", prefix) })
				maps.DeleteFunc(r.Samples, func(name string, _ []float64) bool { return strings.HasPrefix(name+".", prefix) })
			}
		}
	}
	return func(yield func(string, *record.Record) bool) {
		for description, mutate := range mutations {
			r := *original
			r.Facts, r.Samples, r.Claims = maps.Clone(r.Facts), maps.Clone(r.Samples), slices.Clone(r.Claims)
			r.Transcript = nil // it does not depend on the facts, and is slow to render
			mutate(&r)
			if !yield(description, &r) {
				return
			}
		}
	}
}

// checkRejectedOrRendered fails the test if r passes validation, but cannot be evaluated or rendered.
func checkRejectedOrRendered(t *testing.T, experiment *lab.Experiment, description string, r *record.Record) (isValid bool) {
	defer func() {
		if cause := recover(); cause != nil {
			t.Errorf("%s, %s: panic: %v", r.Label, description, cause)
		}
	}()
	definition, _ := experiment.AsTyped()
	observation, err := definition.LoadObservation(r)
	if err != nil {
		return false
	}
	observation.GetOutcome()
	// The renderer would reject stale verdicts before it executes the template.
	results := observation.EvaluateClaims()
	for i, claim := range r.Claims {
		r.Claims[i].Verdict = results[claim.ID].Verdict
	}
	rendering, err := report.Render(record.Set{r}, report.Options{Experiments: []*lab.Experiment{experiment}, Servers: engine.ListServers()})
	assert.NoError(t, err)
	if rendering.Errors != nil {
		t.Errorf("%s, %s: the record passed validation, but rendering failed: %v", r.Label, description, rendering.Errors)
	}
	return true
}

func TestEveryMutatedRecordIsRejectedOrRendered(t *testing.T) {
	catalog, err := ListAll()
	assert.NoError(t, err)
	committed := labtest.ReadRecords(t, "../results")
	for _, experiment := range catalog {
		definition, isTyped := experiment.AsTyped()
		if !isTyped {
			continue
		}
		t.Run(experiment.Name, func(t *testing.T) {
			t.Parallel()
			experiment.Story = nil // it requires the records of the other experiments
			recordsByOutcome := map[lab.Outcome]*record.Record{}
			for _, r := range committed.Filter(func(r *record.Record) bool { return r.Experiment == experiment.Name }) {
				observation, err := definition.LoadObservation(r)
				assert.NoError(t, err)
				recordsByOutcome[observation.GetOutcome()] = r
			}
			countsByValidity := map[bool]int{}
			for _, original := range recordsByOutcome {
				for description, r := range generateMutations(original) {
					countsByValidity[checkRejectedOrRendered(t, experiment, description, r)]++
				}
			}
			if countsByValidity[true] == 0 || countsByValidity[false] == 0 {
				t.Errorf("got %d valid and %d invalid mutations, expected some of each", countsByValidity[true], countsByValidity[false])
			}
		})
	}
}
