package parser

import (
	"io/fs"
	"path"
	"slices"
	"strings"

	"idlab/harness/scenario/driver"
)

// dataBlock is a file that is embedded in a scenario. The order of its fields is part of the fingerprint.
type dataBlock struct {
	name, content string
	servers       ServerFilter
}

func (p *parser) addDataBlock(e element) {
	info := p.parseFenceInfo(e, p.parseErrors, "name")
	if info.isSkipped {
		return
	}
	name := path.Clean(info.options["name"])
	switch {
	case name == "." || !fs.ValidPath(name):
		p.addError(e.firstLine, "a data block needs a relative file name, as in `data name=rows.tsv`, got %q", info.options["name"])
	case slices.ContainsFunc(p.dataFilters[name], func(servers ServerFilter) bool { return slices.Equal(servers, info.servers) }):
		p.addError(e.firstLine, "a data block named %q is already defined for these servers", name)
	}
	p.dataFilters[name] = append(p.dataFilters[name], info.servers)
	p.dataBlocks = append(p.dataBlocks, dataBlock{name, e.content, info.servers})
	p.allFiles.DataBlocks[name] = e.content
	if info.isHidden {
		p.Document.HiddenBlockCount++
	}
}

// emitDataBlock adds the block to the document, with its file name as the default caption.
func (p *parser) emitDataBlock(e element) {
	info := p.parseFenceInfo(e, &parseErrors{}, "name") // addDataBlock has reported the errors
	if name := info.options["name"]; name != "" && !strings.Contains(info.displayInfo, ":") {
		info.displayInfo = replaceLanguage(e, info, "data:"+name)
	}
	p.emitTextBlock(e, info, "", 0)
}

// GetFiles returns the files for a server. Among data blocks with one name, the most specific server filter wins.
func (p *Plan) GetFiles(serverNames []string) driver.Files {
	files, bestScores := driver.Files{DataBlocks: map[string]string{}, Directory: p.Directory}, map[string]int{}
	for _, block := range p.dataBlocks {
		if score := block.servers.ScoreMatch(serverNames...); score >= bestScores[block.name] {
			files.DataBlocks[block.name], bestScores[block.name] = block.content, score
		}
	}
	return files
}
