package page

import (
	"idlab/harness/i18n"
	"idlab/harness/record"
	"idlab/harness/report/markdown"
	"idlab/harness/report/servers"
)

// ExclusionReason is the reason that the prose of a page does not cover a record.
type ExclusionReason int

const (
	// UnexpectedOutcome is for a valid record whose results differ from those that the prose describes.
	UnexpectedOutcome ExclusionReason = iota
	// Skipped is for a server that could not run the whole experiment.
	Skipped
	// OlderVersion is for a record of an earlier idlab, which stored other facts or used other rules.
	OlderVersion
	// Invalid is for a record that fails validation.
	Invalid
	// Outdated is for a record of an earlier revision of a scenario.
	Outdated
	// InternalError is for a valid record that caused a panic or a template error, which is a bug in idlab.
	InternalError
)

// Exclusion is a record that the prose does not cover.
type Exclusion struct {
	Record *record.Record
	Reason ExclusionReason
	// Err is set if Reason is Invalid or InternalError.
	Err error
}

// ShowsVerdicts reports whether the page shows the record's verdicts.
func (e Exclusion) ShowsVerdicts() bool {
	return e.Reason == UnexpectedOutcome || e.Reason == Skipped || e.Reason == OlderVersion
}

// FormatNotice returns the notice for the top of the page.
func (e Exclusion) FormatNotice(language i18n.Language, registry servers.Registry) string {
	server := markdown.EscapeText(registry.FormatHeading(language, record.Set{e.Record}))
	file := markdown.FormatCode(e.Record.Label + ".json")
	switch e.Reason {
	case UnexpectedOutcome:
		return language.Translatef("**%s** did not do what the text of this page was written for. Its verdicts and facts are in a plain table.",
			"**%s** の結果は、このページの本文が想定しているものと異なります。判定と観測値は表にそのまま載せています。", server)
	case Skipped:
		return language.Translatef("**%s** could not run all of this experiment: %s.",
			"**%s** では実験の一部または全部を実行できませんでした（%s）。", server, markdown.EscapeText(e.Record.SkipReason))
	case OlderVersion:
		return language.Translatef("**%s** was run by an earlier idlab, so its verdicts and facts are in a plain table. Run it again to have it in the text.",
			"**%s** の記録は以前の idlab によるものなので、判定と観測値は表にそのまま載せています。本文に反映するには再実行してください。", server)
	case Invalid:
		return language.Translatef("**%s**: the record %s is incomplete or damaged (%s). No verdict is shown for it. Run it again.",
			"**%s** の記録 %s は不完全か破損しています（%s）。判定は表示しません。再実行してください。", server, file, markdown.EscapeText(e.Err.Error()))
	case InternalError:
		return language.Translatef("**%s**: the record %s cannot be rendered because of a bug in idlab (%s). No verdict is shown for it.",
			"**%s** の記録 %s は、idlab の不具合のため本文に反映できません（%s）。判定は表示しません。", server, file, markdown.EscapeText(e.Err.Error()))
	}
	return language.Translatef("**%s**: the record %s is outdated, as it is of an earlier text of this scenario. No verdict is shown for it. Run it again.",
		"**%s** の記録 %s は、このシナリオの以前の内容に対するものです。判定は表示しません。再実行してください。", server, file)
}

func (w *writer) writeExclusions() {
	for _, exclusion := range w.Exclusions {
		records, sectionWriter := record.Set{exclusion.Record}, *w
		if exclusion.Reason == OlderVersion {
			sectionWriter.ClaimTexts, sectionWriter.ControlTexts = nil, nil // that version may have defined the claims differently
		}
		w.WriteHeading(2, w.Language.Translatef("What was recorded on %s", "%s の記録", w.formatServers(records)))
		if exclusion.ShowsVerdicts() {
			sectionWriter.writeVerdicts(records)
		}
		w.writeFacts(records)
	}
}
