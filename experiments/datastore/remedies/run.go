// Package remedies tests methods of preventing ID collisions in a migrated database.
package remedies

import (
	"embed"
	"fmt"
	"slices"

	"cloud.google.com/go/datastore"

	"idlab/experiments/datastore/fixtures"
	"idlab/experiments/datastore/story"
	engine "idlab/harness/engine/datastore"
	"idlab/harness/lab"
	datastoreaudit "idlab/harness/tools/audit/datastore"
	"idlab/harness/tools/reserve"
	"idlab/harness/units"
)

//go:embed page.*.md
var pages embed.FS

// Experiment is datastore-remedies.
var Experiment = lab.NewTypedExperiment(run, pages, lab.Experiment{
	Name:  "datastore-remedies",
	Title: "What makes a migrated database safe to write to",
	Claims: []lab.Claim{
		{ID: "D9", Source: story.Article, Text: "Not mixing explicit and automatic IDs in one kind avoids the collision of D2."},
		{ID: "reserve-all", Text: "After a migration, reserving every stored key prevents every collision."},
		{ID: "reserve-largest", Text: "Reserving only the largest ID is enough."},
	},
	SupportsServer: engine.HasCloudAPI,
	Params:         []lab.Param{fixtures.NewEntitiesParam(10_000)},
})

func run(t *lab.T, observation *Observation) {
	t.Section("Does ReserveIDs do anything here?")
	m := migration{t: t, source: fixtures.Open(t, "source"), destination: fixtures.Open(t, "destination")}
	m.originals = m.source.SaveOriginals(observation.EntityCount)
	m.reserveID(m.originals[0])
	observation.SupportsReserveIDs = m.destination.SaveOriginals(1)[0] != m.originals[0]

	m.beginRemedy("Control: do nothing")
	observation.Baseline = m.writeWithMethod(fixtures.MethodPut, 1)

	m.beginRemedy("Retry three times")
	observation.Retries = m.writeWithMethod(fixtures.MethodPut, 4)

	m.beginRemedy("Reserve the largest ID")
	m.reserveID(slices.Max(m.originals))
	observation.ReserveLargest = m.writeWithMethod(fixtures.MethodPut, 1)

	m.beginRemedy("Reserve every key, with the code of `idlab reserve` but not its check")
	m.reserveAllKeys(reserve.Options{SkipChecks: true})
	observation.ReserveAll = m.writeWithMethod(fixtures.MethodPut, 1)

	m.beginRemedy("Reserve every key, then allocate and Put")
	m.reserveAllKeys(reserve.Options{SkipChecks: true})
	observation.ReservedAllocatePut = m.writeWithMethod(fixtures.MethodAllocatePut, 1)

	m.beginRemedy("Reserve with the check: does it tell whether that worked?")
	observation.ReserveCheckPassed = m.reserveAllKeys(reserve.Options{}).Verdict == datastoreaudit.VerdictClear

	m.beginRemedy("Allocate, then Put")
	observation.AllocatePut = m.writeWithMethod(fixtures.MethodAllocatePut, 1)

	m.beginRemedy("Allocate, then insert")
	observation.AllocateInsert = m.writeWithMethod(fixtures.MethodAllocateInsert, 1)

	m.beginRemedy("Give new entities name keys")
	observation.NameKeys = m.writeWithKeys(func(n int) *datastore.Key { return datastore.NameKey(engine.EntityKind, fmt.Sprint("order-", n), nil) })

	m.beginRemedy("Keep the automatic IDs in another kind")
	observation.OtherKind = m.writeWithKeys(func(int) *datastore.Key { return datastore.IncompleteKey("Other", nil) })

	// The last remedy requires both policies. The server under test keeps its role, and a second emulator has the other
	// policy.
	if fixtures.IsScattered(m.originals[0]) {
		m.source = fixtures.OpenOnServer(t, "datastore-legacy", "legacy")
		t.RunWithoutRecording(func() { m.originals = m.source.SaveOriginals(observation.EntityCount) })
	} else {
		m.destination = fixtures.OpenOnServer(t, "datastore-scattered", "scattered")
	}
	m.beginRemedy("Move sequential IDs to a scattered database")
	observation.ToScattered = m.writeWithMethod(fixtures.MethodPut, 1)
}

// migration is a copy of the originals from source to destination, which is repeated for each remedy.
type migration struct {
	t                   *lab.T
	source, destination fixtures.DB
	originals           []int64
}

func (m migration) beginRemedy(remedy string) {
	m.t.Section("%s", remedy)
	m.t.LimitSteps(4)
	m.destination.ResetEmulator()
	m.destination.CopyEntitiesFrom(m.source, m.originals)
}

func (m migration) reserveID(id int64) {
	m.t.Must(m.destination.ReserveKeys(m.t.Context(), fixtures.NewIDKeys(id)))
	m.destination.RecordCall("ReserveIDs(ctx, keys)", nil, fmt.Sprintf("ok, for ID %d", id))
}

func (m migration) reserveAllKeys(options reserve.Options) *reserve.Result {
	options.Namespaces = []string{""} // the Firestore emulator cannot list them before version 1.20
	result, err := reserve.Run(m.t.Context(), m.destination.CloudClient, options)
	m.t.Must(err)
	m.destination.RecordCall("ReserveIDs(ctx, eachPageOfStoredKeys)", nil, "ok, for "+units.FormatQuantity(result.ReservedCount, "key"))
	if result.Verdict != "" {
		m.t.RecordNote("the check's verdict: %s", result.Verdict)
	}
	return result
}

// writeWithMethod makes one new write for each original, with up to maxAttempts attempts each.
func (m migration) writeWithMethod(method fixtures.WriteMethod, maxAttempts int) WriteResult {
	return WriteResult(m.destination.WriteAndReadBack(m.originals, func() *datastore.Key { return m.destination.WriteWithRetries(maxAttempts, method) }))
}

// writeWithKeys makes one Put for each original. newKey returns the key of the nth Put, starting at 1.
func (m migration) writeWithKeys(newKey func(n int) *datastore.Key) WriteResult {
	n := 0
	return WriteResult(m.destination.WriteAndReadBack(m.originals, func() *datastore.Key {
		n++
		key, _ := m.destination.WriteWithKey(newKey(n), fixtures.MethodPut)
		return key
	}))
}
