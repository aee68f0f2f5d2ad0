package largeids

import (
	"idlab/harness/i18n"
	"idlab/harness/report/chart"
	"idlab/harness/units"
)

// BuildIDFlowChart traces three IDs from the input file to the table. It requires the outcome "renumbered".
func (o Observation) BuildIDFlowChart(l i18n.Language, server string) chart.StepDiagram {
	newRow := func(label, name string) chart.Row {
		result := o.GetJobResult(name)
		sent, color := units.FormatCount(result.InputID), chart.ColorSuccess
		if !result.isIDPreserved() {
			sent, color = "NULL", chart.ColorDanger
		}
		return chart.Row{Label: label, Steps: []chart.Step{
			{Text: units.FormatCount(result.InputID), Color: chart.ColorMuted},
			{Text: sent, Color: color},
			{Text: units.FormatCount(result.GetFirstID()), Color: color},
		}}
	}
	return chart.StepDiagram{
		Title: l.Translate("Embulk sends a large ID as NULL, and MySQL picks a new one",
			"大きな ID は NULL で送られ、MySQL が採番し直す"),
		Subtitle: l.Translatef("%s, INT UNSIGNED AUTO_INCREMENT key. Every job succeeded.",
			"%s、INT UNSIGNED の AUTO_INCREMENT キー。どのジョブも成功。", server),
		ColumnHeadings: []string{
			l.Translate("In the file", "ファイルの ID"), l.Translate("Embulk sends", "Embulk が送る値"),
			l.Translate("In the table", "格納された ID"),
		},
		Rows: []chart.Row{
			newRow(l.Translate("Largest Java int", "Java の int の上限"), "largest_int"),
			newRow(l.Translate("One more", "上限 + 1"), "one_more"),
			newRow("value_type: long", "as_long"),
		},
		HasArrows: true,
	}
}
