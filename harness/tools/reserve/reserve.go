// Package reserve reserves every stored ID, so that a Datastore's allocator issues none of them again. It never writes
// or deletes an entity, so it is safe to interrupt and to run again.
package reserve

import (
	"context"
	"hash/maphash"
	"slices"

	"cloud.google.com/go/datastore"
	"golang.org/x/sync/errgroup"

	datastoreaudit "idlab/harness/tools/audit/datastore"
)

const maxConcurrentCalls = 8

// Options select the keys to reserve. The zero value reserves all.
type Options struct {
	datastoreaudit.Options
	// DryRun only reads: it neither reserves nor allocates.
	DryRun bool
	// SkipChecks skips the checks, which advance the allocator, so that the effect of reserving alone can be measured.
	SkipChecks bool
}

// Result is what was reserved, and what the checks found. A dry run has no verdict.
type Result struct {
	DryRun bool `json:"dry_run"`
	// ReservedCount is the number of keys that the server accepted, or that a dry run would send.
	ReservedCount uint64 `json:"reserved,string"`
	// KeysChanged is true if a second scan found other keys than the first, which may then not be reserved.
	KeysChanged bool `json:"keys_changed,omitempty"`
	*datastoreaudit.Report
}

// Run reserves the stored IDs, checks that new IDs are free, and scans again to check that no key arrived meanwhile. A
// server may accept reservations and ignore them, so success is the verdict clear and not a nil error.
func Run(ctx context.Context, client *datastore.Client, options Options) (*Result, error) {
	auditor := datastoreaudit.NewAuditor(client, options.Options)
	result := &Result{DryRun: options.DryRun}

	// Pages are reserved while later ones are read. A full group blocks the scan, which bounds memory.
	calls, groupCtx := errgroup.WithContext(ctx)
	calls.SetLimit(maxConcurrentCalls)
	seed := maphash.MakeSeed()
	var scannedDigest uint64
	report, scanErr := auditor.ScanKeys(groupCtx, func(page []*datastore.Key) error {
		scannedDigest += sumKeyHashes(seed, page)
		keys := listReservableKeys(page)
		result.ReservedCount += uint64(len(keys))
		if options.DryRun {
			return nil
		}
		for batch := range slices.Chunk(keys, datastoreaudit.MaxKeysPerCall) {
			send := func(ctx context.Context) error { return client.ReserveIDs(ctx, batch) }
			calls.Go(func() error { return auditor.CallWithRetry(groupCtx, "reserve IDs", send) })
		}
		return nil
	})
	// A failed call cancels the scan, so its error is the cause.
	if err := calls.Wait(); err != nil {
		return nil, err
	}
	if scanErr != nil {
		return nil, scanErr
	}
	result.Report = report
	if options.DryRun || options.SkipChecks {
		return result, nil
	}
	if err := auditor.CheckAllocator(ctx, report); err != nil {
		return nil, err
	}
	if report.Verdict == datastoreaudit.VerdictCollision {
		return result, nil
	}

	// A scan is in key order, so it misses an entity that is written behind its position, as by a running copy.
	var rescannedDigest uint64
	_, err := auditor.ScanKeys(ctx, func(page []*datastore.Key) error {
		rescannedDigest += sumKeyHashes(seed, page)
		return nil
	})
	if err != nil {
		return nil, err
	}
	if result.KeysChanged = rescannedDigest != scannedDigest; result.KeysChanged {
		report.Verdict = datastoreaudit.VerdictUnknown
	}
	return result, nil
}

// sumKeyHashes returns a digest of a set of keys that does not depend on their order or on page boundaries.
func sumKeyHashes(seed maphash.Seed, keys []*datastore.Key) (sum uint64) {
	for _, key := range keys {
		sum += hashKey(seed, key)
	}
	return sum
}

func hashKey(seed maphash.Seed, key *datastore.Key) uint64 {
	if key == nil {
		return 0
	}
	type pathElement struct {
		namespace, kind, name string
		id                    int64
		parentHash            uint64
	}
	return maphash.Comparable(seed, pathElement{key.Namespace, key.Kind, key.Name, key.ID, hashKey(seed, key.Parent)})
}

func listReservableKeys(page []*datastore.Key) []*datastore.Key {
	var keys []*datastore.Key
	for _, stored := range page {
		key := removeManualElements(stored)
		// A name at the end of a path has nothing to reserve, but its ancestors may.
		for key != nil && key.Name != "" {
			key = key.Parent
		}
		if key != nil {
			keys = append(keys, key)
		}
	}
	return slices.CompactFunc(keys, (*datastore.Key).Equal)
}

// removeManualElements returns the path without its manually assigned elements. Such an element would fail the call or
// exhaust the allocator, even as an ancestor, but the IDs above and below it must still be reserved.
func removeManualElements(key *datastore.Key) *datastore.Key {
	if key == nil {
		return nil
	}
	parent := removeManualElements(key.Parent)
	if datastoreaudit.IsManuallyAssigned(key) {
		return parent
	}
	element := *key
	element.Parent = parent
	return &element
}
