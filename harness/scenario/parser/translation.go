package parser

import (
	"bytes"
	"fmt"
	"io/fs"
	"slices"
	"strings"

	"idlab/harness/i18n"
	"idlab/harness/record"
)

const (
	// TranslationSuffix ends the name of the file that has a built-in scenario's Japanese prose.
	TranslationSuffix = ".ja.md"
	// blocksMarker is replaced with the scenario's next group of blocks. A translation has its own chart blocks, for their labels.
	blocksMarker = "<!-- blocks -->\n"
)

func (p *Plan) getTranslationPath() string {
	return strings.TrimSuffix(p.Path, ".md") + TranslationSuffix
}

// HasTranslation reports whether the scenario is built in and has a Japanese translation.
func (p *Plan) HasTranslation() bool {
	_, err := fs.Stat(p.Directory, p.getTranslationPath())
	return !p.IsUserFile && err == nil
}

// LoadTranslation returns the Japanese document: the translated prose around the scenario's blocks.
func (p *Plan) LoadTranslation() (*record.Document, error) {
	source := p.Source
	source.Path = p.getTranslationPath()
	content, err := fs.ReadFile(source.Directory, source.Path)
	if err != nil {
		return nil, err
	}
	text, err := decodeText(source.Path, bytes.NewReader(content))
	if err != nil {
		return nil, err
	}
	errs := &parseErrors{path: source.Path}
	frontMatter, body := parseFrontMatter(text, errs)
	groups, proseSections := p.listBlockGroups(), strings.Split(body, blocksMarker)
	if markerCount := len(proseSections) - 1; markerCount != len(groups) {
		return nil, fmt.Errorf("%s has %d block markers, but %s has %d groups of blocks", source.Path, markerCount, p.Path, len(groups))
	}
	source.rawText, source.Title, source.languageTag = frontMatter.rawText, frontMatter.Title, string(i18n.Japanese)
	source.body = proseSections[0]
	for i, group := range groups {
		source.body += group + proseSections[i+1]
	}
	translation := parseBody(source, p.Engine.Name, p.ParamValues, errs)
	if !slices.EqualFunc(p.Steps, translation.Steps, func(a, b Step) bool { return a.ClaimID == b.ClaimID }) {
		errs.addError(1, "the positions of the claim headings and chart blocks differ from those in %s", p.Path)
	}
	return &translation.Document, errs.joinErrors()
}

// listBlockGroups returns the text of each group of idlab blocks that have no prose or chart between them.
func (p *Plan) listBlockGroups() (groups []string) {
	lines, blockNames := strings.Split(p.body, "\n"), listBlockNames(p.Engines)
	previousLastLine := 0
	for _, e := range parseElements(p.body, &parseErrors{}) {
		if name := e.getBlockName(); name == "chart" || !slices.Contains(blockNames, name) {
			continue
		}
		if groups != nil && strings.TrimSpace(joinLines(lines, previousLastLine+1, e.firstLine-1)) == "" {
			groups[len(groups)-1] += joinLines(lines, previousLastLine+1, e.lastLine)
		} else {
			groups = append(groups, joinLines(lines, e.firstLine, e.lastLine))
		}
		previousLastLine = e.lastLine
	}
	return groups
}
