// Package bench measures the ratios in docs/speed.md. Each benchmark times idlab and its alternative in interleaved
// rounds, and checks the results of both.
package bench

import (
	"os/exec"
	"slices"
	"strings"
	"testing"
	"time"

	"idlab/harness/labtest/assert"
	"idlab/harness/timing"
)

// variant is one side of a comparison. run calls measure with the part to be timed.
type variant struct {
	name string
	run  func(measure func(func()))
}

// compareVariants reports each variant's median time, and the median ratio of its time to the first variant's.
func compareVariants(b *testing.B, roundCount int, variants ...variant) {
	seconds := make([][]float64, len(variants))
	for round := range roundCount {
		for offset := range variants {
			i := (round + offset) % len(variants)
			variants[i].run(func(work func()) {
				start := time.Now()
				work()
				seconds[i] = append(seconds[i], time.Since(start).Seconds())
			})
		}
	}
	b.ReportMetric(0, "ns/op")
	for i, v := range variants {
		if b.ReportMetric(timing.EstimateMedian(seconds[i]).Median, v.name+"-s"); i > 0 {
			b.ReportMetric(timing.CompareSamples(seconds[i], seconds[0]).WallRatio.Median, v.name+"/"+variants[0].name)
		}
	}
}

// idlabPath is the binary that `make bench` builds.
const idlabPath = "../bin/idlab"

// runCommand runs a program that must succeed, and returns its combined output.
func runCommand(b *testing.B, command ...string) string {
	b.Helper()
	output, err := exec.CommandContext(b.Context(), command[0], command[1:]...).CombinedOutput()
	if err != nil {
		b.Fatalf("%s: %v\n%s", command[0], err, output)
	}
	return string(output)
}

func BenchmarkCommandsWithNoServer(b *testing.B) {
	for _, command := range []string{"--version", "list", "doctor", "decode 5629499534213120", "forecast --rows 1000000 --every 5m", "render --check --out ../results"} {
		b.Run(strings.Fields(command)[0], func(b *testing.B) {
			compareVariants(b, 21, variant{"idlab", func(measure func(func())) {
				measure(func() {
					assert.Contains(b, runCommand(b, slices.Concat([]string{idlabPath}, strings.Fields(command))...), "\n")
				})
			}})
		})
	}
}
