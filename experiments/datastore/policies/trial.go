package policies

import (
	"fmt"

	engine "idlab/harness/engine/datastore"
)

// Source is the policy of the copied IDs.
type Source string

// The sources. A mixed source has legacy IDs for half of its entities, rounded down.
const (
	SourceLegacy    Source = "legacy"
	SourceScattered Source = "scattered"
	SourceMixed     Source = "mixed"
)

// WriteMethod is how a new entity gets its ID.
type WriteMethod string

// The write methods. The last two call AllocateIDs of that client, and then Put.
const (
	MethodPut               WriteMethod = "put"
	MethodAppEngineAllocate WriteMethod = "appengine_allocate"
	MethodCloudAllocate     WriteMethod = "cloud_allocate"
)

var (
	policies     = []engine.Policy{engine.PolicyLegacy, engine.PolicyScattered}
	writeMethods = []WriteMethod{MethodPut, MethodAppEngineAllocate, MethodCloudAllocate}
	// methodNames are for the transcript.
	methodNames = map[WriteMethod]string{
		MethodPut: "Put", MethodAppEngineAllocate: "App Engine's AllocateIDs, then Put", MethodCloudAllocate: "the Cloud client's AllocateIDs, then Put",
	}
)

// Trial is one migration, followed by writes of one method.
type Trial struct {
	Source      Source
	Destination engine.Policy
	Method      WriteMethod
}

// The trials that the claims and the chart refer to.
var (
	legacyPut         = Trial{SourceLegacy, engine.PolicyLegacy, MethodPut}
	legacyAllocate    = Trial{SourceLegacy, engine.PolicyLegacy, MethodAppEngineAllocate}
	switchedPut       = Trial{SourceLegacy, engine.PolicyScattered, MethodPut}
	switchedAllocate  = Trial{SourceLegacy, engine.PolicyScattered, MethodAppEngineAllocate}
	scatteredPut      = Trial{SourceScattered, engine.PolicyScattered, MethodPut}
	scatteredAllocate = Trial{SourceScattered, engine.PolicyScattered, MethodAppEngineAllocate}
)

// String returns the trial's key in the facts.
func (t Trial) String() string { return fmt.Sprintf("%s.%s.%s", t.Source, t.Destination, t.Method) }

func listTrials() (trials []Trial) {
	for _, method := range writeMethods {
		for _, source := range []Source{SourceLegacy, SourceScattered, SourceMixed} {
			for _, destination := range policies {
				trials = append(trials, Trial{source, destination, method})
			}
		}
	}
	return trials
}

// predictCollisions returns the count that the page's explanation implies: each method draws from one counter, and
// collides once for each copied ID of that counter. It decides no verdict.
func (t Trial) predictCollisions(entityCount int) int {
	counter := map[WriteMethod]engine.Policy{
		MethodPut: t.Destination, MethodAppEngineAllocate: engine.PolicyLegacy, MethodCloudAllocate: engine.PolicyScattered,
	}[t.Method]
	legacyCount := map[Source]int{SourceLegacy: entityCount, SourceMixed: entityCount / 2}[t.Source]
	if counter == engine.PolicyLegacy {
		return legacyCount
	}
	return entityCount - legacyCount
}
