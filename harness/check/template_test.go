package check

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"idlab/harness/engine"
	"idlab/harness/labtest/assert"
	"idlab/harness/planner"
)

const homeworkText = `---
params:
  n: 5
servers: [mysql-8.4]
---
# Homework

~~~sql
CREATE TABLE t (id INT PRIMARY KEY);
~~~

## Claim a: query

~~~sql
SELECT ${n} + 1;
~~~

~~~expect
?
~~~

## Claim b: statement

~~~sql conn=b
-- Insert a row.
？
~~~

~~~sql
SELECT id, id + 1 FROM t;
~~~

~~~expect
1 | ?
~~~
`

var solutionText = strings.NewReplacer("\n?\n", "\n6\n", "？", "BEGIN; INSERT INTO t VALUES (1); COMMIT;", "| ?", "| 2").Replace(homeworkText)

// changeToDirectory creates files in a temporary directory, and makes that the working directory.
func changeToDirectory(t *testing.T, contents map[string]string) {
	t.Chdir(t.TempDir())
	for name, content := range contents {
		assert.NoError(t, os.MkdirAll(filepath.Dir(name), 0o700))
		assert.NoError(t, os.WriteFile(name, []byte(content), 0o600))
	}
}

func newServerOptions(names ...string) *planner.ServerOptions {
	return &planner.ServerOptions{Names: names, Backend: "auto", ExternalFlags: engine.NewExternalFlags()}
}

func TestTemplate(t *testing.T) {
	for _, test := range []struct {
		name, oldText, newText string
		// expectedError is empty if the submission is accepted.
		expectedError string
	}{
		{"solution", "", "", ""},
		{"unanswered", "\n6\n", "\n?\n", ""},
		{"prose", "# Homework", "# Alice\n\nMy notes.\n\n~~~text\nnotes\n~~~", ""},
		{"comment", "CREATE", "-- mine\nCREATE", ""},
		{"CRLF", "\n", "\r\n", ""},
		{"BOM", "---\nparams", "\uFEFF---\nparams", ""},
		{"error as the answer", "\n6\n", "\nerror 1064\n", ""},
		{"no rows as the answer", "\n6\n", "\n", ""},
		{"changed statement", "${n} + 1", "6", "s.md:14: this block or its options differ from homework.md:14"},
		{"default value in place of a parameter", "${n}", "5", "s.md:14: this block"},
		{"changed cell", "1 | 2", "7 | 2", "s.md:33: this block"},
		{"added row", "1 | 2", "1 | 2\n2 | 3", "s.md:33: this block"},
		{"changed option of a filled block", "conn=b", "conn=b repeat=2", "s.md:24: this block"},
		{"answer for another server", "~~~expect\n6", "~~~expect server=mariadb\n6", "s.md:18: this block"},
		{"added variant", "6\n~~~", "6\n~~~\n~~~expect server=mysql\nok\n~~~", "s.md:18: this block"},
		{"hidden answer", "~~~expect\n6", "~~~expect hide\n6", "s.md:18: this block"},
		{"added block", "## Claim a", "~~~sql hide\nDO 1;\n~~~\n## Claim a", "s.md:12: this block or its options differ from homework.md:14 (expected 6 blocks that run, got 7)"},
		{"added last block", "2\n~~~\n", "2\n~~~\n~~~sql\nDO 1;\n~~~\n", "s.md:36: this block is not in homework.md"},
		{"skipped block", "~~~sql\nCREATE", "~~~sql skip\nCREATE", "(expected 6 blocks that run, got 5)"},
		{"added data block", "# Homework", "~~~data name=rows.tsv\n1\n~~~", "data blocks"},
		{"ok for a query", "\n6\n", "\nok\n", "s.md:18: the answer for a query must be its rows"},
		{"alternative errors", "\n6\n", "\nerror 1 or 2\n", "may not list alternatives"},
		{"alternative counts", "\n6\n", "\naffected 1\naffected 2\n", "may not list alternatives"},
		{"alternative warnings", "\n6\n", "\n6\nwarning 1　OR 2\n", "may not list alternatives"},
		{"removed claim", "## Claim b: statement", "", `claim b of homework.md is missing or changed: "statement"`},
		{"reworded claim", "a: query", "a: anything", "claim a of homework.md is missing or changed"},
		{"added claim", "2\n~~~\n", "2\n~~~\n## Claim c: x\n~~~sql\nDO 1;\n~~~\n~~~expect\nok\n~~~\n", "claim c is not in homework.md"},
		{"servers", "mysql-8.4", "mysql-5.7", "servers must be as in homework.md"},
		{"time limit", "servers:", "time_limit: 1s\nservers:", "time_limit must be as in"},
		{"settings", "servers:", "settings:\n  auto_increment_increment: 2\nservers:", "the settings"},
		{"params", "  n: 5", "  n: 5\n  m: 1", "params must be as in"},
	} {
		t.Run(test.name, func(t *testing.T) {
			assert.Contains(t, solutionText, test.oldText)
			changeToDirectory(t, map[string]string{"homework.md": homeworkText, "s.md": strings.ReplaceAll(solutionText, test.oldText, test.newText)})
			plan, err := NewPlan(Options{Paths: []string{"."}, Servers: newServerOptions(), Params: map[string]string{"n": "7"}, TemplatePath: "homework.md"})
			assert.NoError(t, err)
			file := plan.BuildReport(nil, func(err error) error { return err }).Files[0]
			isRejected := test.expectedError != ""
			if len(plan.files) != 1 || (file.Status == StatusRejected) != isRejected || (len(plan.Jobs) == 0) != isRejected {
				t.Fatalf("expected 1 file and isRejected=%t, got %d files, %d jobs and %+v", isRejected, len(plan.files), len(plan.Jobs), file)
			}
			assert.Contains(t, file.Error, test.expectedError)
		})
	}
}
