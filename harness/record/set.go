package record

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"
	"unicode"
)

// Set is a list of records, in the order in which a report shows them.
type Set []*Record

// SortByServer returns the records sorted by experiment, then by product in reverse alphabetical order, then by label.
func (s Set) SortByServer() Set {
	return slices.SortedFunc(slices.Values(s), func(a, b *Record) int {
		productA, _, _ := strings.Cut(a.Server.Name, "-")
		productB, _, _ := strings.Cut(b.Server.Name, "-")
		return cmp.Or(cmp.Compare(a.Experiment, b.Experiment), cmp.Compare(productB, productA), cmp.Compare(a.Label, b.Label))
	})
}

// GroupBy splits the set into groups of records with equal keys, and preserves their order.
func (s Set) GroupBy(getKey func(*Record) string) []Set {
	var groups []Set
	groupIndexes := map[string]int{}
	for _, r := range s {
		key := getKey(r)
		if _, exists := groupIndexes[key]; !exists {
			groupIndexes[key] = len(groups)
			groups = append(groups, nil)
		}
		groups[groupIndexes[key]] = append(groups[groupIndexes[key]], r)
	}
	return groups
}

// Filter returns the records that satisfy predicate.
func (s Set) Filter(predicate func(*Record) bool) Set {
	return slices.DeleteFunc(slices.Clone(s), func(r *Record) bool { return !predicate(r) })
}

// ListClaims returns the first claim with each distinct ID.
func (s Set) ListClaims() []Claim {
	var claims []Claim
	isListed := map[string]bool{}
	for _, r := range s {
		for _, claim := range r.Claims {
			if !isListed[claim.ID] {
				isListed[claim.ID] = true
				claims = append(claims, claim)
			}
		}
	}
	return claims
}

// IndexClaims returns each record's claims by ID. A scenario may have thousands.
func (s Set) IndexClaims() map[*Record]map[string]Claim {
	index := map[*Record]map[string]Claim{}
	for _, r := range s {
		index[r] = map[string]Claim{}
		for _, claim := range r.Claims {
			index[r][claim.ID] = claim
		}
	}
	return index
}

// FindLatest returns a record of a scenario's highest revision, or nil if the set is empty.
func (s Set) FindLatest() *Record {
	if len(s) == 0 {
		return nil
	}
	return slices.MaxFunc(s, func(a, b *Record) int {
		return cmp.Or(cmp.Compare(a.Revision, b.Revision), cmp.Compare(a.Date, b.Date))
	})
}

// CheckAnythingTested returns an error if no record tested anything, or if a user scenario tested nothing on any server.
func (s Set) CheckAnythingTested() (err error) {
	isRunUntested := !slices.ContainsFunc(s, (*Record).HasTestedAnything)
	for _, group := range s.GroupBy(func(r *Record) string { return r.Experiment }) {
		if first := group[0]; isRunUntested || (first.IsUserScenario && !slices.ContainsFunc(group, (*Record).HasTestedAnything)) {
			reason := strings.Join(strings.FieldsFunc(cmp.Or(first.SkipReason, "every claim is inconclusive"), unicode.IsControl), " ")
			err = errors.Join(err, fmt.Errorf("nothing could be tested in %s: %s", cmp.Or(first.Scenario, first.Experiment), reason))
		}
	}
	return err
}
