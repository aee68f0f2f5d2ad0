package policies

import (
	"fmt"
	"maps"
	"slices"

	"idlab/harness/idspace"
	"idlab/harness/lab"
	"idlab/harness/record"
	"idlab/harness/units"
)

// idsPerSwitch is the number of entities saved after each change of policy.
const idsPerSwitch = 3

// Observation is the data of one run.
type Observation struct {
	EntityCount int `param:"entities"`

	// FailedCounts and OverwrittenCounts are keyed by Trial.String. They lack the trials that the server cannot run.
	FailedCounts      map[string]int `fact:"migration.*.failed"`
	OverwrittenCounts map[string]int `fact:"migration.*.overwritten"`
	// CollisionsAfterReserve is for a mixed source and a scattered destination in which every key was reserved.
	CollisionsAfterReserve map[WriteMethod]int `fact:"reserved.*.collisions"`

	// Counters is nil if the server has only one policy.
	Counters *CounterResult `fact:"switching"`
	// Range is nil if the server does not implement the App Engine API.
	Range *RangeResult `fact:"range"`
}

// CounterResult has the IDs of one database whose policy alternates.
type CounterResult struct {
	// IDs has idsPerSwitch IDs for each of the policies legacy, scattered, legacy and scattered.
	IDs               []int64 `fact:"ids"`
	FirstIDAfterReset int64   `fact:"first_id_after_reset"`
}

// RangeResult has the collisions that remain after AllocateIDRange from 1 to the largest copied ID.
type RangeResult struct {
	// ReportsCollision is set if every call returned KeyRangeCollisionError.
	ReportsCollision         bool `fact:"reports_collision"`
	LegacyPutCollisions      int  `fact:"legacy.put_collisions"`
	LegacyAllocateCollisions int  `fact:"legacy.allocate_collisions"`
	ScatteredPutCollisions   int  `fact:"scattered.put_collisions"`
	// NextAllocatedID is what AllocateIDs returns after the call over scattered IDs.
	NextAllocatedID int64 `fact:"scattered.next_allocated_id"`
}

// Validate implements lab.Validator.
func (o Observation) Validate() error {
	for _, trial := range listTrials() {
		_, hasOverwrittenCount := o.OverwrittenCounts[trial.String()]
		isRequired := (trial.Method == MethodPut && (trial.Destination == switchedPut.Destination || o.Counters != nil)) ||
			(trial.Method == MethodAppEngineAllocate && o.Range != nil)
		switch {
		case o.hasTrial(trial) != hasOverwrittenCount || (isRequired && !hasOverwrittenCount):
			return fmt.Errorf("migration.%s needs both failed and overwritten", trial)
		case o.countCollisions(trial) > 2*o.EntityCount:
			return fmt.Errorf("migration.%s has %d collisions, for %d entities", trial, o.countCollisions(trial), o.EntityCount)
		}
	}
	if o.Counters != nil && len(o.Counters.IDs) != 4*idsPerSwitch {
		return fmt.Errorf("switching.ids has %d IDs, expected %d", len(o.Counters.IDs), 4*idsPerSwitch)
	}
	for _, method := range writeMethods {
		if _, exists := o.CollisionsAfterReserve[method]; !exists && o.hasTrial(Trial{SourceMixed, switchedPut.Destination, method}) {
			return fmt.Errorf("reserved.%s.collisions is missing", method)
		}
	}
	return nil
}

func (o Observation) hasTrial(trial Trial) bool {
	_, exists := o.FailedCounts[trial.String()]
	return exists
}

func (o Observation) countCollisions(trial Trial) int {
	return o.FailedCounts[trial.String()] + o.OverwrittenCounts[trial.String()]
}

// CountSwitchedOverwrites returns the originals that App Engine's AllocateIDs and Put overwrote after a migration from legacy to scattered.
func (o Observation) CountSwitchedOverwrites() int {
	return o.OverwrittenCounts[switchedAllocate.String()]
}

// HasCloudClient reports whether the Cloud client's AllocateIDs was tested.
func (o Observation) HasCloudClient() bool {
	return o.hasTrial(Trial{SourceScattered, scatteredPut.Destination, MethodCloudAllocate})
}

// HonorsReservations reports whether no method collided after every key was reserved.
func (o Observation) HonorsReservations() bool {
	return slices.Max(slices.Collect(maps.Values(o.CollisionsAfterReserve))) == 0
}

// HasIndependentCounters reports whether each policy continued its own sequence 1, 2, 3… across the changes.
func (c CounterResult) HasIndependentCounters() bool {
	for i, id := range c.IDs {
		turn := i / idsPerSwitch
		expected := uint64(turn/2*idsPerSwitch + i%idsPerSwitch + 1)
		if turn%2 == 1 {
			expected = idspace.EncodeScatteredID(expected)
		}
		if uint64(id) != expected {
			return false
		}
	}
	return true
}

// EvaluateClaims implements lab.Observation.
func (o Observation) EvaluateClaims() lab.ClaimResults {
	evaluateProtection := func(collisionCount int) lab.ClaimResult {
		return lab.Holds(collisionCount == 0, "%s of %s collided.", units.FormatCount(collisionCount), units.FormatQuantity(o.EntityCount, "write"))
	}
	noAppEngineAPI := lab.NewClaimResult(record.Inconclusive, "This server does not implement the App Engine API.")
	results := lab.ClaimResults{
		"scattered-protects-put": evaluateProtection(o.countCollisions(switchedPut)).
			WithControl("after a migration of scattered IDs, the same Puts collide", lab.PassIf(o.countCollisions(scatteredPut) > 0)),
		"two-counters":                lab.NewClaimResult(record.Inconclusive, "This server has only the scattered policy."),
		"scattered-protects-allocate": noAppEngineAPI,
		"range-protects-legacy":       noAppEngineAPI,
		"range-protects-scattered":    noAppEngineAPI,
	}
	if o.Counters != nil {
		results["two-counters"] = lab.Holds(o.Counters.HasIndependentCounters(), "The IDs were %v.", o.Counters.IDs).
			WithControl("a reset restarts the counter", lab.PassIf(o.Counters.FirstIDAfterReset == o.Counters.IDs[0]))
	}
	if o.Range != nil {
		const control = "without the call, the same writes collide"
		results["scattered-protects-allocate"] = evaluateProtection(o.countCollisions(switchedAllocate)).
			WithControl("the same writes collide under the legacy policy, and not with scattered source IDs",
				lab.PassIf(o.countCollisions(legacyAllocate) > 0 && o.countCollisions(scatteredAllocate) == 0))
		results["range-protects-legacy"] = evaluateProtection(max(o.Range.LegacyPutCollisions, o.Range.LegacyAllocateCollisions)).
			WithControl(control, lab.PassIf(o.countCollisions(legacyPut) > 0 && o.countCollisions(switchedAllocate) > 0))
		results["range-protects-scattered"] = evaluateProtection(o.Range.ScatteredPutCollisions).
			WithControl(control, lab.PassIf(o.countCollisions(scatteredPut) > 0))
	}
	return results
}

// GetOutcome implements lab.Observation. If every trial is as the page explains it, the outcome is the effect of a colliding Put.
func (o Observation) GetOutcome() lab.Outcome {
	isPutRejected := o.FailedCounts[scatteredPut.String()] > 0
	for _, trial := range listTrials() {
		var expectedFailed int
		expectedOverwritten := trial.predictCollisions(o.EntityCount)
		if trial.Method == MethodPut && isPutRejected {
			expectedFailed, expectedOverwritten = expectedOverwritten, 0
		}
		if o.hasTrial(trial) && (o.FailedCounts[trial.String()] != expectedFailed || o.OverwrittenCounts[trial.String()] != expectedOverwritten) {
			return lab.OutcomeUnexpected
		}
	}
	switch {
	case o.Counters != nil && (!o.Counters.HasIndependentCounters() || o.Counters.FirstIDAfterReset != 1):
		return lab.OutcomeUnexpected
	case o.Range != nil && !o.Range.protectsOnlyLegacyIDs(o.EntityCount):
		return lab.OutcomeUnexpected
	case isPutRejected:
		return "refused"
	}
	return "overwrote"
}

func (r RangeResult) protectsOnlyLegacyIDs(entityCount int) bool {
	return r.ReportsCollision && r.LegacyPutCollisions == 0 && r.LegacyAllocateCollisions == 0 &&
		r.ScatteredPutCollisions == entityCount && r.NextAllocatedID > idspace.ScatteredBase
}
