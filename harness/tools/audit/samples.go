package audit

import (
	"slices"
	"strconv"
)

const (
	// sampleRowCount is the number of rows read from the start of a table, and from the end of an index.
	sampleRowCount = 100
	// controlCount is the number of arbitrary IDs that are looked up to see whether any number would match.
	controlCount = 20
	// minDistinctiveID is the lowest ID that is evidence by itself. Smaller numbers occur in every kind of column.
	minDistinctiveID = 10_000
)

// valueSample holds distinct values of a column.
type valueSample struct {
	// ids are the positive values in ascending order.
	ids     []uint64
	hasZero bool
	// includesLargest is true if the end of an index was read.
	includesLargest bool
}

// readSample reads at most 2×sampleRowCount rows. The sample is empty if the server rejects a query.
func readSample(reader ValueReader, column ColumnRef) (valueSample, error) {
	values, includesLargest, err := reader.ReadSample(column, sampleRowCount)
	sample := valueSample{includesLargest: includesLargest}
	for _, value := range values {
		if id, parseErr := strconv.ParseUint(value, 10, 64); id > 0 {
			sample.ids = append(sample.ids, id)
		} else if parseErr == nil {
			sample.hasZero = true
		}
	}
	slices.Sort(sample.ids)
	sample.ids = slices.Compact(sample.ids)
	return sample, err
}

func (sample valueSample) getLargestID() uint64 {
	if len(sample.ids) == 0 {
		return 0
	}
	return sample.ids[len(sample.ids)-1]
}

func (sample valueSample) isBoolean() bool { return sample.hasZero && sample.getLargestID() == 1 }

// valueEvidence is the strength of a column's values as evidence that it refers to a key, in ascending order.
type valueEvidence int

const (
	// valuesContradict means that most values are not IDs of the key.
	valuesContradict valueEvidence = iota
	valuesInconclusive
	// valuesConsistent means that the values are IDs of the key, as arbitrary numbers could be.
	valuesConsistent
	// valuesConfirm means that the values are IDs of the key, and that this is unlikely to be chance.
	valuesConfirm
)

// compareWithKey looks up the sample's values in the key's index.
func (sample valueSample) compareWithKey(reader ValueReader, key *Column) (valueEvidence, error) {
	largestSampleID, largestKeyID := sample.getLargestID(), ParseUint(key.LargestID)
	switch {
	case largestSampleID == 0 || largestKeyID == 0:
		return valuesInconclusive, nil
	case largestSampleID > max(largestKeyID, key.GetNextID()):
		return valuesContradict, nil // the key has not issued that ID
	}
	ids := slices.Clone(sample.ids)
	for i := range uint64(controlCount) {
		controlID := largestSampleID - (i+1)*(largestSampleID/(2*controlCount+1))
		if !slices.Contains(ids, controlID) {
			ids = append(ids, controlID)
		}
	}
	storedIDs, isKnown, err := reader.FindStoredIDs(key.ColumnRef, ids)
	if !isKnown {
		return valuesInconclusive, err
	}
	var matchCount, controlMatchCount int
	for _, id := range storedIDs {
		if slices.Contains(sample.ids, id) {
			matchCount++
		} else {
			controlMatchCount++
		}
	}

	// If the key has few gaps, any number matches. Then the evidence is that the column has the key's newest IDs.
	isUnlikelyByChance := controlMatchCount <= controlCount/10 || largestSampleID >= largestKeyID-largestKeyID/100
	switch matchPercent := 100 * matchCount / len(sample.ids); {
	case matchPercent < 50:
		return valuesContradict, nil
	case matchPercent < 90:
		return valuesInconclusive, nil
	case isUnlikelyByChance && largestSampleID >= minDistinctiveID:
		return valuesConfirm, nil
	}
	return valuesConsistent, nil
}
