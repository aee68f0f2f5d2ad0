package embulk

import (
	"cmp"
	"errors"
	"fmt"
	"strconv"
	"strings"

	"idlab/harness/sqlclient/mysql/dialect"
)

const (
	defaultBatchSize = 16 << 20
	rowOverheadBytes = 32
)

// insertRows sends the rows in autocommitted multi-row INSERTs, as Embulk's JDBC driver does.
func (l *loader) insertRows(table, suffix string) error {
	session, err := l.runUnobserved("SELECT @@max_allowed_packet, @@sql_mode")
	if err != nil {
		return err
	}
	if strings.Contains(session.Rows[0][1].Text, "NO_BACKSLASH_ESCAPES") {
		return errors.New("loading under sql_mode NO_BACKSLASH_ESCAPES is not supported")
	}
	maxPacketBytes, _ := strconv.Atoi(session.Rows[0][0].Text)
	statementPrefix := fmt.Sprintf("INSERT INTO %s (%s) VALUES ", dialect.QuoteIdentifier(table), l.bindings.formatNames())
	statement, estimatedSize := []byte(statementPrefix), 0
	flush := func() error {
		if estimatedSize == 0 {
			return nil
		}
		statement = append(statement[:len(statement)-1], suffix...) // without the last row's comma
		err := l.execStatement(string(statement))
		statement, estimatedSize = statement[:len(statementPrefix)], 0
		return err
	}
	err = l.forEachRow(func() error {
		statement = append(statement, '(')
		for _, column := range l.bindings {
			statement = append(column.appendLiteral(statement), ',')
			estimatedSize += column.estimateSize()
		}
		statement = append(statement[:len(statement)-1], "),"...)
		estimatedSize += rowOverheadBytes
		if estimatedSize > cmp.Or(l.job.BatchSize, defaultBatchSize) || len(statement) > min(maxPacketBytes/2, defaultBatchSize) {
			return flush()
		}
		return nil
	})
	if err != nil {
		return err
	}
	return flush()
}

func (b *binding) appendLiteral(buffer []byte) []byte {
	switch {
	case b.isNull:
		return append(buffer, "NULL"...)
	case b.isQuoted:
		return append(buffer, dialect.QuoteLiteral(string(b.output))...)
	}
	return append(buffer, b.output...)
}

func (b *binding) estimateSize() int {
	const overhead = 4
	if b.isNull {
		return overhead
	}
	return overhead + cmp.Or(b.estimatedSize, 4+2*len(b.output))
}
