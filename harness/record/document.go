package record

import (
	"errors"
	"fmt"

	"idlab/harness/i18n"
)

// Document is a scenario's Markdown, split at the positions where a run inserts results.
type Document struct {
	Language    i18n.Language `json:"lang"`
	Title       string        `json:"title,omitempty"`
	FrontMatter string        `json:"front_matter,omitempty"`
	Segments    []Segment     `json:"pieces"`
	// ModifiedAt is the file's modification time. A page uses the prose of the most recent document.
	ModifiedAt string `json:"saved,omitempty"`
	// LinkBase is the relative path from the report's directory to the scenario's, for links and images.
	LinkBase string `json:"folder,omitempty"`
	// HiddenBlockCount is the number of blocks that run but are not shown.
	HiddenBlockCount int `json:"hidden,omitempty"`
	// HiddenParams names the parameters that only hidden blocks use. Pages do not show their values.
	HiddenParams []string `json:"hidden_params,omitempty"`
	// ExpectedFacts maps a server name prefix to the facts that a built-in scenario's prose
	// describes for that server, where its expect blocks do not hold.
	ExpectedFacts map[string]map[string]string `json:"written_for,omitempty"`
}

// Segment is a part of the author's Markdown, a slot for a result, or Markdown followed by a slot.
type Segment struct {
	Text string `json:"text,omitempty"`
	// IsCode is set if Text is a code block.
	IsCode bool `json:"code,omitempty"`
	// IsUnexecuted marks the end of a code block that runs on no server.
	IsUnexecuted bool `json:"not_run,omitempty"`
	// ClaimID is set if Text is that claim's heading.
	ClaimID string `json:"claim,omitempty"`
	// Slot is the 1-based number of the result to insert here.
	Slot int `json:"slot,omitempty"`
	// FirstLinePrefix and Indent prefix the first and the other inserted lines, inside a list or block quote.
	FirstLinePrefix string       `json:"lead,omitempty"`
	Indent          string       `json:"indent,omitempty"`
	Chart           *ChartLabels `json:"chart,omitempty"`
}

// ChartLabels are the labels of a chart block.
type ChartLabels struct {
	Title string `json:"title,omitempty"`
	X     string `json:"x,omitempty"`
	Y     string `json:"y,omitempty"`
	// Series overrides the names of the plotted columns.
	Series []string `json:"series,omitempty"`
}

// SlotResult is one server's result for one slot of a document.
type SlotResult struct {
	Slot int `json:"slot"`
	// Outcome is equal for results that differ only in the text of their messages.
	Outcome string  `json:"outcome"`
	Replies []Reply `json:"replies,omitempty"`
	// Statements lists the statements that the block generated, as an Embulk job does.
	Statements []Step `json:"sent,omitempty"`

	// FactName and ClaimID are set for an expect block.
	FactName string `json:"fact,omitempty"`
	ClaimID  string `json:"claim,omitempty"`
	// IsServerSpecific is set if the expect block names this server, and other servers have another one.
	IsServerSpecific bool `json:"server_specific,omitempty"`
	// Expected is the expectation, if it did not hold.
	Expected string `json:"expected,omitempty"`
	// Placeholder is set if the expect block contains only a question mark.
	Placeholder *Placeholder `json:"blank,omitempty"`
}

// IsHidden reports whether the result is that of an expect block with the option hide.
func (r SlotResult) IsHidden() bool { return r.FactName != "" && r.Replies == nil }

// FormatFailedRoundsFact returns the name of the fact that counts the failed rounds before the result.
func (r SlotResult) FormatFailedRoundsFact() string { return r.FactName + ".failed_rounds" }

// FormatSlotOutcome returns the Outcome of an expect block's result, given the facts that it recorded.
func FormatSlotOutcome(result SlotResult, facts map[string]string) string {
	if count, hasFailedRounds := facts[result.FormatFailedRoundsFact()]; hasFailedRounds {
		return fmt.Sprintf("%s (after %s errors)", facts[result.FactName], count)
	}
	return facts[result.FactName]
}

// Placeholder is an expect block that contains only a question mark, and the lines that --record would write into it.
type Placeholder struct {
	Line  int      `json:"line"`
	Lines []string `json:"fill"`
	// IsTooLong is set if the result has more rows than an expect block may have.
	IsTooLong bool `json:"too_long,omitempty"`
	// IsRedacted is set if the result contained the user's account or address, which Lines omits.
	IsRedacted bool `json:"redacted,omitempty"`
}

// GetLanguage returns the language of the record's scenario, or English if it has no document.
func (r *Record) GetLanguage() i18n.Language {
	if r.Document != nil && r.Document.Language == i18n.Japanese {
		return i18n.Japanese
	}
	return i18n.English
}

// ValidateScenario returns an error if the facts, results and verdicts of a scenario's record are inconsistent.
func (r *Record) ValidateScenario() error {
	if r.Format == Format && r.Document == nil {
		return errors.New(`key "document" is missing`)
	}
	factCount, hasFailedExpectation := 0, map[string]bool{}
	for _, result := range r.Results {
		if result.FactName == "" {
			continue
		}
		factCount++
		if _, hasFailedRounds := r.Facts[result.FormatFailedRoundsFact()]; hasFailedRounds {
			factCount++
		}
		hasFailedExpectation[result.ClaimID] = hasFailedExpectation[result.ClaimID] || result.Expected != ""
		// The values are not quoted: the error reaches a page, and the result may be hidden.
		if _, exists := r.Facts[result.FactName]; !exists || result.Outcome != FormatSlotOutcome(result, r.Facts) {
			return fmt.Errorf("fact %s does not match the result in slot %d", result.FactName, result.Slot)
		}
	}
	if r.Document != nil && factCount != len(r.Facts) {
		return fmt.Errorf("expected a result for each of %d facts, got %d", len(r.Facts), factCount)
	}
	for _, claim := range r.Claims {
		if claim.Verdict == Confirmed && hasFailedExpectation[claim.ID] {
			return fmt.Errorf("claim %s is confirmed, but one of its expectations did not hold", claim.ID)
		}
	}
	return nil
}
