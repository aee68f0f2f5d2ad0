package bench

import (
	"bufio"
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"syscall"
	"testing"

	"idlab/harness/embulk/embulkcli"
	"idlab/harness/labtest"
	"idlab/harness/labtest/assert"
)

const (
	loadConfig = `in:
  type: file
  path_prefix: rows.jsonl
  parser:
    type: json
    columns: [{name: id, type: long}, {name: name, type: string}, {name: email, type: string}, {name: score, type: double}, {name: active, type: boolean}]
out:
  type: mysql
  table: t
  mode: replace
`
	createTableSQL = "CREATE TABLE t (id BIGINT, name TEXT, email TEXT, score DOUBLE, active BOOLEAN)"
)

// writeRows writes the same rows as JSON, CSV and TSV, and scenarios that load the first two.
func writeRows(b *testing.B, rowCount int) (directory string) {
	directory = b.TempDir()
	for name, format := range map[string]string{
		"rows.jsonl": `{"id":%d,"name":"利用者 %x","email":"u%d@example.com","score":%.3f,"active":%[6]t}` + "\n",
		"rows.csv":   "%d,\"利用者 %x\",u%d@example.com,%.3f,%[6]t\n",
		"rows.tsv":   "%d\t利用者 %x\tu%d@example.com\t%.3f\t%[5]d\n",
	} {
		file, err := os.Create(filepath.Join(directory, name))
		assert.NoError(b, err)
		out, random := bufio.NewWriter(file), rand.New(rand.NewPCG(1, 2))
		for n := range rowCount {
			fmt.Fprintf(out, format, random.Int64(), random.Uint32(), n, 1000*random.Float64(), n%2, n%2 == 1)
		}
		assert.NoError(b, out.Flush())
		assert.NoError(b, file.Close())
	}
	const scenario = "---\ntime_limit: 10m\n---\n## Claim: It loads\n```embulk\n%s```\n```expect\naffected %d\n```\n"
	csvConfig := strings.NewReplacer("jsonl", "csv", "json", "csv").Replace(loadConfig)
	for name, config := range map[string]string{"json.md": loadConfig, "csv.md": csvConfig} {
		assert.NoError(b, os.WriteFile(filepath.Join(directory, name), fmt.Appendf(nil, scenario, config, rowCount), 0o600))
	}
	return directory
}

// BenchmarkLoad times whole commands against one server. It includes real Embulk if that is on PATH.
func BenchmarkLoad(b *testing.B) {
	for _, rowCount := range []int{1_000_000, 4_000_000} {
		b.Run(fmt.Sprint(rowCount), func(b *testing.B) {
			directory, db := writeRows(b, rowCount), labtest.OpenDB(b, labtest.StartDedicatedMySQL(b, labtest.DefaultServer, nil))
			config := db.CreateAccount("loader", "secret", "ALL ON *.*")
			config.DBName = db.Schema.Name
			wrapTableLoad := func(load func()) func(func(func())) {
				return func(measure func(func())) {
					db.MustExec(createTableSQL)
					measure(load)
					assert.Contains(b, db.MustExec("SELECT COUNT(*), SUM(active) FROM t"), fmt.Sprint(rowCount, " | ", rowCount/2))
					db.MustExec("DROP TABLE t") // or the server would flush it during the next measurement
				}
			}
			var peakMemory int64
			wrapScenarioRun := func(scenario string) func(func(func())) {
				return func(measure func(func())) {
					run := exec.CommandContext(b.Context(), idlabPath, "run", filepath.Join(directory, scenario),
						"--out", b.TempDir(), "--mysql-dsn", config.FormatDSN(), "--trust")
					var output []byte
					var err error
					measure(func() { output, err = run.CombinedOutput() })
					if err != nil || !strings.Contains(string(output), "confirmed") {
						b.Fatalf("%v\n%s", err, output)
					}
					peakMemory = max(peakMemory, run.ProcessState.SysUsage().(*syscall.Rusage).Maxrss)
				}
			}
			variants := []variant{{"idlab", wrapScenarioRun("json.md")}, {"idlab-csv", wrapScenarioRun("csv.md")}, {"client", wrapTableLoad(func() {
				runCommand(b, findMySQLClient(), "--no-defaults", "--local-infile", "--socket="+config.Addr,
					"--user=loader", "--password=secret", db.Schema.Name,
					"-e", "LOAD DATA LOCAL INFILE '"+directory+"/rows.tsv' INTO TABLE t CHARACTER SET utf8mb4")
			})}}
			if embulk, err := embulkcli.FindInstallation(b.Context()); err != nil {
				b.Logf("real Embulk is not measured: %v", err)
			} else if rowCount == 1_000_000 {
				variants = append(variants, variant{"embulk", wrapTableLoad(func() {
					if succeeded, err := embulk.RunJobInDirectory(b.Context(), directory, config, loadConfig); !succeeded {
						b.Fatalf("Embulk failed: %v\n%s", err, runCommand(b, "grep", "-m5", "Exception", filepath.Join(directory, "log")))
					}
				})})
			}
			compareVariants(b, 5, variants...)
			if runtime.GOOS == "linux" {
				peakMemory *= 1024 // Linux reports Maxrss in KiB
			}
			b.ReportMetric(float64(peakMemory)/1e6, "idlab-MB")
		})
	}
}

func findMySQLClient() string {
	if _, err := exec.LookPath("mysql"); err != nil {
		return "mariadb"
	}
	return "mysql"
}
