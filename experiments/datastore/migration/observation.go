package migration

import (
	"fmt"
	"slices"

	"idlab/experiments/datastore/fixtures"
	"idlab/harness/idspace"
	"idlab/harness/lab"
	"idlab/harness/units"
)

// Observation is the data of one run.
type Observation struct {
	EntityCount int `param:"entities"`

	Policy fixtures.Policy `fact:"policy"`
	// The first IDs that each database allocated, in order.
	SourceIDs      []int64 `fact:"source_ids"`
	DestinationIDs []int64 `fact:"destination_ids"`

	PutCount         int `fact:"puts"`
	FailedPutCount   int `fact:"failed_puts"`
	OverwrittenCount int `fact:"overwritten"`

	Control PutResult `fact:"control"`
	// Restored is the result after an export and import, and nil on a server that has none. No verdict depends on it,
	// because it varies with the emulator's version.
	Restored *PutResult `fact:"restored"`
}

// PutResult is the result of the control or of the restore test.
type PutResult struct {
	PutCount       int `fact:"puts"`
	CollisionCount int `fact:"collisions"`
}

// CountCollisions returns the number of Puts that were allocated an original's ID.
func (o Observation) CountCollisions() int { return o.FailedPutCount + o.OverwrittenCount }

// HasDifferentPolicies reports whether the destination allocated IDs of another policy than the source's. Such IDs
// cannot collide, whether or not the counter was copied.
func (o Observation) HasDifferentPolicies() bool {
	// The ID of a failed Put is 0 if the error does not contain it.
	return slices.ContainsFunc(o.DestinationIDs, func(id int64) bool {
		return id != 0 && fixtures.IsScattered(id) != (o.Policy == fixtures.PolicyScattered)
	})
}

// ComputeRandomCollisionOdds returns n such that one run in n would have a collision if scattered IDs were random.
func (o Observation) ComputeRandomCollisionOdds() uint64 {
	return uint64(1 / idspace.EstimateRandomCollisions(uint64(o.EntityCount), uint64(o.PutCount)))
}

// Validate implements lab.Validator.
func (o Observation) Validate() error {
	switch {
	case len(o.SourceIDs) != min(o.EntityCount, sampleSize):
		return fmt.Errorf("source_ids has %d IDs, expected %d", len(o.SourceIDs), min(o.EntityCount, sampleSize))
	case o.PutCount < o.EntityCount || o.PutCount > getMaxPutCount(o.EntityCount):
		return fmt.Errorf("puts is %d, expected %d to %d", o.PutCount, o.EntityCount, getMaxPutCount(o.EntityCount))
	case o.OverwrittenCount > o.EntityCount:
		return fmt.Errorf("overwritten (%d) exceeds entities (%d)", o.OverwrittenCount, o.EntityCount)
	case o.FailedPutCount > o.PutCount:
		return fmt.Errorf("failed_puts (%d) exceeds puts (%d)", o.FailedPutCount, o.PutCount)
	}
	return nil
}

// EvaluateClaims implements lab.Observation.
func (o Observation) EvaluateClaims() lab.ClaimResults {
	const control = "the same Puts in the source, which kept its allocator"
	const differentPolicies = "The two databases have different ID policies, so their IDs cannot collide."
	controlPassed := o.Control.CollisionCount == 0
	collided := units.FormatCount(o.CountCollisions()) + " of " + units.FormatQuantity(o.PutCount, "Put")
	return lab.ClaimResults{
		"D4": lab.Holds(o.CountCollisions() > 0, "After a copy, %s got an ID that was in use.", collided).
			MarkInconclusiveIf(o.HasDifferentPolicies(), differentPolicies).
			WithControl(control, lab.PassIf(controlPassed)),
		"D5": lab.Holds(100*o.CountCollisions() < o.PutCount, "%s collided; rare means under 1%%.", collided).
			MarkInconclusiveIf(o.Policy != fixtures.PolicyScattered, "These IDs are not scattered.").
			MarkInconclusiveIf(o.HasDifferentPolicies(), differentPolicies).
			WithControl(control, lab.PassIf(controlPassed)),
	}
}

// GetOutcome implements lab.Observation.
func (o Observation) GetOutcome() lab.Outcome {
	switch {
	case o.Control.CollisionCount > 0:
		return lab.OutcomeUnexpected
	case o.FailedPutCount == o.EntityCount && o.OverwrittenCount == 0:
		return "refused"
	case o.FailedPutCount == 0 && o.OverwrittenCount == o.EntityCount:
		return "overwrote"
	case o.Restored != nil:
		return lab.OutcomeUnexpected // the page describes the other outcomes only for external databases
	case o.CountCollisions() == 0 && o.HasDifferentPolicies():
		return "different-policies"
	case o.CountCollisions() == 0:
		return "no-collisions"
	}
	return "partial-collisions"
}
