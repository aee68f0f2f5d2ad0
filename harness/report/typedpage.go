package report

import (
	"cmp"
	"fmt"
	"path"
	"slices"
	"strings"

	"idlab/harness/i18n"
	"idlab/harness/lab"
	"idlab/harness/record"
	"idlab/harness/report/page"
	"idlab/harness/report/pagetemplate"
)

// parameterGroup is one rendering of an experiment's templates, for the records with one set of parameters.
type parameterGroup struct {
	// records have equal parameters. allRecords also has those that the part "other parameters" describes.
	records, allRecords record.Set
	// chartSuffix distinguishes the chart files of groups that share a page.
	chartSuffix string

	input      pagetemplate.Input
	rendered   map[i18n.Language]pagetemplate.RenderedPage
	exclusions []page.Exclusion
}

// buildTypedPage builds the page of an experiment that has an observation type and page templates.
func (p *ExperimentPage) buildTypedPage(definition *lab.TypedDefinition, records record.Set) error {
	templates, err := pagetemplate.ParseTranslations(definition.Pages, "page")
	if err != nil {
		return err
	}
	recordGroups := page.GroupByParams(p.experiment, records)
	var groups []*parameterGroup
	for i, recordGroup := range recordGroups {
		groups = append(groups, &parameterGroup{records: recordGroup, allRecords: recordGroup})
		if i > 0 {
			groups[i].chartSuffix = fmt.Sprint("-", i+1)
		}
	}
	if slices.Contains(templates[i18n.English].ListParts(), "other parameters") && page.HasDefaultParams(p.experiment, recordGroups[0][0]) {
		groups[0].allRecords, groups = slices.Concat(recordGroups...), groups[:1]
	}
	for _, group := range groups {
		if err := p.renderTemplates(group, definition, templates); err != nil {
			return err
		}
	}
	p.Records, p.storyInput = groups[0].filterByShownVerdicts(groups[0].records), groups[0].input
	p.hasUnexpectedOutcome = hasUnexpectedOutcome(groups[0].exclusions)
	for _, language := range i18n.Languages {
		var pages []page.Page
		for i, group := range groups {
			summary := p.summarizeGroup(group, language)
			pages = append(pages, p.buildGroupPage(group, language, summary))
			if len(groups) > 1 {
				pages[i].Title = page.AppendParams(summary.Title, group.records[0])
			}
			if i == 0 {
				p.summaries[language] = summary
			}
		}
		p.addFile(language, language, pages...)
	}
	return nil
}

// renderTemplates renders the templates for the records of group that they cover, and excludes the others.
func (p *ExperimentPage) renderTemplates(group *parameterGroup, definition *lab.TypedDefinition, templates pagetemplate.Translations) error {
	describedOutcomes, err := templates[i18n.English].RenderStaticPart("written for")
	if err != nil {
		return err
	}
	group.input = pagetemplate.Input{Servers: p.options.Servers, Observations: map[*record.Record]lab.Observation{}}
	group.input.Records, group.exclusions = selectCoveredRecords(group.allRecords, func(r *record.Record) (isDescribed bool, err error) {
		err = recoverPanic("evaluating claims of record "+r.GetPath(), func() error {
			observation, err := p.loadObservation(definition, r)
			if err == nil {
				group.input.Observations[r] = observation
				isDescribed = slices.Contains(strings.Fields(describedOutcomes), string(observation.GetOutcome()))
			}
			return err
		})
		return isDescribed, err
	})
	coverage := templates.RenderCoveredRecords(group.input)
	group.input.Records, group.rendered = coverage.CoveredRecords, coverage.Pages
	for _, r := range coverage.DifferingRecords {
		group.exclusions = append(group.exclusions, page.Exclusion{Record: r, Reason: page.UnexpectedOutcome})
	}
	for _, failure := range coverage.Failures {
		group.exclusions = append(group.exclusions, page.Exclusion{Record: failure.Record, Reason: page.InternalError, Err: failure.Err})
	}
	p.reportErrors(group.exclusions)
	if len(coverage.CoveredRecords) == 0 {
		group.rendered, err = templates.RenderStaticParts("topic", "limits", "label", "claim", "control")
	}
	return err
}

// loadObservation returns the observation in r, or an error if it is invalid or contradicts the verdicts in r.
func (p *ExperimentPage) loadObservation(definition *lab.TypedDefinition, r *record.Record) (lab.Observation, error) {
	if r.IsUserScenario {
		return nil, fmt.Errorf("expected a record of the built-in experiment, got one of the scenario file %s", r.Scenario)
	}
	observation, err := definition.LoadObservation(r)
	if err != nil {
		return nil, err
	}
	return observation, checkVerdicts(p.experiment, r, observation)
}

// filterByShownVerdicts returns the records whose verdicts the page shows.
func (g *parameterGroup) filterByShownVerdicts(records record.Set) record.Set {
	return records.Filter(func(r *record.Record) bool {
		return !slices.ContainsFunc(g.exclusions, func(e page.Exclusion) bool { return e.Record == r && !e.ShowsVerdicts() })
	})
}

func (p *ExperimentPage) summarizeGroup(group *parameterGroup, language i18n.Language) *Summary {
	rendered := group.rendered[language]
	parts := rendered.Parts
	summary := &Summary{
		Title: cmp.Or(parts["title"], parts["topic"]), Lead: parts["lead"],
		Notices: p.formatNotices(language, slices.Concat(group.exclusions, listSkippedRecords(group.input.Records))),
	}
	if hasUnexpectedOutcome(group.exclusions) {
		summary.Title = parts["topic"]
	}
	for _, claim := range p.experiment.Claims {
		cells := map[*record.Record]string{}
		for _, r := range group.filterByShownVerdicts(group.records) {
			cells[r] = cmp.Or(rendered.Cells[r][claim.ID], page.FormatVerdict(language, r, claim.ID))
		}
		summary.Claims = append(summary.Claims, page.ClaimSummary{
			ID: claim.ID, Source: claim.Source, Cells: cells, Text: parts["claim "+claim.ID],
			Label: cmp.Or(parts["label "+claim.ID], parts["claim "+claim.ID]), Conclusion: parts["conclusion "+claim.ID],
			Answer: parts["answer "+claim.ID],
		})
	}
	return summary
}

// buildGroupPage returns the page of group, and adds its charts.
func (p *ExperimentPage) buildGroupPage(group *parameterGroup, language i18n.Language, summary *Summary) page.Page {
	rendered := group.rendered[language]
	body := strings.TrimSpace(rendered.Parts["body"] + "\n\n" + rendered.Parts["other parameters"])
	for _, renderedChart := range rendered.Charts {
		fileName := language.FormatFileName(renderedChart.Name+group.chartSuffix, "svg")
		body = strings.ReplaceAll(body, "]("+language.FormatFileName(renderedChart.Name, "svg")+")", "]("+fileName+")")
		p.artifacts.addChart(path.Join(p.Name, fileName), renderedChart.Chart, renderedChart.SVG)
	}
	return page.Page{
		ClaimTexts: rendered.GetPartsOfKind("claim"), ControlTexts: rendered.GetPartsOfKind("control"),
		Title: summary.Title, Notices: summary.Notices, Lead: summary.Lead, Links: listNavigationLinks(language), Body: []string{body},
		Exclusions: slices.DeleteFunc(slices.Clone(group.exclusions), func(e page.Exclusion) bool {
			return e.Reason == page.Skipped && len(e.Record.Facts) == 0
		}),
		ArticleClaims: slices.DeleteFunc(slices.Clone(summary.Claims), func(claim page.ClaimSummary) bool { return claim.Source == "" }),
		ClaimRecords:  group.filterByShownVerdicts(group.records),
		Limitations:   page.FormatLimitations(language, rendered.Parts["limits"]),
		Evidence: page.Evidence{
			Records: group.filterByShownVerdicts(group.allRecords), CitationTitle: summary.Title,
			GroupsByParams: true, ShowsVerdicts: true, ShowsTranscript: true, ShowsFacts: true,
		},
	}
}
