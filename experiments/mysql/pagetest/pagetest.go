// Package pagetest renders the parts of a page template from synthetic observations. It needs no server.
package pagetest

import (
	"reflect"
	"slices"
	"testing"

	"idlab/harness/engine"
	"idlab/harness/i18n"
	"idlab/harness/lab"
	"idlab/harness/labtest"
	"idlab/harness/labtest/assert"
	"idlab/harness/record"
	"idlab/harness/report/pagetemplate"
)

var serverNames = []string{"mysql-8.4", "mysql-8.0", "mariadb-10.11"}

// RenderPart returns one part of an experiment's page in each language. Each of the up to three observations is
// attributed to a different server, starting with the default one.
func RenderPart(t *testing.T, experiment *lab.Experiment, partName string, observations ...lab.Observation) (english, japanese string) {
	t.Helper()
	definition, _ := experiment.AsTyped()
	templates, err := pagetemplate.ParseTranslations(definition.Pages, "page")
	assert.NoError(t, err)
	input := pagetemplate.Input{Observations: map[*record.Record]lab.Observation{}, Servers: engine.ListServers()}
	for i, observation := range observations {
		r := &record.Record{Experiment: experiment.Name, Label: serverNames[i]}
		r.Server.Name = serverNames[i]
		input.Records, input.Observations[r] = append(input.Records, r), observation
	}
	coverage := templates.RenderCoveredRecords(input)
	if !slices.Equal(coverage.CoveredRecords, input.Records) {
		t.Fatalf("expected %d covered records, got %d; failures: %v", len(input.Records), len(coverage.CoveredRecords), coverage.Failures)
	}
	return coverage.Pages[i18n.English].Parts[partName], coverage.Pages[i18n.Japanese].Parts[partName]
}

var japaneseAnswers = map[string]string{
	"True": "正しい", "False": "誤り", "Partly": "一部のみ", "Untested": "未検証", "Yes": "はい", "No": "いいえ", "Depends": "場合による",
}

// AssertAnswer fails the test unless the one-word answer to a claim is expected, and its translation in Japanese.
func AssertAnswer(t *testing.T, experiment *lab.Experiment, claimID, expected string, observations ...lab.Observation) {
	t.Helper()
	if english, japanese := RenderPart(t, experiment, "answer "+claimID, observations...); english != expected || japanese != japaneseAnswers[expected] {
		t.Errorf("answer %s: expected %q and %q, got %q and %q", claimID, expected, japaneseAnswers[expected], english, japanese)
	}
}

// AssertTitle fails the test unless the title contains englishText and japaneseText in the respective language.
func AssertTitle(t *testing.T, experiment *lab.Experiment, englishText, japaneseText string, observations ...lab.Observation) {
	t.Helper()
	english, japanese := RenderPart(t, experiment, "title", observations...)
	assert.Contains(t, english, englishText)
	assert.Contains(t, japanese, japaneseText)
}

// LoadCommittedObservation returns the observation in the default server's record in results/. The test must run in
// the directory of an experiment.
func LoadCommittedObservation[O lab.Observation](t *testing.T, experiment *lab.Experiment) O {
	t.Helper()
	records := labtest.ReadRecords(t, "../../../results").Filter(func(r *record.Record) bool {
		return r.Experiment == experiment.Name && r.Label == labtest.DefaultServer
	})
	definition, _ := experiment.AsTyped()
	observation, err := definition.LoadObservation(records[0])
	assert.NoError(t, err)
	return reflect.Indirect(reflect.ValueOf(observation)).Interface().(O)
}
