package datastore

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"cloud.google.com/go/datastore"

	"idlab/harness/idspace"
)

const (
	idsPerKind = 5
	// MaxKeysPerCall is the batch size of Google's own tools. It keeps the longest keys within the 10 MiB request
	// limit.
	MaxKeysPerCall = 500
)

// CheckAllocator allocates idsPerKind IDs for each kind that has numeric IDs, and sets the report's verdict. It runs
// after the scan, so that IDs issued during the scan are behind the allocator.
func (a *Auditor) CheckAllocator(ctx context.Context, report *Report) error {
	numericKinds := slices.DeleteFunc(slices.Clone(report.Kinds), func(k *Kind) bool { return k.lowestKey == nil })
	// If kinds share a counter, this order is the most likely to hit a stored ID.
	slices.SortStableFunc(numericKinds, func(a, b *Kind) int { return cmp.Compare(a.lowestCounter, b.lowestCounter) })
	var probe reservationProbe
	if a.options.IsEmulator && len(numericKinds) > 0 {
		var err error
		if probe, err = a.probeReservation(ctx, numericKinds[0]); err != nil {
			return err
		}
	}
	consumedKeys := probe.consumedKeys
	for kinds := range slices.Chunk(numericKinds, MaxKeysPerCall/idsPerKind) {
		if err := a.checkNewIDs(ctx, kinds, consumedKeys); err != nil {
			return err
		}
		consumedKeys = nil
		report.AllocatedCount += uint64(len(kinds) * idsPerKind)
	}

	// Legacy and scattered IDs have separate counters, and an allocated ID shows only its own. The two emulators are
	// distinguished by the probe. The Firestore emulator applies reservations and has no legacy counter. The Datastore
	// emulator ignores them, and derives the scattered IDs of AllocateIDs from another counter than Put's.
	isFirestoreEmulator := probe.isApplied
	isDatastoreEmulator := a.options.IsEmulator && !probe.isApplied
	for _, kind := range numericKinds {
		for origin, highestStored := range map[idspace.Origin]uint64{idspace.OriginScattered: kind.HighestScattered, idspace.OriginLegacy: kind.HighestLegacy} {
			counter, isObserved := kind.allocatedCounters[origin]
			if isObserved && highestStored > counter {
				kind.CounterAhead = max(kind.CounterAhead, highestStored)
			}
			switch {
			case highestStored == 0:
			case origin == idspace.OriginScattered && (!isObserved || isDatastoreEmulator):
				report.HasHiddenCounter = true
			case origin == idspace.OriginLegacy && !isObserved && !isFirestoreEmulator:
				report.HasHiddenLegacyCounter = true
			}
		}
	}

	switch {
	case report.hasKind(hasCollision):
		report.Verdict = VerdictCollision
	case report.hasKind(isAhead) || report.HasHiddenCounter || report.HasHiddenLegacyCounter || !report.IsComplete():
		report.Verdict = VerdictUnknown
	default:
		report.Verdict = VerdictClear
	}
	return ctx.Err()
}

// reservationProbe is the result of reserving an ID just ahead of the allocator.
type reservationProbe struct {
	// isApplied is true if the allocator skipped to the ID after the reserved one.
	isApplied bool
	// consumedKeys are the keys that the allocator issued or skipped. They count towards their kind's idsPerKind.
	consumedKeys []*datastore.Key
}

// probeReservation tests whether reserving a scattered ID advances the counter that AllocateIDs shows.
func (a *Auditor) probeReservation(ctx context.Context, kind *Kind) (probe reservationProbe, err error) {
	template := []*datastore.Key{kind.newIncompleteKey()}
	probe.consumedKeys, err = a.allocateIDs(ctx, template)
	if err != nil {
		return probe, err
	}
	// With two skipped IDs, one concurrent write or retried call is not mistaken for the reservation's effect.
	const skipCount = 2
	origin, counter := idspace.ClassifyID(probe.consumedKeys[0].ID)
	if origin != idspace.OriginScattered {
		return probe, nil
	}
	var skippedKeys []*datastore.Key
	for offset := range uint64(skipCount) {
		key := kind.newIncompleteKey()
		key.ID = int64(idspace.EncodeScatteredID(counter + 1 + offset))
		skippedKeys = append(skippedKeys, key)
	}
	// The parent is omitted, because reserving a manually assigned ancestor can exhaust the allocator.
	rootKey := *skippedKeys[skipCount-1]
	rootKey.Parent = nil
	err = a.CallWithRetry(ctx, "reserve IDs", func(ctx context.Context) error {
		return a.client.ReserveIDs(ctx, []*datastore.Key{&rootKey})
	})
	if err != nil {
		return probe, err
	}
	nextKeys, err := a.allocateIDs(ctx, template)
	if err != nil {
		return probe, err
	}
	if probe.isApplied = nextKeys[0].ID == int64(idspace.EncodeScatteredID(counter+skipCount+1)); probe.isApplied {
		probe.consumedKeys = append(probe.consumedKeys, skippedKeys...)
	}
	probe.consumedKeys = append(probe.consumedKeys, nextKeys...)
	return probe, nil
}

// newIncompleteKey returns a key without an ID, under the parent of the kind's lowestKey.
func (k *Kind) newIncompleteKey() *datastore.Key {
	return &datastore.Key{Namespace: k.lowestKey.Namespace, Kind: k.Kind, Parent: k.lowestKey.Parent}
}

func (a *Auditor) allocateIDs(ctx context.Context, incomplete []*datastore.Key) (allocated []*datastore.Key, err error) {
	err = a.CallWithRetry(ctx, "allocate IDs", func(ctx context.Context) (err error) {
		allocated, err = a.client.AllocateIDs(ctx, incomplete)
		if err == nil && len(allocated) != len(incomplete) {
			return fmt.Errorf("AllocateIDs returned %d keys, expected %d", len(allocated), len(incomplete))
		}
		return err
	})
	return allocated, err
}

func (r *Report) hasKind(test func(*Kind) bool) bool { return slices.ContainsFunc(r.Kinds, test) }

func hasCollision(k *Kind) bool { return k.CollidingKeys != nil }
func isAhead(k *Kind) bool      { return k.CounterAhead > 0 }

// checkNewIDs allocates IDs for each kind, and looks up whether they are stored. consumedKeys are the first kind's.
func (a *Auditor) checkNewIDs(ctx context.Context, kinds []*Kind, consumedKeys []*datastore.Key) error {
	var incomplete []*datastore.Key
	for _, kind := range kinds {
		incomplete = append(incomplete, slices.Repeat([]*datastore.Key{kind.newIncompleteKey()}, idsPerKind)...)
	}
	allocated, err := a.allocateIDs(ctx, incomplete[len(consumedKeys):])
	if err != nil {
		return err
	}
	allocated = slices.Concat(consumedKeys, allocated)
	var isStored []bool
	err = a.CallWithRetry(ctx, "look up the new IDs", func(ctx context.Context) (err error) {
		isStored, err = a.lookUpKeys(ctx, allocated)
		return err
	})
	if err != nil {
		return err
	}
	for i, key := range allocated {
		kind := kinds[i/idsPerKind]
		origin, counter := idspace.ClassifyID(key.ID)
		kind.allocatedCounters[origin] = max(kind.allocatedCounters[origin], counter)
		kind.AllocatorCounter = max(kind.AllocatorCounter, counter)
		if isStored[i] {
			kind.CollidingKeys = append(kind.CollidingKeys, FormatKey(key))
		}
	}
	return nil
}

func (a *Auditor) lookUpKeys(ctx context.Context, keys []*datastore.Key) ([]bool, error) {
	isStored := slices.Repeat([]bool{true}, len(keys))
	err := a.client.GetMulti(ctx, keys, make([]discardedEntity, len(keys)))
	keyErrors, isMultiError := errors.AsType[datastore.MultiError](err)
	if !isMultiError {
		return isStored, err
	}
	for i, keyErr := range keyErrors {
		if errors.Is(keyErr, datastore.ErrNoSuchEntity) {
			isStored[i] = false
		} else if keyErr != nil {
			return nil, keyErr
		}
	}
	return isStored, nil
}

// discardedEntity is an entity whose properties are not loaded.
type discardedEntity struct{}

func (*discardedEntity) Load([]datastore.Property) error     { return nil }
func (*discardedEntity) Save() ([]datastore.Property, error) { return nil, errors.ErrUnsupported }
