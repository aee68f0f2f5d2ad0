package embulk

import (
	"cmp"
	"fmt"
	"io"
	"slices"
	"strings"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"idlab/harness/embulk/csv"
)

// sampleFormats are tried in order, the most specific first.
var sampleFormats = []string{
	"%F %T.%N %z", "%F %T.%N", "%F %T %z", "%F %T", "%FT%T.%N%z", "%FT%T.%N", "%FT%T%z", "%FT%T", "%F",
}

// useSample replaces the input and the filters with sample rows. They are plain CSV, with a header such as
// `id:long,name:string`, because the types determine the plugin's conversions.
func (c *Config) useSample(name string) {
	c.PathPrefix = name
	c.Job.isSample, c.Job.stopOnInvalidRecord = true, true
	c.Job.csv = &csvOptions{
		Syntax:          csv.Syntax{Delimiter: ",", Quote: '"', Newline: "\n", MaxQuotedLength: maxRowBytes},
		skipHeaderLines: 1,
	}
}

// readSampleHeader sets the job's file, and its columns from the file's header.
func (j *Job) readSampleHeader(source File) error {
	file := File{source.Name, func() (io.ReadCloser, error) {
		stream, err := source.Open()
		return decodedFile{transform.NewReader(stream, unicode.BOMOverride(transform.Nop)), stream}, err
	}}
	j.Files = []File{file}
	stream, err := file.Open()
	if err != nil {
		return err
	}
	defer stream.Close()
	header := csv.NewReader(stream, j.csv.Syntax, maxRowBytes)
	if !header.ScanRow() {
		return cmp.Or(header.Err(), fmt.Errorf("%s has no header, such as id:long,name:string", file.Name))
	}
	j.Columns, j.csv.skipHeaderLines = nil, header.GetLineNumber()
	for header.HasField() {
		field, _, err := header.ReadField()
		colon := strings.LastIndex(field, ":")
		typeName := strings.ToLower(strings.TrimSpace(field[colon+1:]))
		if err != nil || colon < 1 || !slices.Contains(typeNames, typeName) {
			return fmt.Errorf("%s:%d: %s must be a name and a type, such as id:long; the types are %s",
				file.Name, header.GetLineNumber(), quoteExcerpt([]byte(field)), strings.Join(typeNames, ", "))
		}
		j.Columns = append(j.Columns, Column{
			Name: strings.TrimSpace(field[:colon]), Type: Type(typeName),
			Format: sampleFormats[0], fallbackFormats: sampleFormats[1:],
		})
	}
	return nil
}
