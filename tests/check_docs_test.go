package tests

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"idlab/harness/labtest"
	"idlab/harness/labtest/assert"
)

const checkingPage = "docs/checking.md"

func writeFiles(t *testing.T, contents map[string]string) (directory string) {
	directory = t.TempDir()
	for name, content := range contents {
		assert.NoError(t, os.MkdirAll(filepath.Dir(filepath.Join(directory, name)), 0o700))
		assert.NoError(t, os.WriteFile(filepath.Join(directory, name), []byte(content), 0o600))
	}
	return directory
}

// runExpectingRefutation runs a command that must exit with 1, and returns its standard output.
func runExpectingRefutation(t *testing.T, directory, command string) string {
	return runShell(t, directory, fmt.Sprintf(`status=0; %s 2>/dev/null || status=$?; test "$status" = 1`, command))
}

func TestDocumentedCheckOutput(t *testing.T) {
	t.Parallel()
	labtest.RequireServers(t, "mysql-5.7", "mysql-8.4")
	directory := writeFiles(t, map[string]string{"post.md": extractFencedBlocks(t, checkingPage, "````markdown")[0]})
	if expected, actual := extractFencedBlocks(t, checkingPage, "```text")[0], runExpectingRefutation(t, directory, "idlab check post.md"); actual != expected {
		t.Errorf("expected\n%s\ngot\n%s", expected, actual)
	}
}

func TestDocumentedCheckJSON(t *testing.T) {
	t.Parallel()
	labtest.RequireServers(t, "mysql-8.4")
	directory := writeFiles(t, map[string]string{"post.md": extractFencedBlocks(t, checkingPage, "````markdown")[0]})
	patchVersionPattern := regexp.MustCompile(`"8\.4\.\d+"`)
	expected := patchVersionPattern.ReplaceAllString(extractFencedBlocks(t, checkingPage, "```json")[0], "")
	actual := patchVersionPattern.ReplaceAllString(runExpectingRefutation(t, directory, "idlab check post.md --server mysql-8.4 --json"), "")
	if actual != expected {
		t.Errorf("expected\n%s\ngot\n%s", expected, actual)
	}
}

func TestDocumentedCheckCommands(t *testing.T) {
	t.Parallel()
	labtest.RequireServers(t, labtest.DefaultServer)
	homework := extractFencedBlocks(t, checkingPage, "````markdown")[1]
	solution := strings.Replace(homework, "?", "2", 1)
	directory := writeFiles(t, map[string]string{
		"homework.md": homework, "posts/rollback.md": solution, "submissions/alice/homework.md": solution, "submissions/bob.md": solution,
	})
	output := runShell(t, directory, strings.Join(extractFencedBlocks(t, checkingPage, "```sh"), ""))
	assert.Contains(t, output, "Checked 1 file: 1 passed.", "Checked 2 files: 2 passed.")
	assert.Contains(t, readFile(t, directory, "reports/idlab.xml"), `<testsuites tests="1" failures="0" errors="0">`)
}
