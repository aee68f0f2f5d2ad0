// Package datastore checks whether a Datastore's allocator could issue IDs that are already stored. It never writes or
// deletes an entity.
package datastore

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"time"

	"cloud.google.com/go/datastore"

	"idlab/harness/idspace"
	"idlab/harness/tools/audit"
)

// Options select the keys to scan. The zero value scans the whole database.
type Options struct {
	// Namespaces uses "" for the default namespace.
	Namespaces []string
	Kinds      []string
	// IsEmulator is true if the server is one of Google's emulators.
	IsEmulator bool
	// RetryTimeout is how long one call is retried. The default is three minutes.
	RetryTimeout time.Duration
	// OnProgress receives the number of keys read so far, and OnRetry each error that will be retried.
	OnProgress func(keys uint64)
	OnRetry    func(error)
}

// Verdict is the result for the scanned keys.
type Verdict string

const (
	// VerdictClear means that new IDs were free, and that the allocator is past every stored ID.
	VerdictClear Verdict = "clear"
	// VerdictCollision means that the allocator issued an ID that is stored.
	VerdictCollision Verdict = "taken"
	// VerdictUnknown means that a collision cannot be ruled out.
	VerdictUnknown Verdict = "unknown"
)

// Report is the result of an audit. Its size depends on the number of kinds, not of entities.
type Report struct {
	Verdict Verdict `json:"verdict,omitempty"`
	// IsWholeDatabase is true if the server listed its namespaces, and every kind in them was scanned.
	IsWholeDatabase bool     `json:"whole_database"`
	Namespaces      []string `json:"namespaces"`
	OnlyKinds       []string `json:"only_kinds,omitempty"`
	// NamespaceListError is the server's error if it did not list its namespaces.
	NamespaceListError string `json:"why_namespaces_not_listed,omitempty"`
	// NotFound lists the requested namespaces and kinds that contain no entity.
	NotFound []string `json:"not_found,omitempty"`
	// HasHiddenCounter is true if Put may take scattered IDs from a counter that the check cannot read.
	HasHiddenCounter bool `json:"hidden_counter,omitempty"`
	// HasHiddenLegacyCounter is true if legacy IDs are stored, and the server may have a legacy counter that it does not show.
	HasHiddenLegacyCounter bool    `json:"hidden_legacy_counter,omitempty"`
	Total                  Counts  `json:"total"`
	Kinds                  []*Kind `json:"kinds"`
	// AllocatedCount is the number of IDs that the check consumed.
	AllocatedCount  uint64 `json:"ids_allocated,string"`
	SkippedKeyCount uint64 `json:"left_out_count,string"`
	// SkippedKeys lists at most maxListedSkippedKeys of the keys that SkippedKeyCount counts.
	SkippedKeys []SkippedKey `json:"left_out"`

	byName map[kindName]*Kind
}

const maxListedSkippedKeys = 1000

// Counts classifies entities by their own IDs, regardless of their ancestors' IDs.
type Counts struct {
	Entities         uint64 `json:"entities,string"`
	Scattered        uint64 `json:"scattered,string"`
	Legacy           uint64 `json:"legacy,string"`
	Named            uint64 `json:"named,string"`
	ManuallyAssigned uint64 `json:"hand_picked,string"`
}

// Kind is one kind in one namespace.
type Kind struct {
	Namespace string `json:"namespace"`
	Kind      string `json:"kind"`
	Counts
	// HighestScattered and HighestLegacy are the highest stored counters, including those of ancestors.
	HighestScattered uint64 `json:"highest_scattered_counter,string,omitempty"`
	HighestLegacy    uint64 `json:"highest_legacy_id,string,omitempty"`
	// AllocatorCounter is the highest counter among the IDs that the check allocated.
	AllocatorCounter uint64 `json:"allocator_counter,string,omitempty"`
	// CounterAhead is the highest stored counter that the allocator has not passed, or 0.
	CounterAhead  uint64   `json:"counter_ahead,string,omitempty"`
	CollidingKeys []string `json:"taken,omitempty"`

	// lowestKey is the stored key that a new allocator would reach first.
	lowestKey     *datastore.Key
	lowestCounter uint64
	// allocatedCounters has the highest counter of each origin among the IDs that the check allocated.
	allocatedCounters map[idspace.Origin]uint64
}

type kindName struct{ namespace, kind string }

// SkippedKey is a key whose path has a manually assigned ID.
type SkippedKey struct {
	Namespace string         `json:"namespace"`
	Key       string         `json:"key"`
	ID        int64          `json:"id,string"`
	Reason    idspace.Origin `json:"reason"`
}

// Run scans the keys and checks the allocator.
func Run(ctx context.Context, client *datastore.Client, options Options) (*Report, error) {
	auditor := NewAuditor(client, options)
	report, err := auditor.ScanKeys(ctx, func([]*datastore.Key) error { return nil })
	if err != nil {
		return nil, err
	}
	if err := auditor.CheckAllocator(ctx, report); err != nil {
		return nil, err
	}
	return report, nil
}

// IsComplete reports whether the scan covered every requested namespace and kind.
func (r *Report) IsComplete() bool {
	return r.NamespaceListError == "" && r.NotFound == nil && r.Total.Entities > 0
}

// GetStatus implements audit.Result. A complete scan without a verdict, as in a dry run, is ok.
func (r *Report) GetStatus() (status audit.Status, reason string) {
	switch {
	case r.Verdict == VerdictCollision:
		return audit.StatusDanger, ""
	case !r.IsComplete():
		return audit.StatusIncomplete, "not everything was seen"
	case r.Verdict == VerdictUnknown:
		return audit.StatusIncomplete, "cannot tell whether every new ID will be free"
	}
	return audit.StatusOK, ""
}

func newReport(options Options) *Report {
	return &Report{
		OnlyKinds: sortDistinct(options.Kinds), Namespaces: []string{}, Kinds: []*Kind{}, SkippedKeys: []SkippedKey{},
		byName: map[kindName]*Kind{},
	}
}

func (r *Report) getOrAddKind(key *datastore.Key) *Kind {
	name := kindName{key.Namespace, key.Kind}
	if r.byName[name] == nil {
		r.byName[name] = &Kind{Namespace: FormatNamespace(key.Namespace), Kind: key.Kind, allocatedCounters: map[idspace.Origin]uint64{}}
	}
	return r.byName[name]
}

func (r *Report) addKey(key *datastore.Key) {
	r.Total.addKey(key)
	r.getOrAddKind(key).addKey(key)

	var manualElement *datastore.Key
	for element := key; element != nil; element = element.Parent {
		switch {
		case IsManuallyAssigned(element):
			manualElement = cmp.Or(manualElement, element)
		case element.Name == "":
			r.getOrAddKind(element).recordCounter(element)
		}
	}
	if manualElement == nil {
		return
	}
	r.SkippedKeyCount++
	if len(r.SkippedKeys) < maxListedSkippedKeys {
		origin, _ := idspace.ClassifyID(manualElement.ID)
		r.SkippedKeys = append(r.SkippedKeys, SkippedKey{FormatNamespace(key.Namespace), FormatKey(key), manualElement.ID, origin})
	}
}

// IsManuallyAssigned reports whether a key's own ID is a number that no allocator is likely to have issued.
func IsManuallyAssigned(key *datastore.Key) bool {
	origin, _ := idspace.ClassifyID(key.ID)
	return key.Name == "" && origin.IsManuallyAssigned()
}

func (c *Counts) addKey(key *datastore.Key) {
	c.Entities++
	origin, _ := idspace.ClassifyID(key.ID)
	switch {
	case key.Name != "":
		c.Named++
	case origin == idspace.OriginScattered:
		c.Scattered++
	case origin == idspace.OriginLegacy:
		c.Legacy++
	default:
		c.ManuallyAssigned++
	}
}

func (k *Kind) recordCounter(key *datastore.Key) {
	origin, counter := idspace.ClassifyID(key.ID)
	if origin == idspace.OriginScattered {
		k.HighestScattered = max(k.HighestScattered, counter)
	} else {
		k.HighestLegacy = max(k.HighestLegacy, counter)
	}
	if k.lowestKey == nil || counter < k.lowestCounter {
		k.lowestKey, k.lowestCounter = key, counter
	}
}

func (r *Report) finishScan(namespaces []string, options Options) {
	for _, namespace := range namespaces {
		r.Namespaces = append(r.Namespaces, FormatNamespace(namespace))
	}
	r.IsWholeDatabase = r.NamespaceListError == "" && len(options.Namespaces)+len(options.Kinds) == 0
	r.Kinds = slices.AppendSeq(r.Kinds, maps.Values(r.byName))
	slices.SortFunc(r.Kinds, func(a, b *Kind) int {
		return cmp.Or(cmp.Compare(a.Namespace, b.Namespace), cmp.Compare(a.Kind, b.Kind))
	})
	slices.SortFunc(r.SkippedKeys, func(a, b SkippedKey) int {
		return cmp.Or(cmp.Compare(a.Namespace, b.Namespace), cmp.Compare(a.Key, b.Key))
	})
}
