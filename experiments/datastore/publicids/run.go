// Package publicids decodes published Datastore IDs, to infer how the production allocator works.
package publicids

import (
	"embed"
	"math/rand/v2"
	"slices"

	"idlab/harness/idspace"
	"idlab/harness/lab"
)

//go:embed page.*.md
var pages embed.FS

// Experiment is datastore-public-ids.
var Experiment = lab.NewTypedExperiment(run, pages, lab.Experiment{
	Name:  "datastore-public-ids",
	Title: "What published IDs say of production",
	Claims: []lab.Claim{
		{ID: "blocks", Text: "Most of production's scattered IDs decode, by the emulators' formula, to a counter just above a multiple of 10,000."},
		{ID: "shared", Text: "Unrelated production projects were given the same IDs."},
		{ID: "article-ids", Text: "The article's legacy IDs, 2000003 and 4000001, fit the same blocks without being reversed."},
	},
	Requirements: lab.Requirements{NoServer: true},
})

// The IDs in the article's two error messages.
const firstArticleID, secondArticleID = 2_000_003, 4_000_001

// controlSampleCount is the number of random samples in the control.
const controlSampleCount = 1000

func run(t *lab.T, observation *Observation) {
	t.Section("Read the published IDs")
	dataset, err := readPublishedIDs()
	t.Must(err)
	observation.RowCount, observation.ProjectCount = len(dataset), len(dataset.listProjects())
	production := dataset.filter(func(p publishedID) bool { return p.environment == "production" })
	scattered := production.filter(publishedID.isScattered)
	observation.Legacy = production.filter(publishedID.isLegacy).computeStats()
	observation.Unlabelled = dataset.filter(func(p publishedID) bool { return p.environment == "unknown" && p.isScattered() }).computeStats()

	t.Section("Decode production's scattered IDs")
	for _, p := range scattered {
		t.RecordNote("%d is counter %d (%s)", p.id, p.getCounter(), p.url)
	}
	observation.Production = scattered.computeStats()
	observation.Remainders = scattered.listRemainders()
	observation.SharedCounters = scattered.listSharedCounters()
	observation.SharedYears = scattered.filter(func(p publishedID) bool { return slices.Contains(observation.SharedCounters, p.getCounter()) }).getYearRange()
	outliers := scattered.filter(func(p publishedID) bool { return !isAtBlockStart(p.getCounter()) })
	observation.OutlierProjectCount = len(outliers.listProjects())
	observation.OutliersNearThousandCount = len(outliers.filter(func(p publishedID) bool { return isJustAboveMultiple(p.getCounter(), 1000) }))
	observation.FirstThreeOffsetsCount = len(scattered.filter(func(p publishedID) bool {
		return isAtBlockStart(p.getCounter()) && p.getCounter()%blockSize <= 3
	}))

	t.Section("Control: the same for IDs drawn at random, from a fixed seed")
	random := rand.NewPCG(2016, 1102)
	for i := range controlSampleCount {
		sample := scattered.replaceIDs(func() uint64 { return idspace.EncodeScatteredID(1 + random.Uint64()%idspace.MaxScatteredCounter) })
		matchCount := sample.computeStats().MatchCount
		observation.Random.MatchCount += matchCount
		observation.Random.MaxMatchCount = max(observation.Random.MaxMatchCount, matchCount)
		observation.Random.SharedCounterCount += len(sample.listSharedCounters())
		if i == 0 {
			observation.Random.Remainders = sample.listRemainders()
		}
	}
	t.RecordNote("of %d samples, the best had %d IDs at the start of a block", controlSampleCount, observation.Random.MaxMatchCount)

	t.Section("The article's own IDs")
	observation.Article.IDsMatch = isAtBlockStart(firstArticleID) && isAtBlockStart(secondArticleID)
	observation.Article.ScatteredID = idspace.EncodeScatteredID(secondArticleID)
	observation.Article.IsScatteredIDPublished = len(scattered.filter(func(p publishedID) bool { return p.id == observation.Article.ScatteredID })) > 0
	t.RecordNote("counter %d, scattered, is %d", secondArticleID, observation.Article.ScatteredID)
}
