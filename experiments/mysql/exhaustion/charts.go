package exhaustion

import (
	"idlab/experiments/mysql/fixtures"
	"idlab/harness/i18n"
	"idlab/harness/report/chart"
	"idlab/harness/units"
)

// BuildCounterChart plots the counter and the row count over time. It requires a run that ended with EndExhausted after
// at least one load.
func (o Observation) BuildCounterChart(l i18n.Language, server string) chart.Plot {
	unit, unitsPerDay := selectTimeUnit(l, o.GetDaysToExhaustion())
	var counters, rows []chart.Point
	for i, load := range o.ChartedLoads {
		elapsed := units.ComputeDays(load, o.LoadInterval) * unitsPerDay
		counters = append(counters, chart.Point{X: elapsed, Y: float64(o.ChartedCounters[i])})
		rows = append(rows, chart.Point{X: elapsed, Y: float64(o.ChartedRowCounts[i])})
	}
	end, limit := counters[len(counters)-1], float64(o.KeyType.GetMaxValue())

	subtitle := l.Translatef("%s; truncate_insert, with %s between loads.",
		"%s、truncate_insert を %sごとに実行。", server, l.FormatDays(o.GetIntervalDays()))
	if o.SkippedLoadCount > 0 {
		subtitle += l.Translatef(" Of %s loads, %d were run, at the two ends; the lines join them.",
			"%s 回のうち実行したのは最初と最後の計 %d 回で、その間は直線で結んでいます。",
			units.FormatCount(o.SuccessfulLoadCount), o.CountExecutedLoads())
	}
	return chart.Plot{
		Title: l.Translatef("The table never grows, but its counter climbs to %s's limit",
			"行数は増えないのに、カウンタは %s の上限まで上がり続ける", o.KeyType.FormatSQL()),
		Subtitle: subtitle,
		XAxis:    chart.Axis{Label: unit},
		YAxis:    chart.Axis{Label: l.Translate("Next ID, and number of rows", "次の ID と行数"), Ticks: o.getCounterTicks(l)},
		Series: []chart.Series{
			{
				Label: l.Translatef("limit of %s\n%s", "%s の上限\n%s", o.KeyType.FormatSQL(), units.FormatCount(o.KeyType.GetMaxValue())),
				Color: chart.ColorMuted, Style: chart.StyleDashedLine, Points: []chart.Point{{Y: limit}, {X: end.X, Y: limit}},
			},
			{Label: l.Translate("the counter", "カウンタ"), Points: counters},
			{Label: l.Translatef("rows: always\n%s", "行数はずっと\n%s", units.FormatCount(o.RowCount)),
				Color: chart.ColorSecondary, Points: rows[1:]},
		},
		Annotations: []chart.Annotation{{
			Point: end, Color: chart.ColorWarning, Placement: chart.AboveLeft,
			Text: l.Translatef("%s: the next load fails", "%s：次のロードが失敗", l.FormatDays(o.GetDaysToExhaustion())),
		}},
	}
}

// getCounterTicks returns ticks at each billion for an INT key, and nil for the default ticks otherwise.
func (o Observation) getCounterTicks(l i18n.Language) []chart.Tick {
	if o.KeyType != fixtures.Int {
		return nil
	}
	return []chart.Tick{
		{Value: 0, Label: "0"},
		{Value: 1e9, Label: l.Translate("1 billion", "10 億")},
		{Value: 2e9, Label: l.Translate("2 billion", "20 億")},
	}
}

// selectTimeUnit returns the label of the time axis, and the number of its units in one day.
func selectTimeUnit(l i18n.Language, days float64) (name string, unitsPerDay float64) {
	switch {
	case days >= 2*units.DaysInYear:
		return l.Translate("Years", "経過年数"), 1 / units.DaysInYear
	case days >= 1:
		return l.Translate("Days", "経過日数"), 1
	case days >= 1.0/24:
		return l.Translate("Hours", "経過時間（時間）"), 24
	}
	return l.Translate("Minutes", "経過時間（分）"), 24 * 60
}
