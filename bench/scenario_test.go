package bench

import (
	"bufio"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"idlab/harness/labtest/assert"
)

func writeClaims(b *testing.B, file string, claimCount int) {
	var text strings.Builder
	for i := range claimCount {
		fmt.Fprintf(&text, "## Claim: number %[1]d\n\n```sql\nSELECT %[1]d;\n```\n\n```expect\n%[1]d\n```\n\n", i)
	}
	assert.NoError(b, os.WriteFile(file, []byte(text.String()), 0o600))
}

func newScenarioVariant(b *testing.B, name string, claimCount int) variant {
	file := filepath.Join(b.TempDir(), "claims.md")
	writeClaims(b, file, claimCount)
	return variant{name, func(measure func(func())) {
		var output string
		measure(func() { output = runCommand(b, idlabPath, "run", file, "--out", b.TempDir()) })
		if confirmedCount := strings.Count(output, "— confirmed"); confirmedCount != claimCount {
			b.Fatalf("expected %d confirmed claims, got %d", claimCount, confirmedCount)
		}
	}}
}

func BenchmarkScenarioOfTenTimesTheClaims(b *testing.B) {
	compareVariants(b, 5, newScenarioVariant(b, "1000", 1000), newScenarioVariant(b, "10000", 10_000))
}

func BenchmarkWatchAgainstRun(b *testing.B) {
	file := filepath.Join(b.TempDir(), "claims.md")
	writeClaims(b, file, 2)
	watchCommand := exec.Command(idlabPath, "run", file, "--watch", "--out", b.TempDir())
	pipe, err := watchCommand.StdoutPipe()
	assert.NoError(b, err)
	watchCommand.Stderr = watchCommand.Stdout
	assert.NoError(b, watchCommand.Start())
	defer func() {
		assert.NoError(b, watchCommand.Process.Signal(os.Interrupt))
		assert.NoError(b, watchCommand.Wait())
	}()
	lines := bufio.NewScanner(pipe)
	waitForRun := func() {
		output := ""
		for lines.Scan() && !strings.HasPrefix(lines.Text(), "Watching") {
			output += lines.Text()
		}
		assert.Contains(b, output, "— confirmed")
	}
	waitForRun()
	compareVariants(b, 11, newScenarioVariant(b, "run", 2), variant{"save", func(measure func(func())) {
		measure(func() {
			writeClaims(b, file, 2)
			waitForRun()
		})
	}})
}
