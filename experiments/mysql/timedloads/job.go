// Package timedloads provides what the timed experiments share: a load like the article's, interleaved measurement of
// its variants, and chart elements for the ratios.
package timedloads

import (
	"fmt"
	"math/bits"
	"strings"

	"idlab/harness/embulk"
	"idlab/harness/lab"
	"idlab/harness/timing"
)

// NewParams returns the "rows" and "rounds" parameters with the given defaults.
func NewParams(rows, roundCount uint64) []lab.Param {
	return []lab.Param{
		lab.Count("rows", rows, 100, 10_000_000, "rows in each load (the article has 1,000,000)"),
		lab.Count("rounds", roundCount, timing.MinRounds, 1000, "times each way is measured"),
	}
}

// GetReducedRoundCount returns the round count for a comparison with a large expected difference.
func GetReducedRoundCount(roundCount int) int { return max(timing.MinRounds, roundCount/3) }

// KeyGenerator returns the key of row n. The keys are distinct and have the same number of digits.
type KeyGenerator func(n uint64) uint64

// GenerateSequentialKey is a KeyGenerator for ascending keys.
func GenerateSequentialKey(n uint64) uint64 { return 1<<62 + n }

// GenerateRandomKey is a KeyGenerator for pseudorandom keys. They are distinct because bit reversal and multiplication
// by an odd number are bijections.
func GenerateRandomKey(n uint64) uint64 {
	return 1<<62 + (bits.Reverse64(n*0x9E3779B97F4A7C15<<2)*0x2545F4914F6CDD1D)&(1<<62-1)
}

// RowSpec describes the input of a load. Each row has an integer k, a string code and a boolean active.
type RowSpec struct {
	Count int
	// Key and Code generate the values of the columns k and code.
	Key, Code  KeyGenerator
	CodeLength int
}

// LoadSpec is a job in Embulk's replace mode, which the article's author chose.
type LoadSpec struct {
	Rows RowSpec
	// Constraint and AfterLoad are the options create_table_constraint and after_load.
	Constraint, AfterLoad string
}

func (l LoadSpec) newJob() embulk.Job {
	const hexDigits = 16
	rows := l.Rows
	padding := strings.Repeat("x", rows.CodeLength-hexDigits)
	return embulk.Job{
		Table: "items", Mode: embulk.Replace, DisableLoadData: true,
		CreateTableConstraint: l.Constraint, AfterLoad: l.AfterLoad,
		Columns: []embulk.Column{
			{Name: "k", Type: embulk.Long}, {Name: "code", Type: embulk.String}, {Name: "active", Type: embulk.Boolean},
		},
		ColumnTypes: map[string]string{
			"k":    "BIGINT NOT NULL",
			"code": fmt.Sprintf("VARCHAR(%d) CHARACTER SET ascii COLLATE ascii_bin", rows.CodeLength),
		},
		Files: embulk.NewGeneratedFiles(uint64(rows.Count), func(line []byte, n uint64) []byte {
			return fmt.Appendf(line, `{"k":%d,"code":"%x%s","active":%t}`, rows.Key(n), rows.Code(n), padding, n%2 == 0)
		}),
	}
}
