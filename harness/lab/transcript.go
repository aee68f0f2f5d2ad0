package lab

import (
	"fmt"
	"slices"

	"idlab/harness/record"
	"idlab/harness/units"
)

// maxCellBytes is the length at which a cell or result line of the transcript is truncated.
const maxCellBytes = 300

// transcriptState controls which steps are recorded.
type transcriptState struct {
	isDisabled bool
	// stepLimit is the number of steps kept at each end of the current section, or 0 to keep all.
	stepLimit    int
	omittedCount int
}

// Section starts a section of the transcript with a heading.
func (t *T) Section(format string, args ...any) {
	t.StartTranscriptSection(record.FormatSectionHeading(fmt.Sprintf(format, args...)), "")
}

// StartTranscriptSection starts a section with any Markdown. claimID is set if it ends with that claim's heading.
func (t *T) StartTranscriptSection(markdown, claimID string) {
	t.record.Transcript = append(t.record.Transcript,
		record.TranscriptSection{Markdown: markdown, ClaimID: claimID, Language: t.lease.GetLanguage()})
	t.transcript.stepLimit, t.transcript.omittedCount = 0, 0
}

// LimitSteps keeps only the first and last limit steps of the current section, and a count of the others.
func (t *T) LimitSteps(limit int) { t.transcript.stepLimit = limit }

// RunWithoutRecording calls run, and omits its steps from the transcript.
func (t *T) RunWithoutRecording(run func()) {
	defer func(previous bool) { t.transcript.isDisabled = previous }(t.transcript.isDisabled)
	t.transcript.isDisabled = true
	run()
}

// IsRecordingDisabled reports whether steps are being discarded, so that a caller need not build them.
func (t *T) IsRecordingDisabled() bool { return t.transcript.isDisabled }

// RecordNote adds a comment to the transcript.
func (t *T) RecordNote(format string, args ...any) {
	t.RecordStep(record.Step{Note: fmt.Sprintf(format, args...)})
}

// RecordStep redacts step, and adds it to the transcript.
func (t *T) RecordStep(step record.Step) {
	if t.transcript.isDisabled {
		return
	}
	step.Note = t.SanitizeText(step.Note)
	for i, line := range step.ResultLines {
		step.ResultLines[i] = t.SanitizeText(line)
	}
	redactCell := t.getCellRedactor(step.Statement)
	for _, row := range step.Rows {
		for i, cell := range row {
			row[i] = redactCell(cell)
		}
	}
	t.RecordSanitizedStep(step)
}

// RecordSanitizedStep adds a step that needs no redaction to the transcript, and returns it as stored.
func (t *T) RecordSanitizedStep(step record.Step) record.Step {
	if t.record.Transcript == nil {
		t.StartTranscriptSection("", "")
	}
	step.Note, step.Statement = t.NormalizeText(step.Note), t.NormalizeText(step.Statement)
	for _, texts := range append([][]string{step.ResultLines}, step.Rows...) {
		for i := range texts {
			texts[i] = TruncateMiddle(t.NormalizeText(texts[i]), maxCellBytes)
		}
	}
	section := &t.record.Transcript[len(t.record.Transcript)-1]
	section.Steps = append(section.Steps, step)
	if limit := t.transcript.stepLimit; limit > 0 && len(section.Steps) > 2*limit+1 {
		// The note replaces the middle step, which therefore counts as omitted.
		t.transcript.omittedCount = max(t.transcript.omittedCount, 1) + 1
		section.Steps = slices.Delete(section.Steps, limit, limit+1)
		section.Steps[limit] = record.Step{Note: fmt.Sprintf("… %s not shown …", units.FormatQuantity(t.transcript.omittedCount, "step"))}
	}
	return step
}

// TruncateMiddle removes the middle of text if it is longer than maxBytes.
func TruncateMiddle(text string, maxBytes int) string {
	if len(text) <= maxBytes {
		return text
	}
	head, tail := []rune(text[:maxBytes/2]), []rune(text[len(text)-maxBytes/2:])
	// Slicing inside a UTF-8 sequence leaves up to three invalid bytes.
	return string(head[:len(head)-3]) + " …(shortened)… " + string(tail[3:])
}
