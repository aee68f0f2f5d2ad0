package publicids

import (
	_ "embed"
	"encoding/csv"
	"maps"
	"slices"
	"strconv"
	"strings"

	"idlab/harness/idspace"
)

//go:embed ids.csv
var idsCSV string

// publishedID is one row of ids.csv. SOURCES.md describes the columns.
type publishedID struct {
	id                        uint64
	url, project, environment string
	// year is 0 if it is unknown.
	year int
}

type idSample []publishedID

func readPublishedIDs() (dataset idSample, err error) {
	rows, err := csv.NewReader(strings.NewReader(idsCSV)).ReadAll()
	if err != nil {
		return nil, err
	}
	for _, row := range rows[1:] {
		getCell := func(column string) string { return row[slices.Index(rows[0], column)] }
		id, err := strconv.ParseUint(getCell("id"), 10, 64)
		if err != nil {
			return nil, err
		}
		year, _ := strconv.Atoi(getCell("year"))
		dataset = append(dataset, publishedID{id: id, year: year, url: getCell("url"), project: getCell("project"), environment: getCell("environment")})
	}
	return dataset, nil
}

func (p publishedID) isScattered() bool {
	_, scattered := idspace.DecodeScatteredID(p.id)
	return scattered
}

func (p publishedID) isLegacy() bool { return !p.isScattered() }

// getCounter decodes a scattered ID. The counter of a legacy ID is the ID itself.
func (p publishedID) getCounter() uint64 {
	if counter, scattered := idspace.DecodeScatteredID(p.id); scattered {
		return counter
	}
	return p.id
}

const (
	blockSize = 10_000
	// maxStartOffset is the largest offset that counts as the start of a block: 1% of blockSize.
	maxStartOffset = 100
)

func isJustAboveMultiple(counter, divisor uint64) bool {
	return counter%divisor >= 1 && counter%divisor <= maxStartOffset
}

func isAtBlockStart(counter uint64) bool { return isJustAboveMultiple(counter, blockSize) }

func (s idSample) filter(predicate func(publishedID) bool) idSample {
	return slices.DeleteFunc(slices.Clone(s), func(p publishedID) bool { return !predicate(p) })
}

// replaceIDs returns a copy of the sample in which each ID comes from generateID.
func (s idSample) replaceIDs(generateID func() uint64) idSample {
	replaced := slices.Clone(s)
	for i := range replaced {
		replaced[i].id = generateID()
	}
	return replaced
}

func (s idSample) listProjects() []string {
	var names []string
	for _, p := range s {
		names = append(names, p.project)
	}
	slices.Sort(names)
	return slices.Compact(names)
}

func (s idSample) computeStats() SampleStats {
	matches := s.filter(func(p publishedID) bool { return isAtBlockStart(p.getCounter()) })
	return SampleStats{IDCount: len(s), MatchCount: len(matches), ProjectCount: len(s.listProjects())}
}

// listRemainders returns each counter's offset in its block.
func (s idSample) listRemainders() (offsets []uint64) {
	for _, p := range s {
		offsets = append(offsets, p.getCounter()%blockSize)
	}
	return offsets
}

// listSharedCounters returns the counters that occur in more than one project, sorted.
func (s idSample) listSharedCounters() (shared []uint64) {
	idsByCounter := map[uint64]idSample{}
	for _, p := range s {
		idsByCounter[p.getCounter()] = append(idsByCounter[p.getCounter()], p)
	}
	for _, counter := range slices.Sorted(maps.Keys(idsByCounter)) {
		if len(idsByCounter[counter].listProjects()) > 1 {
			shared = append(shared, counter)
		}
	}
	return shared
}

// getYearRange returns the years of publication, or nil if the sample is empty or a year is unknown.
func (s idSample) getYearRange() *YearRange {
	var years []uint16
	for _, p := range s {
		years = append(years, uint16(p.year))
	}
	if years == nil || slices.Contains(years, 0) {
		return nil
	}
	return &YearRange{First: slices.Min(years), Last: slices.Max(years)}
}
