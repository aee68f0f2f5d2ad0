package bench

import (
	"fmt"
	"os"
	"path/filepath"
	"testing"

	"idlab/harness/labtest/assert"
)

// writeSubmissions returns a directory of fileCount scenarios, each of which creates a table.
func writeSubmissions(b *testing.B, fileCount int) (directory string, paths []string) {
	directory = b.TempDir()
	for i := range fileCount {
		text := fmt.Sprintf("## Claim: the next ID follows the highest\n\n```sql\nCREATE TABLE t (id INT AUTO_INCREMENT PRIMARY KEY);\n"+
			"INSERT INTO t VALUES (%d), (NULL);\nSELECT MAX(id) FROM t;\n```\n\n```expect\n%d\n```\n", i+1, i+2)
		paths = append(paths, filepath.Join(directory, fmt.Sprintf("student-%d.md", i)))
		assert.NoError(b, os.WriteFile(paths[i], []byte(text), 0o600))
	}
	return directory, paths
}

func newCheckVariant(b *testing.B, name string, fileCount int) variant {
	directory, _ := writeSubmissions(b, fileCount)
	return variant{name, func(measure func(func())) {
		measure(func() {
			assert.Contains(b, runCommand(b, idlabPath, "check", directory), fmt.Sprintf(": %d passed.", fileCount))
		})
	}}
}

func BenchmarkCheckAgainstRunOfEachFile(b *testing.B) {
	_, paths := writeSubmissions(b, 30)
	compareVariants(b, 3, newCheckVariant(b, "check", len(paths)), variant{"run", func(measure func(func())) {
		measure(func() {
			for _, path := range paths {
				assert.Contains(b, runCommand(b, idlabPath, "run", path, "--out", b.TempDir()), "— confirmed")
			}
		})
	}})
}

func BenchmarkCheckOfTenTimesTheFiles(b *testing.B) {
	compareVariants(b, 3, newCheckVariant(b, "30", 30), newCheckVariant(b, "300", 300))
}
