package check

import (
	"errors"
	"fmt"
	"maps"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"golang.org/x/text/width"

	"idlab/harness/engine"
	"idlab/harness/lab"
	"idlab/harness/scenario"
	"idlab/harness/scenario/expectation"
	"idlab/harness/scenario/parser"
)

// template is a scenario with placeholders, which a submission may replace while it leaves the rest unchanged.
type template struct {
	// plan has params applied.
	plan    *parser.Plan
	servers []lab.Server
	// params are the values of --set.
	params map[string]string
}

// mismatchError lists the differences between a submission and its template.
type mismatchError struct{ error }

func loadTemplate(path string, params map[string]string) (*template, error) {
	if err := validateFile(path); err != nil {
		return nil, fmt.Errorf("--template: %w", err)
	}
	homework := &template{params: params}
	plan, err := scenario.ParseFile(path, filepath.Dir(path), engine.All)
	if err == nil {
		homework.servers, err = plan.ResolveDefaultServers()
	}
	if err == nil {
		homework.plan, err = applyParams(plan, params)
	}
	if err != nil {
		return nil, fmt.Errorf("--template: %w", err)
	}
	return homework, nil
}

// applyParams returns the plan that runs with params. Comparing the default plans would accept a submission that
// has the default value in place of a parameter.
func applyParams(plan *parser.Plan, params map[string]string) (_ *parser.Plan, err error) {
	values := maps.Clone(plan.ParamValues)
	for _, param := range plan.Params {
		if value, isSet := params[param.Name]; isSet {
			if values[param.Name], err = param.Normalize(value); err != nil {
				return nil, fmt.Errorf("%s: parameter %s: %w", plan.Path, param.Name, err)
			}
		}
	}
	if maps.Equal(values, plan.ParamValues) {
		return plan, nil
	}
	return plan.Reparse(plan.Engine.Name, values)
}

// validateSubmission returns a mismatchError if submission differs from the template other than in its prose,
// comments and placeholders.
func (t *template) validateSubmission(submission *parser.Plan) error {
	servers, err := submission.ResolveDefaultServers()
	if err == nil {
		submission, err = applyParams(submission, t.params)
	}
	if err != nil {
		return err
	}
	var differences []error
	addDifference := func(isEqual bool, subject string) {
		if !isEqual {
			differences = append(differences, fmt.Errorf("%s: %s must be as in %s", submission.Path, subject, t.plan.Path))
		}
	}
	addDifference(slices.Equal(servers, t.servers), "servers")
	addDifference(submission.TimeLimit == t.plan.TimeLimit, "time_limit")
	addDifference(maps.Equal(submission.ParamValues, t.plan.ParamValues), "params")
	addDifference(computeSetupFingerprint(*submission) == computeSetupFingerprint(*t.plan), "the settings, data blocks and kind of database")
	if err := errors.Join(slices.Concat(differences, t.compareClaims(submission), t.compareSteps(submission))...); err != nil {
		return mismatchError{err}
	}
	return nil
}

// computeSetupFingerprint returns the fingerprint of everything in plan but its claims and steps.
func computeSetupFingerprint(plan parser.Plan) string {
	plan.Claims, plan.Steps = nil, nil
	return plan.ComputeFingerprint()
}

func (t *template) compareClaims(submission *parser.Plan) (differences []error) {
	hasClaim := func(plan *parser.Plan, claim lab.Claim) bool {
		return slices.ContainsFunc(plan.Claims, func(other lab.Claim) bool { return other.ID == claim.ID && other.Text == claim.Text })
	}
	for _, claim := range t.plan.Claims {
		if !hasClaim(submission, claim) {
			differences = append(differences, fmt.Errorf("%s: claim %s of %s is missing or changed: %q", submission.Path, claim.ID, t.plan.Path, claim.Text))
		}
	}
	// If a claim is missing, the others may have been renumbered.
	if differences == nil && len(submission.Claims) > len(t.plan.Claims) {
		extraClaim := submission.Claims[slices.IndexFunc(submission.Claims, func(claim lab.Claim) bool { return !hasClaim(t.plan, claim) })]
		differences = append(differences, fmt.Errorf("%s: claim %s is not in %s", submission.Path, extraClaim.ID, t.plan.Path))
	}
	return differences
}

// compareSteps returns an error for each changed step. If the number of steps differs, it returns only the first,
// because the later steps no longer correspond.
func (t *template) compareSteps(submission *parser.Plan) (differences []error) {
	expectedSteps, actualSteps := t.plan.Steps, submission.Steps
	for i := range max(len(expectedSteps), len(actualSteps)) {
		switch {
		case i >= len(actualSteps):
			return []error{fmt.Errorf("%s: the block at %s:%d is missing", submission.Path, t.plan.Path, expectedSteps[i].Line)}
		case i >= len(expectedSteps):
			return []error{fmt.Errorf("%s:%d: this block is not in %s", submission.Path, actualSteps[i].Line, t.plan.Path)}
		}
		expected, actual := expectedSteps[i], actualSteps[i]
		restored, err := restorePlaceholders(expected, actual)
		if err == nil && computeStepFingerprint(restored) != computeStepFingerprint(expected) {
			err = fmt.Errorf("this block or its options differ from %s:%d", t.plan.Path, expected.Line)
		}
		if err == nil {
			continue
		}
		differences = append(differences, fmt.Errorf("%s:%d: %w", submission.Path, actual.Line, err))
		if len(expectedSteps) != len(actualSteps) {
			return []error{fmt.Errorf("%w (expected %d blocks that run, got %d)", differences[0], len(expectedSteps), len(actualSteps))}
		}
	}
	return differences
}

func computeStepFingerprint(step parser.Step) string {
	return (&parser.Plan{Steps: []parser.Step{step}}).ComputeFingerprint()
}

// restorePlaceholders returns a copy of actual in which each answer is replaced by the placeholder that expected has there.
// It returns an error if an answer would hold for several different results.
func restorePlaceholders(expected, actual parser.Step) (parser.Step, error) {
	if expected.Action != nil && actual.Action != nil && len(expected.Action.Calls) == 1 && isPlaceholder(expected.Action.Calls[0].Text) {
		action := *expected.Action
		action.Session, action.RoundCount, action.IsBackground = actual.Action.Session, actual.Action.RoundCount, actual.Action.IsBackground
		actual.Action = &action
	}
	if expected.Check == nil || actual.Check == nil || len(expected.Check.Variants) != len(actual.Check.Variants) {
		return actual, nil
	}
	check := *actual.Check
	check.Variants = slices.Clone(check.Variants)
	for i, variant := range expected.Check.Variants {
		answer := &check.Variants[i].Expectation
		if variant.Expectation.IsPlaceholder {
			if err := validateAnswer(*answer, check.Targets); err != nil {
				return actual, err
			}
		}
		if variant.Expectation.IsPlaceholder || hasOnlyCellsFilled(variant.Expectation, *answer) {
			*answer = variant.Expectation
		}
	}
	actual.Check = &check
	return actual, nil
}

func isPlaceholder(text string) bool { return width.Fold.String(strings.TrimSpace(text)) == "?" }

var warningAlternativesPattern = regexp.MustCompile(`(?i)^warning\s[^|]*\sor\s`)

// validateAnswer returns an error if answer, which checks the last call of targets, does not state one result.
func validateAnswer(answer expectation.Expectation, targets []*parser.Action) error {
	hasWarningAlternatives := slices.ContainsFunc(answer.SourceLines, func(line string) bool {
		return warningAlternativesPattern.MatchString(strings.Join(strings.Fields(width.Fold.String(line)), " "))
	})
	if len(answer.ErrorCodes) > 1 || len(answer.AffectedRows) > 1 || hasWarningAlternatives {
		return errors.New("an answer must state one result, and may not list alternatives")
	}
	isQuery := slices.ContainsFunc(targets, func(action *parser.Action) bool { return action.Calls[len(action.Calls)-1].IsReadOnly })
	statesResult := answer.IsPlaceholder || answer.SourceLines == nil || answer.Rows != nil || answer.ErrorCodes != nil || answer.ExpectsBlocked
	if isQuery && !statesResult {
		return errors.New("the answer for a query must be its rows (an empty block for none), an error or `blocks`")
	}
	return nil
}

// hasOnlyCellsFilled reports whether actual equals expected, except for the cells of expected's rows that are placeholders.
func hasOnlyCellsFilled(expected, actual expectation.Expectation) bool {
	return len(expected.Rows) == len(actual.Rows) && slices.EqualFunc(expected.SourceLines, actual.SourceLines, func(expectedLine, actualLine string) bool {
		return slices.EqualFunc(strings.Split(expectedLine, "|"), strings.Split(actualLine, "|"), func(expectedCell, actualCell string) bool {
			return isPlaceholder(expectedCell) || strings.TrimSpace(expectedCell) == strings.TrimSpace(actualCell)
		})
	})
}
