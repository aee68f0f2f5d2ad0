package check

import (
	"fmt"
	"slices"
	"testing"

	"idlab/harness/labtest/assert"
)

const claimText = "## Claim: one\n~~~sql\nSELECT 1;\n~~~\n~~~expect\n1\n~~~\n"

func TestListInputs(t *testing.T) {
	changeToDirectory(t, map[string]string{
		"posts/b.md": "", "posts/a/b.md": "", "posts/c.MARKDOWN": "", "posts/rows.tsv": "", "posts/.draft.md": "",
		"posts/.git/d.md": "", "posts/node_modules/e.md": "", "empty/rows.tsv": "",
	})
	var actual []string
	for _, file := range listInputs([]string{"posts/b.md", "./posts/", "empty", "missing.md", "posts/rows.tsv"}, "") {
		actual = append(actual, fmt.Sprint(file.path, " ", file.err == nil))
	}
	expected := []string{"posts/b.md true", "posts/a/b.md true", "posts/c.MARKDOWN true", "empty false", "missing.md false", "posts/rows.tsv false"}
	if !slices.Equal(actual, expected) {
		t.Errorf("expected %q, got %q", expected, actual)
	}
}

func TestServersInFrontMatter(t *testing.T) {
	for _, test := range []struct {
		entry                          string
		flagNames                      []string
		expectedServers, expectedError string
	}{
		{entry: "series: [mysql-5.7]", expectedServers: "[mysql-8.4]"},
		{entry: "server: nginx", expectedServers: "[mysql-8.4]"},
		{entry: "servers: [mysql-9, MySQL-5.7, mysql-9]", expectedServers: "[mysql-5.7 mysql-9]"},
		{entry: "servers: mysql-5.7", expectedServers: "[mysql-5.7]"},
		{entry: "servers: all", expectedServers: "[mariadb-10.11 mysql-5.7 mysql-8.0 mysql-8.4 mysql-9]"},
		{entry: "servers: [mysql-5.7]", flagNames: []string{"mysql-9"}, expectedServers: "[mysql-9]"},
		{entry: "servers:\n  - mysql-5.7\n  - mysql-6", expectedError: `a.md:4: servers: "mysql-6" is not a mysql server`},
		{entry: "servers: [external]", expectedError: `a.md:2: servers: "external" is not a mysql server that idlab starts`},
		{entry: "servers: [datastore-legacy]", expectedError: "a.md:2: servers:"},
		{entry: "servers: [[mysql-9]]", expectedError: "a.md:2: servers:"},
		{entry: "servers: []", expectedError: "a.md:2: servers must be a list"},
		{entry: "servers: {a: b}", expectedError: "a.md:2: servers must be a list"},
		{entry: "server: mysql-5.7", expectedError: "a.md:2: front matter: unknown key \"server\"; did you mean servers?"},
	} {
		t.Run(test.entry, func(t *testing.T) {
			changeToDirectory(t, map[string]string{"a.md": "---\n" + test.entry + "\n---\n" + claimText, "plain.md": claimText})
			plan, err := NewPlan(Options{Paths: []string{"a.md"}, Servers: newServerOptions(test.flagNames...)})
			assert.NoError(t, err)
			if test.expectedError != "" {
				assert.Contains(t, fmt.Sprint(plan.files[0].err), test.expectedError)
				return
			}
			assert.NoError(t, plan.files[0].err)
			var servers []string
			for _, job := range plan.Jobs {
				servers = append(servers, job.Server.Name)
			}
			if actual := fmt.Sprint(servers); actual != test.expectedServers {
				t.Errorf("expected servers %s, got %s", test.expectedServers, actual)
			}
			plain, err := loadExperiment("plain.md", nil)
			assert.NoError(t, err)
			expected, _ := plain.AsScenario()
			if actual, _ := plan.Jobs[0].Experiment.AsScenario(); actual.Fingerprint != expected.Fingerprint {
				t.Errorf("expected fingerprint %s, got %s", expected.Fingerprint, actual.Fingerprint)
			}
		})
	}
}

func TestParamAppliesToTheFilesThatDeclareIt(t *testing.T) {
	changeToDirectory(t, map[string]string{"a.md": "---\nparams:\n  n: 1\n---\n" + claimText, "b.md": claimText})
	plan, err := NewPlan(Options{Paths: []string{"."}, Servers: newServerOptions(), Params: map[string]string{"n": "2"}})
	assert.NoError(t, err)
	if len(plan.Jobs) != 2 || plan.Jobs[0].Params["n"] != "2" {
		t.Errorf("expected 2 jobs and n=2 in the first, got %v", plan.Jobs)
	}
	_, err = NewPlan(Options{Paths: []string{"."}, Servers: newServerOptions(), Params: map[string]string{"m": "2"}})
	assert.Contains(t, fmt.Sprint(err), `unknown parameter "m"`)
}
