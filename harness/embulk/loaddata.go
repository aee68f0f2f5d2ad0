package embulk

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"slices"

	"idlab/harness/sqlclient/mysql/dialect"
	"idlab/harness/sqlclient/mysql/query"
)

// tryLoadData fills the staging table with LOAD DATA if the result is the same as that of Embulk's INSERTs. If isLoaded
// is false, the table is empty and the INSERTs must be sent.
func (l *loader) tryLoadData(staging []tableColumn) (isLoaded bool, err error) {
	// LOAD DATA reserves IDs in blocks, and a multi-row INSERT does not.
	if l.job.DisableLoadData || slices.ContainsFunc(staging, func(c tableColumn) bool { return c.isAutoIncrement }) {
		return false, nil
	}
	if slices.ContainsFunc(l.bindings, func(b *binding) bool { return !b.supportsLoadData() }) {
		return false, nil
	}
	localInfile, err := l.runUnobserved("SELECT @@local_infile")
	if err != nil || localInfile.Rows[0][0].Text != "1" {
		return false, err
	}

	reader, writer := io.Pipe()
	parseErrors := make(chan error, 1)
	go func() {
		parseErrors <- l.writeTSV(writer)
		_ = writer.Close() // even after an invalid row, because a read error would close the connection
	}()
	path, unregister := query.RegisterReader("rows.tsv", reader)
	defer unregister()
	result, err := l.runObserved(fmt.Sprintf("LOAD DATA LOCAL INFILE %s INTO TABLE %s CHARACTER SET utf8mb4 (%s)",
		dialect.QuoteLiteral(path), dialect.QuoteIdentifier(l.stagingTable), l.bindings.formatNames()))
	_ = reader.Close()
	if parseErr := <-parseErrors; err == nil && !errors.Is(parseErr, io.ErrClosedPipe) {
		err = parseErr
	}
	if err != nil || (result.Err == nil && len(result.Warnings) == 0 && result.AffectedRows == l.result.RowCount) {
		return true, err
	}
	// LOCAL turns errors into warnings. The INSERTs reproduce the error that Embulk would get.
	err = l.execStatement("TRUNCATE TABLE " + dialect.QuoteIdentifier(l.stagingTable))
	if err != nil && result.Err != nil {
		// The driver has closed the connection, so the staging table remains. The server error is not wrapped, because
		// Embulk's INSERTs might not cause it.
		err = fmt.Errorf("LOAD DATA failed during the transfer, which closed the connection: %s", result.Err.Error())
	}
	return false, err
}

// supportsLoadData reports whether the column stores the same values from a text file as from literals. ENUM and YEAR,
// for example, do not.
func (b *binding) supportsLoadData() bool {
	dataType := b.firstWritten.dataType
	switch b.valueType {
	case valueTypeBoolean:
		return b.firstWritten.isInteger() || dataType == "bit"
	case valueTypeByte, valueTypeShort, valueTypeInt, valueTypeLong:
		return b.firstWritten.isInteger() || dataType == "decimal" || b.firstWritten.isText()
	case valueTypeFloat, valueTypeDouble:
		return dataType == "float" || dataType == "double"
	case valueTypeDecimal:
		return dataType == "decimal"
	}
	return b.firstWritten.isText() || slices.Contains([]string{"date", "time", "datetime", "timestamp", "decimal"}, dataType)
}

var tsvEscapes = [256]byte{'\\': '\\', '\t': 't', '\n': 'n', '\r': 'r', 0: '0'}

func (l *loader) writeTSV(writer io.Writer) error {
	out := bufio.NewWriterSize(writer, 256<<10)
	err := l.forEachRow(func() error {
		line := out.AvailableBuffer()
		for _, column := range l.bindings {
			line = append(column.appendTSVField(line), '\t')
		}
		line[len(line)-1] = '\n'
		_, err := out.Write(line)
		return err
	})
	if err != nil {
		return err
	}
	return out.Flush()
}

func (b *binding) appendTSVField(line []byte) []byte {
	if b.isNull {
		return append(line, `\N`...)
	}
	isBit := b.firstWritten.dataType == "bit"
	for _, c := range b.output {
		if isBit {
			c -= '0' // LOAD DATA reads a BIT column as bytes
		}
		if escaped := tsvEscapes[c]; escaped != 0 {
			line, c = append(line, '\\'), escaped
		}
		line = append(line, c)
	}
	return line
}
