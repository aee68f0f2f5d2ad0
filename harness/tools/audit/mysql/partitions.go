package mysql

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"idlab/harness/sqlclient/mysql/dialect"
)

// partitionBound is the limit that RANGE or LIST partitioning puts on a column. Above it, inserts fail with 1526.
type partitionBound struct {
	maxID uint64
	// addClause is the ALTER TABLE clause that removes the bound. It is empty for LIST partitioning.
	addClause string
}

var (
	partitioningPattern = regexp.MustCompile(`(?s)PARTITION BY (RANGE|LIST)\b.*`)
	partitionPattern    = regexp.MustCompile(`[( ]PARTITION (\S+) (VALUES LESS THAN|VALUES IN|DEFAULT)(.*)`)
)

// readPartitionBound sets partitionBound on the column that the table is partitioned by, if its values are bounded.
func (t *table) readPartitionBound(s session, tableDefinition definition) error {
	matches := tableDefinition.findAll(partitioningPattern)
	if matches == nil {
		return nil
	}
	clause, isRange := matches[0][0], matches[0][1].text == "RANGE"
	expressions, partitions := clause.findArguments("PARTITION BY"), clause.findAll(partitionPattern)
	// With several columns, the first one bounds a RANGE partition, and no single one bounds a LIST partition.
	if expressions == nil || partitions == nil || (!isRange && len(expressions) > 1) {
		return nil
	}
	acceptCondition := formatAcceptCondition(expressions[0].text, partitions, isRange)
	usedColumns := tableDefinition.findColumnsIn(expressions[0])
	for _, usedColumn := range usedColumns {
		column := t.findColumnInfo(usedColumn.name)
		// A LIST of tenants or regions is not a range that IDs use up.
		if acceptCondition == "" || column == nil || !column.isInteger() || (!isRange && column != t.key) {
			continue
		}
		if len(usedColumns) > 1 {
			if column == t.key {
				t.partitionErrorReason = "the bound of its last partition also depends on another column"
			}
			continue
		}
		var start uint64
		if column == t.key {
			start = min(t.nextID.V, column.getMaxValue())
		}
		maxID, err := searchMaxAcceptedID(s, *column, acceptCondition, start)
		if err != nil {
			return err
		}
		if maxID < column.getMaxValue() {
			column.partitionBound = &partitionBound{maxID: maxID}
			if isRange {
				column.partitionBound.addClause = formatAddPartitionClause(partitions, len(expressions))
			}
		}
	}
	return nil
}

func (t *table) findColumnInfo(name string) *columnInfo {
	if t.key != nil && t.key.name == name {
		return t.key
	}
	for _, columns := range [][]columnInfo{t.sequenceColumns, t.integerColumns} {
		if i := slices.IndexFunc(columns, func(column columnInfo) bool { return column.name == name }); i >= 0 {
			return &columns[i]
		}
	}
	return nil
}

// formatAcceptCondition returns the SQL condition under which a row has a partition, or "" if every row has one.
func formatAcceptCondition(expression string, partitions [][]definition, isRange bool) string {
	var values []string
	for _, groups := range partitions {
		arguments := groups[3].findArguments("")
		if groups[2].text == "DEFAULT" || arguments == nil || strings.HasPrefix(strings.TrimLeft(groups[3].masked, " ("), "MAXVALUE") {
			return ""
		}
		if isRange {
			values, arguments = nil, arguments[:1]
		}
		for _, argument := range arguments {
			values = append(values, argument.text)
		}
	}
	operator := "IN"
	if isRange {
		operator = "<"
	}
	return fmt.Sprintf("(%s) %s (%s)", expression, operator, strings.Join(values, ", "))
}

// searchMaxAcceptedID returns the last ID of the run of accepted IDs that includes or precedes start. The server
// evaluates acceptCondition, so any partitioning expression works, such as id DIV 1000.
func searchMaxAcceptedID(s session, column columnInfo, acceptCondition string, start uint64) (uint64, error) {
	var queryErr error
	isAccepted := func(id uint64) (accepted bool) {
		err := s.scanRow(fmt.Sprintf("SELECT (%s) IS TRUE FROM (SELECT %d AS %s) AS candidate",
			acceptCondition, id, dialect.QuoteIdentifier(column.name)), &accepted)
		const valueOutOfRange = 1690
		if err != nil && !hasErrorNumber(err, valueOutOfRange) {
			queryErr = err
		}
		return accepted
	}
	low, high := start, column.getMaxValue()
	if !isAccepted(start) {
		low, high = 0, start
	} else if isAccepted(high) {
		return high, queryErr
	}
	for high-low > 1 && queryErr == nil {
		if middle := low + (high-low)/2; isAccepted(middle) {
			low = middle
		} else {
			high = middle
		}
	}
	return low, queryErr
}

func formatAddPartitionClause(partitions [][]definition, columnCount int) string {
	name := "p_max"
	for slices.ContainsFunc(partitions, func(groups []definition) bool {
		return strings.EqualFold(strings.Trim(groups[1].text, "`"), name)
	}) {
		name += "_"
	}
	bound := strings.Join(slices.Repeat([]string{"MAXVALUE"}, columnCount), ", ")
	return fmt.Sprintf("ADD PARTITION (PARTITION %s VALUES LESS THAN (%s))", dialect.QuoteIdentifier(name), bound)
}
