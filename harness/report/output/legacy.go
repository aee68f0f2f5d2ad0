package output

import (
	"bytes"
	"fmt"
	"image/png"
	"path"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"idlab/harness/record/store"
)

// This file recognises the files of idlab 0.2.0 and earlier, which have no checksum.

// legacyMark is the last line of their pages and charts.
const legacyMark = "<!-- Written by idlab from the records in this folder. Edits are lost at the next run. -->\n"

var legacyPageNames = []string{"README.md", "README.ja.md", "index.html", "index.ja.html"}

// removeLegacyStamp returns the content of an earlier idlab's file, or false if file is not one.
// It does not prove that the file was written at name: see isLegacyPath.
func (d *Directory) removeLegacyStamp(name string, file []byte) ([]byte, bool) {
	switch path.Ext(name) {
	case ".json":
		storedRecord, err := store.Decode(file)
		return file, err == nil && path.Dir(name) == path.Join(SiteDirectory, storedRecord.Experiment) &&
			!bytes.HasPrefix(file, []byte("{\n \"checksum\""))
	case ".png":
		return file, d.isLegacyPNG(name, file)
	}
	return bytes.CutSuffix(file, []byte(legacyMark))
}

var svgSizePattern = regexp.MustCompile(`^<svg [^>]*width="(\d+)" height="(\d+)"`)

// isLegacyPNG reports whether file has the chunk layout of Go's encoder, and twice the size of the generated SVG of that name.
func (d *Directory) isLegacyPNG(name string, file []byte) bool {
	const firstChunkAfterHeader = 37
	config, err := png.DecodeConfig(bytes.NewReader(file))
	svg := d.readFile(strings.TrimSuffix(name, "png") + "svg")
	size := svgSizePattern.FindSubmatch(svg.content)
	if err != nil || size == nil || !svg.isGenerated() || bytes.Contains(file, []byte("tEXt")) ||
		!bytes.HasPrefix(file[min(firstChunkAfterHeader, len(file)):], []byte("IDAT")) {
		return false
	}
	width, _ := strconv.Atoi(string(size[1]))
	height, _ := strconv.Atoi(string(size[2]))
	return config.Width == 2*width && config.Height >= 2*height-1 && config.Height <= 2*height+1
}

// isLegacyPath reports whether an earlier idlab wrote the file at name, as opposed to the user copying it there.
func (d *Directory) isLegacyPath(name string, content []byte) bool {
	directory, base := path.Split(name)
	switch extension := path.Ext(name); {
	case extension == ".png":
		return d.isLegacyPath(strings.TrimSuffix(name, "png")+"svg", nil)
	case extension == ".json":
		// The page may no longer link to a record that was deleted, but the path has the experiment's name.
		return d.readFile(path.Join(SiteDirectory, "index.html")).owner == ownerLegacy
	case directory != "" && directory != SiteDirectory+"/" && slices.Contains(legacyPageNames, base):
		// An experiment's page ends with a citation that names its directory.
		experiment := path.Base(directory)
		return bytes.Contains(content, fmt.Appendf(nil, "(%s)", experiment)) || bytes.Contains(content, fmt.Appendf(nil, "（%s）", experiment))
	}
	return d.isLinkedFromLegacyPage(directory, base)
}

// isLinkedFromLegacyPage reports whether an earlier idlab's page in directory links to the file base.
func (d *Directory) isLinkedFromLegacyPage(directory, base string) bool {
	return slices.ContainsFunc(legacyPageNames, func(pageName string) bool {
		page := d.readFile(directory + pageName)
		return page.owner == ownerLegacy &&
			(bytes.Contains(page.content, []byte("]("+base+")")) || bytes.Contains(page.content, []byte(`="`+base+`"`)))
	})
}
