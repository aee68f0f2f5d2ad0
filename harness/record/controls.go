package record

import (
	"slices"
	"strings"

	"idlab/harness/i18n"
)

// Control is a repetition of a test with the suspected cause removed. It shows whether the test can
// distinguish the two outcomes. A failed control makes the claims that depend on it inconclusive.
//
// A Go experiment attaches a control to one claim. A scenario declares a control with a claim heading,
// and all its other claims depend on it.
type Control struct {
	Setup  string        `json:"setup"`
	Result ControlResult `json:"result"`
}

// ControlResult is the result of a control.
type ControlResult string

const (
	ControlPassed ControlResult = "passed"
	ControlFailed ControlResult = "failed"
)

// Translate returns the result's name in language.
func (c ControlResult) Translate(language i18n.Language) string {
	return language.Translate(string(c), map[ControlResult]string{ControlPassed: "合格", ControlFailed: "不合格"}[c])
}

// ApplyTo returns the verdict of a claim that depends on the control.
func (c ControlResult) ApplyTo(verdict Verdict) Verdict {
	if c == ControlFailed {
		return Inconclusive
	}
	return verdict
}

// IsControlID reports whether a scenario's claim heading with this ID declares a control.
func IsControlID(id string) bool {
	id = strings.ToLower(id)
	return id == "control" || strings.HasPrefix(id, "control-") || strings.HasPrefix(id, "対照")
}

// AsControl returns the control that a scenario's claim declares. ok is false for an ordinary claim,
// and for a control that could not be tested.
func (c Claim) AsControl() (control Control, ok bool) {
	result, isDecided := map[Verdict]ControlResult{Confirmed: ControlPassed, Refuted: ControlFailed}[c.Verdict]
	if !isDecided || !IsControlID(c.ID) {
		return Control{}, false
	}
	return Control{Setup: c.Text, Result: result}, true
}

// ApplyScenarioControls applies each control of a scenario to its ordinary claims.
func (r *Record) ApplyScenarioControls() {
	index := slices.IndexFunc(r.Claims, func(claim Claim) bool {
		control, _ := claim.AsControl()
		return control.Result == ControlFailed
	})
	if index < 0 {
		return
	}
	reason := r.GetLanguage().Translatef("A control failed (%s), so this run cannot confirm or refute the claim.",
		"対照実験（%s）が不合格だったため、この実行では主張を判定できません。", r.Claims[index].ID)
	for i, claim := range r.Claims {
		if verdict := ControlFailed.ApplyTo(claim.Verdict); !IsControlID(claim.ID) && verdict != claim.Verdict {
			r.Claims[i].Verdict, r.Claims[i].Reason = verdict, reason
		}
	}
}
