package experiments_test

import (
	"cmp"
	"maps"
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"

	"idlab/experiments"
	"idlab/harness/engine"
	"idlab/harness/i18n"
	"idlab/harness/lab"
	"idlab/harness/labtest"
	"idlab/harness/labtest/assert"
	"idlab/harness/record"
	"idlab/harness/report"
	"idlab/harness/report/pagetemplate"
)

func loadCatalog(t *testing.T) []*lab.Experiment {
	catalog, err := experiments.ListAll()
	assert.NoError(t, err)
	return catalog
}

func readCommittedRecords(t *testing.T) record.Set {
	return labtest.ReadRecords(t, cmp.Or(os.Getenv("IDLAB_TEST_RESULTS"), "../results"))
}

func renderRecords(t *testing.T, catalog []*lab.Experiment, records ...*record.Record) *report.RenderResult {
	t.Helper()
	result, err := report.Render(records, report.Options{Experiments: catalog, Servers: engine.ListServers()})
	assert.NoError(t, err)
	return result
}

// runForEachTypedExperiment runs test as a subtest for each typed experiment, with its committed records.
func runForEachTypedExperiment(t *testing.T, test func(t *testing.T, experiment *lab.Experiment, records record.Set)) {
	committedRecords := readCommittedRecords(t)
	for _, experiment := range loadCatalog(t) {
		if _, isTyped := experiment.AsTyped(); !isTyped {
			continue
		}
		t.Run(experiment.Name, func(t *testing.T) {
			t.Parallel()
			withoutStory := *experiment
			withoutStory.Story = nil // a story requires the records of several experiments
			records := committedRecords.Filter(func(r *record.Record) bool { return r.Experiment == experiment.Name })
			if len(records) == 0 {
				t.Fatal("expected a committed record, got none")
			}
			test(t, &withoutStory, records)
		})
	}
}

func TestTranslationsHaveEqualAndRequiredParts(t *testing.T) {
	runForEachTypedExperiment(t, func(t *testing.T, experiment *lab.Experiment, _ record.Set) {
		definition, _ := experiment.AsTyped()
		templates, err := pagetemplate.ParseTranslations(definition.Pages, "page")
		assert.NoError(t, err)
		english, japanese := templates[i18n.English], templates[i18n.Japanese]
		if !slices.Equal(english.ListParts(), japanese.ListParts()) {
			t.Errorf("Japanese parts: expected\n%q\ngot\n%q", english.ListParts(), japanese.ListParts())
		}
		expectedOutcomes, err := english.RenderStaticPart("written for")
		assert.NoError(t, err)
		if actualOutcomes, _ := japanese.RenderStaticPart("written for"); actualOutcomes != expectedOutcomes {
			t.Errorf(`Japanese part "written for": expected %q, got %q`, expectedOutcomes, actualOutcomes)
		}
		requiredParts := []string{"written for", "topic", "title", "lead", "body", "limits"}
		for _, claim := range experiment.Claims {
			requiredParts = append(requiredParts, "claim "+claim.ID)
			if claim.Source != "" {
				requiredParts = append(requiredParts, "label "+claim.ID, "cell "+claim.ID, "answer "+claim.ID, "conclusion "+claim.ID)
			}
		}
		for _, part := range requiredParts {
			if !slices.Contains(english.ListParts(), part) {
				t.Errorf("expected the part %q, got only %q", part, english.ListParts())
			}
		}
	})
}

func TestProseCoversEachRecordAloneAndAllTogether(t *testing.T) {
	runForEachTypedExperiment(t, func(t *testing.T, experiment *lab.Experiment, records record.Set) {
		for _, subset := range append(slices.Collect(slices.Chunk(records, 1)), records) {
			summary := renderRecords(t, []*lab.Experiment{experiment}, subset...).Pages[0].GetSummary()
			if summary.Notices != nil || summary.Lead == "" {
				t.Errorf("%s: expected a lead and no notices, got %q and %q", subset[0].Label, summary.Lead, summary.Notices)
			}
			for _, claim := range summary.Claims {
				if claim.Source != "" && claim.Conclusion == "" {
					t.Errorf("%s: expected a conclusion for %s, got none", subset[0].Label, claim.ID)
				}
				if claim.Source != "" && len(strings.Fields(claim.Answer)) != 1 {
					t.Errorf("%s: expected a one-word answer for %s, got %q", subset[0].Label, claim.ID, claim.Answer)
				}
			}
		}
	})
}

var (
	codeBlockPattern = regexp.MustCompile("(?ms)^```.*?^```$")
	numberPattern    = regexp.MustCompile(`\d[\d,.]*\d`)
	outlinePattern   = regexp.MustCompile(`(?m)^(?:#+ |!\[|<details>|\|---.*)`)
)

// listNumbers returns the distinct numbers outside code blocks. It omits those up to 10, which English spells out.
func listNumbers(page string) []string {
	numbers := numberPattern.FindAllString(codeBlockPattern.ReplaceAllString(page, ""), -1)
	numbers = slices.DeleteFunc(numbers, func(number string) bool { return number == "10" })
	return slices.Compact(slices.Sorted(slices.Values(numbers)))
}

func listOutline(page string) []string {
	return outlinePattern.FindAllString(codeBlockPattern.ReplaceAllString(page, ""), -1)
}

func assertEqualNumbers(t *testing.T, name, english, japanese string) {
	t.Helper()
	if expected, actual := listNumbers(english), listNumbers(japanese); !slices.Equal(expected, actual) {
		t.Errorf("%s: expected the Japanese page to have the numbers\n%q\ngot\n%q", name, expected, actual)
	}
}

func TestTranslationsHaveEqualOutlinesAndNumbers(t *testing.T) {
	files := renderRecords(t, loadCatalog(t), readCommittedRecords(t)...).Files
	translationCount := 0
	for _, name := range slices.Sorted(maps.Keys(files)) {
		baseName, isJapanese := strings.CutSuffix(name, ".ja.md")
		if !isJapanese {
			continue
		}
		translationCount++
		english, japanese := string(files[baseName+".md"]), string(files[name])
		if expected, actual := listOutline(english), listOutline(japanese); !slices.Equal(expected, actual) {
			t.Errorf("%s: expected the outline\n%q\ngot\n%q", name, expected, actual)
		}
		assertEqualNumbers(t, name, english, japanese)
		assert.Contains(t, english, "[日本語](")
		assert.Contains(t, japanese, "[English](")
	}
	if translationCount == 0 {
		t.Error("expected Japanese pages, got none")
	}
}

// copyWithFact returns a copy of r in which one fact has value.
func copyWithFact(r *record.Record, name, value string) *record.Record {
	edited := *r
	edited.Facts = maps.Clone(r.Facts)
	edited.Facts[name] = value
	edited.Transcript = nil // for speed: it is most of the page, and does not depend on the facts
	return &edited
}

// sampleFactNames returns at most 20 evenly spaced fact names, because an experiment may have hundreds.
func sampleFactNames(r *record.Record) (names []string) {
	for i, name := range slices.Sorted(maps.Keys(r.Facts)) {
		if i%(len(r.Facts)/20+1) == 0 {
			names = append(names, name)
		}
	}
	return names
}

// assertInvalidRecord checks that result reports a record as invalid, as opposed to reporting a bug or nothing.
func assertInvalidRecord(t *testing.T, modification string, result *report.RenderResult) {
	t.Helper()
	if len(result.Errors) != 1 || !strings.Contains(result.Errors[0], "is incomplete or damaged") {
		t.Errorf("%s: expected one error for an invalid record, got %q", modification, result.Errors)
	}
}

func TestRecordWithMissingFactIsInvalid(t *testing.T) {
	runForEachTypedExperiment(t, func(t *testing.T, experiment *lab.Experiment, records record.Set) {
		for _, name := range sampleFactNames(records[0]) {
			renamed := copyWithFact(records[0], "renamed", records[0].Facts[name])
			delete(renamed.Facts, name)
			result := renderRecords(t, []*lab.Experiment{experiment}, renamed)
			assertInvalidRecord(t, "missing fact "+name, result)
			assert.Contains(t, string(result.Files[experiment.Name+"/README.md"]), "## What this does not show\n\n- ")
		}
	})
}

func TestEditedValueProducesWellFormedPage(t *testing.T) {
	runForEachTypedExperiment(t, func(t *testing.T, experiment *lab.Experiment, records record.Set) {
		catalog := []*lab.Experiment{experiment}
		renderPage := func(r *record.Record) string {
			return string(renderRecords(t, catalog, r).Files[experiment.Name+"/README.md"])
		}
		// A record may itself contain "NaN", as a value that was loaded.
		maxNaNCount := strings.Count(renderPage(records[0]), "NaN")
		for _, name := range sampleFactNames(records[0]) {
			for _, value := range []string{"0", "9223372036854775807", "[]", "[0]", "[9223372036854775807]", "<b>"} {
				page := renderPage(copyWithFact(records[0], name, value))
				if hasMarkup, nanCount := strings.Contains(page, "<b>"), strings.Count(page, "NaN"); len(page) > 1<<20 || hasMarkup || nanCount > maxNaNCount {
					t.Errorf("%s = %s: expected at most 1 MiB, no raw markup and at most %d NaNs, got %d bytes, markup=%t and %d NaNs",
						name, value, maxNaNCount, len(page), hasMarkup, nanCount)
				}
			}
		}
		for name := range records[0].Params {
			edited := *records[0]
			edited.Params = maps.Clone(edited.Params)
			edited.Params[name] = "18446744073709551615"
			assertInvalidRecord(t, "out-of-range parameter "+name, renderRecords(t, catalog, &edited))
		}
	})
}
