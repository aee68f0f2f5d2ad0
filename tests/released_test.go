package tests

import (
	"fmt"
	"html"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"idlab/harness/labtest"
	"idlab/harness/labtest/assert"
)

// releasedRecordsDirectory has records of format 1, as idlab 0.1.0 wrote them.
const releasedRecordsDirectory = "testdata/released"

func TestFormat1RecordsRenderEveryVerdict(t *testing.T) {
	t.Parallel()
	directory := t.TempDir()
	assert.NoError(t, os.CopyFS(directory, os.DirFS(releasedRecordsDirectory)))
	// --check fails if a record is damaged.
	runShell(t, directory, "idlab render --out . --html; idlab render --out . --check")
	records := labtest.ReadRecords(t, releasedRecordsDirectory)
	if len(records) < 30 {
		t.Fatalf("expected at least 30 records, got %d", len(records))
	}
	for _, storedRecord := range records {
		if readFile(t, directory, storedRecord.GetPath()) != readFile(t, releasedRecordsDirectory, storedRecord.GetPath()) {
			t.Errorf("expected render to leave %s unchanged", storedRecord.GetPath())
		}
		page := html.UnescapeString(strings.ReplaceAll(readFile(t, directory, storedRecord.Experiment, "README.md"), `\`, ""))
		for _, claim := range storedRecord.Claims {
			expected := ": " + string(claim.Verdict) + ". " + claim.Reason
			if actual := findVerdictLists(page, claim.ID); !strings.Contains(actual, expected) {
				t.Errorf("%s, claim %s: expected %q, got:\n%s", storedRecord.GetPath(), claim.ID, expected, actual)
			}
		}
		assert.Contains(t, readFile(t, directory, "site", storedRecord.Experiment, "index.html"), storedRecord.Server.Version, storedRecord.Label+".json")
	}
}

// findVerdictLists returns the list items that directly follow a claim's title or heading in a Markdown page.
func findVerdictLists(page, claimID string) (lists string) {
	pattern := fmt.Sprintf(`(?m)^(?:\*\*%[1]s\*\*|## Claim %[1]s:) .*\n\n((?:- .*\n)+)`, regexp.QuoteMeta(claimID))
	for _, match := range regexp.MustCompile(pattern).FindAllStringSubmatch(page, -1) {
		lists += match[1]
	}
	return lists
}

func TestReleasedRecordsShowNoDrift(t *testing.T) {
	labtest.RequireServers(t, labtest.DefaultServer, "firestore-scattered", "datastore-legacy", "datastore-scattered")
	recordsDirectory, err := filepath.Abs(releasedRecordsDirectory)
	assert.NoError(t, err)
	assert.Contains(t, runShell(t, t.TempDir(), `idlab verify --against "$1"`, recordsDirectory), "Compared 28 of", "no drift")
}

func TestChangedVerdictInAReleasedRecordIsDrift(t *testing.T) {
	t.Parallel()
	labtest.RequireServers(t, labtest.DefaultServer)
	directory := t.TempDir()
	assert.NoError(t, os.CopyFS(directory, os.DirFS(releasedRecordsDirectory)))
	path := filepath.Join(directory, "mysql-load-modes", "mysql-8.4.json")
	assert.NoError(t, os.WriteFile(path, []byte(strings.ReplaceAll(readFile(t, path), `"confirmed"`, `"refuted"`)), 0o600))
	output := runShell(t, directory, `idlab verify mysql-load-modes --against . || echo "exit $?"`)
	assert.Contains(t, output, " was refuted (version ", "now confirmed (version ", "exit 1")
}

func TestVersion020DirectoryIsUpdatedAndVerifies(t *testing.T) {
	t.Parallel()
	labtest.RequireServers(t, labtest.DefaultServer)
	directory := t.TempDir()
	assert.NoError(t, os.CopyFS(directory, os.DirFS("testdata/released-0.2.0")))
	output := runShell(t, directory, `
		cp results/post/chart-1.svg results/post/hero.svg
		idlab render --png; idlab render --check
		grep -rl 'Edits are lost' results
		idlab verify --against results post.md mysql-narrow-reference`)
	assert.Contains(t, output, "match their records.\nresults/post/hero.svg\nusing", "Compared 2 of the 2 records in results: no drift")
	assert.NotContains(t, output, "has been edited")
	assert.Contains(t, readFile(t, directory, "results/post/README.md"), "**Confirmed** on MySQL 8.4")
	assert.Contains(t, readFile(t, directory, "results/mysql-narrow-reference/README.md"),
		"was run by an earlier idlab", "**clamped** Otherwise it is stored, and points at somebody else's row\n\n- MySQL 8.4: confirmed")

	output = runShell(t, directory, `printf '%s\n' "$1" >>post.md; idlab verify --against results post.md || true`, "```sql\nDO 1\n```")
	assert.Contains(t, output, "has been edited")
}
