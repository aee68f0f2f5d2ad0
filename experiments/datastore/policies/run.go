// Package policies migrates legacy, scattered and mixed IDs to a database of each policy, and counts the collisions
// for each method of writing.
package policies

import (
	"embed"
	"fmt"
	"slices"

	"cloud.google.com/go/datastore"

	"idlab/experiments/datastore/fixtures"
	engine "idlab/harness/engine/datastore"
	"idlab/harness/engine/datastore/appengine"
	"idlab/harness/lab"
	"idlab/harness/units"
)

//go:embed page.*.md
var pages embed.FS

// Experiment is datastore-policies.
var Experiment = lab.NewTypedExperiment(run, pages, lab.Experiment{
	Name:  "datastore-policies",
	Title: "Legacy against scattered IDs after a migration",
	Claims: []lab.Claim{
		{ID: "scattered-protects-put", Text: "After a migration of legacy IDs, a Put under the scattered policy does not collide."},
		{ID: "scattered-protects-allocate", Text: "The scattered policy also protects a Put under an ID from App Engine's `AllocateIDs`."},
		{ID: "two-counters", Text: "One database has a counter for each policy, and a change of policy resets neither."},
		{ID: "range-protects-legacy", Text: "`AllocateIDRange` over the copied legacy IDs prevents their collisions."},
		{ID: "range-protects-scattered", Text: "`AllocateIDRange` up to the largest copied scattered ID prevents their collisions."},
	},
	Params:     []lab.Param{lab.Count("entities", 30, 2, 2_000, "entities saved before the move")},
	IsHeadline: true,
})

// migrations runs the trials on one server.
type migrations struct {
	t           *lab.T
	db          fixtures.DB
	entityCount int
	// writers has the database as seen through the client of each write method that the server supports.
	writers map[WriteMethod]fixtures.DB
}

func run(t *lab.T, observation *Observation) {
	db := fixtures.Open(t, "db")
	m := migrations{t, db, observation.EntityCount, map[WriteMethod]fixtures.DB{MethodPut: db}}
	if db.CloudClient != nil {
		m.writers[MethodCloudAllocate] = db
	}
	appEngineClient := db.NewAppEngineClient()
	if appEngineClient != nil {
		m.writers[MethodAppEngineAllocate] = db.WithClient(appEngineClient)
	}

	t.Section("Save the source entities under each policy")
	sourceIDs := m.saveSources()
	observation.FailedCounts, observation.OverwrittenCounts = map[string]int{}, map[string]int{}
	for _, trial := range listTrials() {
		if _, hasClient := m.writers[trial.Method]; hasClient && db.SupportsPolicy(trial.Destination) {
			t.Section("From %s to %s: %s", trial.Source, trial.Destination, methodNames[trial.Method])
			m.restoreEntities(sourceIDs[trial.Source], trial.Destination)
			result := m.writeNewEntities(sourceIDs[trial.Source], trial.Method)
			observation.FailedCounts[trial.String()], observation.OverwrittenCounts[trial.String()] = result.FailedCount, result.OverwrittenCount
		}
	}

	observation.CollisionsAfterReserve = map[WriteMethod]int{}
	for _, method := range writeMethods {
		if _, hasClient := m.writers[method]; hasClient {
			t.Section("From mixed to scattered, with every key reserved: %s", methodNames[method])
			m.restoreEntities(sourceIDs[SourceMixed], engine.PolicyScattered)
			m.reserveKeys(sourceIDs[SourceMixed])
			observation.CollisionsAfterReserve[method] = m.countCollisions(sourceIDs[SourceMixed], method)
		}
	}
	if db.SupportsPolicy(engine.PolicyLegacy) {
		observation.Counters = m.switchPolicies()
	}
	if appEngineClient != nil {
		observation.Range = m.allocateRanges(appEngineClient, sourceIDs)
	}
}

// saveSources returns the IDs that an empty database allocates under each policy.
func (m migrations) saveSources() map[Source][]int64 {
	m.setPolicy(engine.PolicyScattered)
	scatteredIDs := m.db.SaveOriginals(m.entityCount)
	var legacyIDs []int64
	if m.db.SupportsPolicy(engine.PolicyLegacy) {
		m.db.ResetEmulator()
		m.setPolicy(engine.PolicyLegacy)
		legacyIDs = m.db.SaveOriginals(m.entityCount)
	} else {
		m.t.RecordNote("this server has no legacy policy, so the legacy IDs are taken to be 1 to %d", m.entityCount)
		for id := range int64(m.entityCount) {
			legacyIDs = append(legacyIDs, id+1)
		}
	}
	m.t.Require(fixtures.DetectPolicy(legacyIDs) == fixtures.PolicySequential && fixtures.DetectPolicy(scatteredIDs) == fixtures.PolicyScattered,
		"expected sequential and scattered IDs, got %d… and %d…", legacyIDs[0], scatteredIDs[0])
	legacyCount := m.entityCount / 2
	return map[Source][]int64{
		SourceLegacy: legacyIDs, SourceScattered: scatteredIDs,
		SourceMixed: slices.Concat(legacyIDs[:legacyCount], scatteredIDs[:m.entityCount-legacyCount]),
	}
}

func (m migrations) setPolicy(policy engine.Policy) {
	m.t.Must(m.db.SetPolicy(m.t.Context(), policy))
	m.t.RecordNote("the ID policy is now %s", policy)
}

// restoreEntities resets the database, sets its policy, and writes an original under each of ids.
func (m migrations) restoreEntities(ids []int64, policy engine.Policy) {
	m.t.LimitSteps(4)
	m.db.ResetEmulator()
	m.setPolicy(policy)
	for keys := range slices.Chunk(fixtures.NewIDKeys(ids...), fixtures.MaxBatchSize) {
		_, err := m.db.PutEntities(m.t.Context(), keys, slices.Repeat(fixtures.NewEntities(fixtures.OriginalNote), len(keys)))
		m.t.Must(err)
	}
	m.db.RecordCall("PutMulti(ctx, keysFromSource, originals)", nil, units.FormatQuantity(len(ids), "entity")+" copied")
}

// writeNewEntities makes one write for each original, and reads all entities back.
func (m migrations) writeNewEntities(originals []int64, method WriteMethod) fixtures.WriteResult {
	writer, fixtureMethod := m.writers[method], fixtures.MethodAllocatePut
	if method == MethodPut {
		fixtureMethod = fixtures.MethodPut
	}
	return writer.WriteAndReadBack(originals, func() *datastore.Key { return writer.WriteWithRetries(1, fixtureMethod) })
}

func (m migrations) countCollisions(originals []int64, method WriteMethod) int {
	result := m.writeNewEntities(originals, method)
	return result.FailedCount + result.OverwrittenCount
}

func (m migrations) reserveKeys(ids []int64) {
	for keys := range slices.Chunk(fixtures.NewIDKeys(ids...), fixtures.MaxBatchSize) {
		m.t.Must(m.db.ReserveKeys(m.t.Context(), keys))
	}
	m.db.RecordCall("ReserveIDs(ctx, keysFromSource)", nil, "ok, for "+units.FormatQuantity(len(ids), "key"))
}

// switchPolicies saves a few entities under the legacy and the scattered policy in turn, twice.
func (m migrations) switchPolicies() *CounterResult {
	m.t.Section("Switch the policy back and forth in one database")
	m.db.ResetEmulator()
	result := &CounterResult{}
	for _, policy := range slices.Repeat(policies, 2) {
		m.setPolicy(policy)
		result.IDs = append(result.IDs, m.db.SaveOriginals(idsPerSwitch)...)
	}
	m.t.Section("Control: a reset does restart the counter")
	m.db.ResetEmulator()
	m.setPolicy(engine.PolicyLegacy)
	result.FirstIDAfterReset = m.db.SaveOriginals(1)[0]
	return result
}

// allocateRanges calls AllocateIDRange from 1 to the largest copied ID, and counts the collisions that remain.
func (m migrations) allocateRanges(client *appengine.Client, sourceIDs map[Source][]int64) *RangeResult {
	result := &RangeResult{ReportsCollision: true}
	runTrial := func(trial Trial) int {
		m.t.Section("From %s to %s, after AllocateIDRange: %s", trial.Source, trial.Destination, methodNames[trial.Method])
		originals := sourceIDs[trial.Source]
		m.restoreEntities(originals, trial.Destination)
		hasCollision, err := client.AllocateIDRange(m.t.Context(), engine.EntityKind, 1, slices.Max(originals))
		m.t.Must(err)
		m.db.RecordCall(fmt.Sprintf("AllocateIDRange(ctx, kind, nil, 1, %d)", slices.Max(originals)), nil,
			map[bool]string{true: "KeyRangeCollisionError", false: "ok"}[hasCollision])
		result.ReportsCollision = result.ReportsCollision && hasCollision
		return m.countCollisions(originals, trial.Method)
	}
	result.LegacyPutCollisions = runTrial(legacyPut)
	result.LegacyAllocateCollisions = runTrial(switchedAllocate)
	result.ScatteredPutCollisions = runTrial(scatteredPut)
	result.NextAllocatedID = m.writers[MethodAppEngineAllocate].AllocateNumericIDs(1)[0]
	return result
}
