package idspace

import "math/bits"

const (
	// ScatteredBase is the exclusive lower bound of Datastore's scattered range.
	ScatteredBase = 1 << 52
	// MaxExactFloatInteger is 2^53. A float64, and so a JavaScript number, represents every integer up to it exactly.
	MaxExactFloatInteger = 1 << 53
	// MaxScatteredCounter is the number of scattered IDs.
	MaxScatteredCounter = 1<<51 - 1
)

// EncodeScatteredID returns ScatteredBase plus counter with its 51 bits reversed. Counters start at 1.
func EncodeScatteredID(counter uint64) uint64 { return ScatteredBase + bits.Reverse64(counter<<13) }

// DecodeScatteredID is the inverse of EncodeScatteredID. ok is false if id is outside the scattered range.
func DecodeScatteredID(id uint64) (counter uint64, ok bool) {
	if id <= ScatteredBase || id > ScatteredBase+MaxScatteredCounter {
		return 0, false
	}
	return bits.Reverse64(id-ScatteredBase) >> 13, true
}

// EstimateRandomCollisions returns the expected number of collisions between drawCount uniformly random scattered IDs
// and storedCount stored ones.
func EstimateRandomCollisions(storedCount, drawCount uint64) float64 {
	return float64(storedCount) * float64(drawCount) / MaxScatteredCounter
}

// MaxPlausibleCounter is 2^45, or 1/64 of the scattered counters. At a million IDs per second an allocator would need a
// year to reach it, so an ID with a larger counter is treated as manually assigned.
const MaxPlausibleCounter = 1 << 45

// Origin is the likely source of a numeric ID, inferred from its value only.
type Origin string

// The values of Origin. Small IDs that an application assigned are indistinguishable from OriginLegacy.
const (
	OriginScattered Origin = "scattered"
	OriginLegacy    Origin = "legacy"
	// OriginHighCounter is an ID whose counter exceeds MaxPlausibleCounter.
	OriginHighCounter Origin = "high_counter"
	// OriginNeverAllocated is an ID outside the ranges of both allocators.
	OriginNeverAllocated Origin = "never_allocated"
)

// IsManuallyAssigned reports whether an application must have chosen the ID itself.
func (o Origin) IsManuallyAssigned() bool { return o == OriginHighCounter || o == OriginNeverAllocated }

// ClassifyID returns the origin of id, and its counter, or 0 if it has none. The counter of a legacy ID is the ID
// itself.
func ClassifyID(id int64) (origin Origin, counter uint64) {
	if id <= 0 {
		return OriginNeverAllocated, 0
	}
	counter, isScattered := DecodeScatteredID(uint64(id))
	switch {
	case isScattered:
		origin = OriginScattered
	case id < ScatteredBase:
		origin, counter = OriginLegacy, uint64(id)
	default:
		return OriginNeverAllocated, 0
	}
	if counter > MaxPlausibleCounter {
		return OriginHighCounter, counter
	}
	return origin, counter
}
