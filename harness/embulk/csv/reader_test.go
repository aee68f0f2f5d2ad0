package csv_test

import (
	stdcsv "encoding/csv"
	"strings"
	"testing"
	"testing/iotest"

	"github.com/google/go-cmp/cmp"
	"pgregory.net/rapid"

	"idlab/harness/embulk/csv"
	"idlab/harness/labtest/assert"
)

func TestReaderParsesStandardCSV(t *testing.T) {
	field := rapid.StringOf(rapid.RuneFrom([]rune("a ,\"\\\n寿🍣")))
	assert.CheckProperty(t, func(r *rapid.T) {
		expected := rapid.SliceOfN(rapid.SliceOfN(field, 2, 4), 1, 5).Draw(r, "rows")
		var file strings.Builder
		writer := stdcsv.NewWriter(&file)
		writer.UseCRLF = rapid.Bool().Draw(r, "CRLF")
		assert.NoError(t, writer.WriteAll(expected))

		syntax := csv.Syntax{Delimiter: ",", Quote: '"', Newline: "\n", MaxQuotedLength: 1 << 20}
		reader := csv.NewReader(iotest.OneByteReader(strings.NewReader(file.String())), syntax, 1<<20)
		var actual [][]string
		for reader.ScanRow() {
			var row []string
			for reader.HasField() {
				text, _, err := reader.ReadField()
				assert.NoError(t, err)
				row = append(row, text)
			}
			actual = append(actual, row)
		}
		if diff := cmp.Diff(expected, actual); diff != "" || reader.Err() != nil {
			r.Fatal(diff, reader.Err())
		}
	})
}
