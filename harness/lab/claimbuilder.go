package lab

import "idlab/harness/record"

// ClaimBuilder sets the ClaimResult of one claim, in an experiment that has no Observation type.
type ClaimBuilder struct {
	t     *T
	claim *record.Claim
}

// Claim returns the builder for the claim with the given ID.
func (t *T) Claim(id string) ClaimBuilder {
	claim, isDeclared := t.claims[id]
	t.Require(isDeclared, "the experiment declares no claim %q", id)
	return ClaimBuilder{t, claim}
}

// SetVerdict sets the verdict and its reason.
func (b ClaimBuilder) SetVerdict(verdict record.Verdict, format string, args ...any) ClaimBuilder {
	result := NewClaimResult(verdict, format, args...)
	result.Reason, result.Control = b.t.SanitizeText(result.Reason), b.claim.Control
	return b.setResult(result)
}

// Holds confirms the claim if holds is true, and refutes it otherwise.
func (b ClaimBuilder) Holds(holds bool, format string, args ...any) ClaimBuilder {
	return b.SetVerdict(record.NewVerdict(holds), format, args...)
}

// Control attaches a control. holdsWithoutCause reports whether the claim also holds with the suspected
// cause removed. If it holds in both cases, the control has failed.
func (b ClaimBuilder) Control(setup string, holdsWithoutCause bool) ClaimBuilder {
	return b.setResult(b.getResult().WithControl(setup, PassIf(!holdsWithoutCause || b.claim.Verdict != record.Confirmed)))
}

// MarkInconclusiveIf makes the verdict inconclusive and appends reason, if condition is true.
func (b ClaimBuilder) MarkInconclusiveIf(condition bool, reason string) ClaimBuilder {
	return b.setResult(b.getResult().MarkInconclusiveIf(condition, reason))
}

func (b ClaimBuilder) getResult() ClaimResult {
	return ClaimResult{Verdict: b.claim.Verdict, Reason: b.claim.Reason, Control: b.claim.Control}
}

func (b ClaimBuilder) setResult(result ClaimResult) ClaimBuilder {
	b.claim.Verdict, b.claim.Reason, b.claim.Control = result.Verdict, result.Reason, result.Control
	return b
}
