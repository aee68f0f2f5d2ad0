package audit

import (
	"math/big"
	"slices"
	"strings"
)

// FixPlanner writes the SQL that fixes findings. It runs none of it.
type FixPlanner interface {
	PlanFix(request FixRequest) (Fix, error)
	// CombineFixes returns one script for all planned requests that are not ignored, and the columns that it modifies.
	CombineFixes() (script Script, modifiesColumn func(ColumnRef) bool)
}

// FixRequest describes all the problems of one column.
type FixRequest struct {
	Kind Kind
	ColumnRef
	Info ColumnInfo
	// Key is the column itself or, if IsReference is true, the key that it refers to.
	Key                    Column
	IsReference, IsIgnored bool
	// NeedsMoreRange is true if the fix must raise the column's limit.
	NeedsMoreRange bool
	// MinNextID is the value that the fix must advance the counter to, or nil.
	MinNextID *big.Int
}

// Fix is the response to a FixRequest. Its fields have the meaning of those in Finding.
type Fix struct {
	// Script is empty if there is no safe fix.
	Script             Script
	Cautions           []string
	BlockingQuery      string
	PossibleReferences []ColumnRef
}

// Script is SQL to be run in order, in one session.
type Script []ScriptLine

// ScriptLine is one or more statements that are printed on one line, because none is meant to run without the rest.
type ScriptLine []string

// ContainsRune reports whether a statement contains a character that satisfies matches.
func (s Script) ContainsRune(matches func(rune) bool) bool {
	return slices.ContainsFunc(slices.Concat(s...), func(statement string) bool { return strings.ContainsFunc(statement, matches) })
}

// addFixes adds a fix, or the reason why there is none, to each finding, and sets r.fixScript.
func (r *Report) addFixes(planner FixPlanner) error {
	for i := range r.Findings {
		f := &r.Findings[i]
		f.FixStatements = []string{}
		if f.Kind == KindUnreadable {
			continue
		}
		fix, err := planner.PlanFix(f.request)
		if err != nil {
			return err
		}
		if r.IsReplica && len(fix.Script) > 0 {
			fix.Cautions = append(fix.Cautions, "Run it on the source, not on a replica.")
		}
		f.fixScript, f.FixStatements = fix.Script, append(f.FixStatements, slices.Concat(fix.Script...)...)
		f.Caution, f.BlockingQuery, f.PossibleReferences = strings.Join(fix.Cautions, " "), fix.BlockingQuery, fix.PossibleReferences
	}
	script, modifiesColumn := planner.CombineFixes()
	for i := range r.Findings {
		r.Findings[i].PossibleReferences = slices.DeleteFunc(r.Findings[i].PossibleReferences, modifiesColumn)
	}
	r.fixScript = script
	return nil
}
