package record

import (
	"slices"

	"idlab/harness/i18n"
)

// Claim is a tested statement and its verdict.
type Claim struct {
	ID   string `json:"id"`
	Text string `json:"text,omitempty"`
	// Source cites the article that made the claim. It is empty if the claim is not from an article.
	Source  string   `json:"source,omitempty"`
	Verdict Verdict  `json:"verdict"`
	Basis   Basis    `json:"basis"`
	Reason  string   `json:"reason,omitempty"`
	Control *Control `json:"control,omitempty"`
}

// Verdict is the result of testing a claim in one run.
type Verdict string

const (
	Confirmed    Verdict = "confirmed"
	Refuted      Verdict = "refuted"
	Inconclusive Verdict = "inconclusive"
)

// NewVerdict returns Confirmed if holds is true, and Refuted otherwise.
func NewVerdict(holds bool) Verdict {
	if holds {
		return Confirmed
	}
	return Refuted
}

// Translate returns the verdict's name in language.
func (v Verdict) Translate(language i18n.Language) string {
	return language.Translate(string(v), map[Verdict]string{Confirmed: "成立", Refuted: "不成立", Inconclusive: "判定不能"}[v])
}

// Basis is the kind of evidence behind a verdict. Only a verdict based on facts must repeat in every run.
type Basis string

const (
	BasisFact   Basis = "fact"
	BasisTiming Basis = "timing"
)

// FindClaim returns the claim with the given ID.
func (r *Record) FindClaim(id string) (Claim, bool) {
	index := slices.IndexFunc(r.Claims, func(claim Claim) bool { return claim.ID == id })
	if index < 0 {
		return Claim{}, false
	}
	return r.Claims[index], true
}

// HasTestedAnything reports false if the server could not run the experiment and no claim was
// decided, or if every claim of a scenario is inconclusive.
func (r *Record) HasTestedAnything() bool {
	if slices.ContainsFunc(r.Claims, func(claim Claim) bool { return claim.Verdict != Inconclusive }) {
		return true
	}
	return r.SkipReason == "" && (r.Scenario == "" || len(r.Claims) == 0)
}
