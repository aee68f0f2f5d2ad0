package pagetemplate

import (
	"io/fs"
	"maps"
	"reflect"
	"slices"
	"strings"

	"idlab/harness/i18n"
	"idlab/harness/record"
)

// Translations has the template of one page in every language.
type Translations map[i18n.Language]*Template

// ParseTranslations calls ParseFile for every language.
func ParseTranslations(files fs.FS, baseName string) (translations Translations, err error) {
	translations = Translations{}
	for _, language := range i18n.Languages {
		if translations[language], err = ParseFile(files, baseName, language); err != nil {
			return nil, err
		}
	}
	return translations, nil
}

// RenderStaticParts renders, with no records, the parts whose names have one of kinds as their first word.
func (t Translations) RenderStaticParts(kinds ...string) (pages map[i18n.Language]RenderedPage, err error) {
	pages = map[i18n.Language]RenderedPage{}
	for _, language := range i18n.Languages {
		parts := map[string]string{}
		for _, name := range t[language].partNames {
			if kind, _, _ := strings.Cut(name, " "); slices.Contains(kinds, kind) {
				if parts[name], err = t[language].RenderStaticPart(name); err != nil {
					return nil, err
				}
			}
		}
		pages[language] = RenderedPage{Parts: parts}
	}
	return pages, nil
}

// Coverage is a rendered page and the records that it is valid for.
type Coverage struct {
	// Pages is nil if CoveredRecords is empty.
	Pages          map[i18n.Language]RenderedPage
	CoveredRecords record.Set
	// DifferingRecords each have a value that differs from the one that the prose states for them.
	DifferingRecords record.Set
	Failures         []Failure
}

// Failure is a record with which a template returns an error.
type Failure struct {
	Record *record.Record
	Err    error
}

// RenderCoveredRecords renders the templates for as many records of input as they are valid for.
//
// Prose states one value for a group of servers, which it takes from one record. So the page is rendered
// again with the values of each other record in turn, and a record that changes the output is removed.
func (t Translations) RenderCoveredRecords(input Input) (coverage Coverage) {
	input.Records = slices.Clone(input.Records)
	for len(input.Records) > 0 {
		var index int
		pages, err := t.render(input)
		if err != nil {
			index = t.findFailingRecord(input)
			coverage.Failures = append(coverage.Failures, Failure{input.Records[index], err})
		} else {
			index = slices.IndexFunc(input.Records, func(r *record.Record) bool { return !t.rendersIdentically(input, r, pages) })
			if index < 0 {
				coverage.Pages, coverage.CoveredRecords = pages, input.Records
				break
			}
			coverage.DifferingRecords = append(coverage.DifferingRecords, input.Records[index])
		}
		input.Records = slices.Delete(input.Records, index, index+1)
	}
	// Normalization is last, because most renderings are only compared.
	for language, page := range coverage.Pages {
		for name, text := range page.Parts {
			page.Parts[name] = NormalizeMarkdown(text, language)
		}
	}
	return coverage
}

func (t Translations) render(input Input) (pages map[i18n.Language]RenderedPage, err error) {
	pages = map[i18n.Language]RenderedPage{}
	for _, language := range i18n.Languages {
		if pages[language], err = t[language].render(input, nil); err != nil {
			return nil, err
		}
	}
	return pages, nil
}

// rendersIdentically reports whether the text and the charts of pages are the same with the values of probe.
func (t Translations) rendersIdentically(input Input, probe *record.Record, pages map[i18n.Language]RenderedPage) bool {
	isSameChart := func(a, b RenderedChart) bool { return reflect.DeepEqual(a.Chart, b.Chart) }
	for language, page := range pages {
		if !page.representedRecords[probe] {
			continue
		}
		probedPage, err := t[language].render(input, probe)
		if err != nil || !maps.Equal(probedPage.Parts, page.Parts) || !slices.EqualFunc(probedPage.Charts, page.Charts, isSameChart) {
			return false
		}
	}
	return true
}

// findFailingRecord returns the index of the first record without which input renders, or else of the first that fails alone.
func (t Translations) findFailingRecord(input Input) int {
	canRender := func(records record.Set) bool {
		_, err := t.render(Input{records, input.Observations, input.Servers})
		return err == nil
	}
	index := slices.IndexFunc(input.Records, func(r *record.Record) bool {
		return len(input.Records) > 1 && canRender(input.Records.Filter(func(other *record.Record) bool { return other != r }))
	})
	if index < 0 {
		index = slices.IndexFunc(input.Records, func(r *record.Record) bool { return !canRender(record.Set{r}) })
	}
	return max(index, 0)
}
