// Package timedtest provides synthetic timings for tests of verdicts and pages.
package timedtest

import (
	"maps"
	"reflect"
	"testing"

	"idlab/experiments/mysql/timedloads"
	"idlab/harness/lab"
	"idlab/harness/labtest"
	"idlab/harness/labtest/assert"
	"idlab/harness/record"
	"idlab/harness/timing"
)

// NewMeasurement returns timing.MinRounds samples that cycle through seconds, with table and index sizes of 10 MB.
func NewMeasurement(seconds ...float64) timedloads.Measurement {
	measurement := timedloads.Measurement{TableBytes: 10 << 20, IndexBytes: 10 << 20}
	for round := range timing.MinRounds {
		measurement.WallTime = append(measurement.WallTime, seconds[round%len(seconds)])
	}
	return measurement
}

// Compared with Baseline, these are timing.CostNotHigher, timing.CostHigher and timing.CostInconclusive.
var (
	Baseline = NewMeasurement(1)
	Slower   = NewMeasurement(2)
	Noisy    = NewMeasurement(0.7, 1.6)
)

// Compared with Baseline, the intervals of these end just above, just below and on both sides of 1+timing.CostMargin.
var (
	AboveMargin  = NewMeasurement(1.101, 1.13)
	BelowMargin  = NewMeasurement(0.99, 1.099)
	AcrossMargin = NewMeasurement(1.099, 1.13)
)

// WithCPUTime returns a copy of measurement in which every round has a CPU time of seconds.
func WithCPUTime(measurement timedloads.Measurement, seconds float64) timedloads.Measurement {
	measurement.CPUTime = new(NewMeasurement(seconds).WallTime)
	return measurement
}

// ReplaceObservation returns a copy of original with the facts, samples and verdicts of observation.
func ReplaceObservation(t *testing.T, original *record.Record, observation lab.Observation) *record.Record {
	t.Helper()
	r := *original
	r.Facts, r.Samples, r.Params, r.Claims = map[string]string{}, map[string][]float64{}, maps.Clone(original.Params), nil
	assert.NoError(t, r.StoreObservation(reflect.ValueOf(observation)))
	for _, claim := range original.Claims {
		result := observation.EvaluateClaims()[claim.ID]
		claim.Verdict, claim.Reason, claim.Control = result.Verdict, result.Reason, result.Control
		r.Claims = append(r.Claims, claim)
	}
	return &r
}

// RunSmallExperiment runs an experiment at a size too small for reliable timings. It checks that the server had default
// durability, and that the page covers the record.
func RunSmallExperiment(t *testing.T, experiment *lab.Experiment, server string) *record.Record {
	t.Helper()
	r := labtest.RunExperiment(t, experiment, server, "rows=200", "rounds=6")
	if actual := r.Server.Settings["innodb_flush_log_at_trx_commit"]; actual != "1" {
		t.Errorf("got innodb_flush_log_at_trx_commit=%s, expected 1", actual)
	}
	labtest.RenderPage(t, experiment, r)
	return r
}
