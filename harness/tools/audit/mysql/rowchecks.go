package mysql

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"idlab/harness/sqlclient/mysql/dialect"
)

// rowCheck describes rows that make a table change unsafe.
type rowCheck struct {
	reason string
	// fromClause is the FROM and WHERE clauses that select the rows.
	fromClause string
}

func (t *tableChange) newRowCheck(subject, problem, condition string) rowCheck {
	return rowCheck{fmt.Sprintf("%s.%s %s", t.name, subject, problem), fmt.Sprintf("FROM %s WHERE %s", t.quoteName(), condition)}
}

// listValueChecks returns a check for each kind of value that a modified column could not keep.
func (t *tableChange) listValueChecks() (checks []rowCheck) {
	for _, column := range t.columns {
		name := dialect.QuoteIdentifier(column.name)
		if column.restoresAutoIncrement && !strings.HasPrefix(column.attributes.masked, " NOT NULL") {
			checks = append(checks, t.newRowCheck(column.name, "has NULL values that AUTO_INCREMENT would replace with new IDs", name+" IS NULL"))
		}
		if column.newType != nil && column.newType.Unsigned && !column.isUnsigned() {
			checks = append(checks, t.newRowCheck(column.name, "has negative values that BIGINT UNSIGNED cannot hold", name+" < 0"))
		}
		if column.newType != nil && !column.isInteger() {
			checks = append(checks, t.newRowCheck(column.name, "has fractions that BIGINT would round", name+" <> FLOOR("+name+")"))
		}
	}
	return checks
}

const generatedKeywords = "GENERATED ALWAYS AS"

// listTimeZoneChecks returns a check for each stored generated column whose value depends on the session's time
// zone. Copying the table computes such a column again.
func (t *tableChange) listTimeZoneChecks() (checks []rowCheck) {
	if t.columns == nil {
		return nil
	}
	for _, column := range t.definition.listColumns() {
		arguments := column.attributes.findArguments(generatedKeywords)
		if arguments == nil || !column.attributes.hasSyntax(") STORED") {
			continue
		}
		if expression := arguments[0]; expression.hasSyntax("unixtime(") || expression.hasSyntax("unix_timestamp(") ||
			slices.ContainsFunc(t.definition.findColumnsIn(expression), columnDefinition.isTimestamp) {
			checks = append(checks, t.newRowCheck(column.name, "was computed in another time_zone than this session's and would change",
				fmt.Sprintf("NOT (%s <=> (%s))", dialect.QuoteIdentifier(column.name), expression.text)))
		}
	}
	return checks
}

var checkConstraintPattern = regexp.MustCompile("(?m)^  CONSTRAINT (`_*`) CHECK (.*)$")

// listConstraintChecks returns a check for each enforced CHECK constraint. A row that violates one fails the copy.
func (t *tableChange) listConstraintChecks() (checks []rowCheck) {
	for _, groups := range t.definition.findAll(checkConstraintPattern) {
		if arguments := groups[2].findArguments(""); arguments != nil && !groups[2].hasSyntax("NOT ENFORCED") {
			checks = append(checks, t.newRowCheck(unquoteName(groups[1].text), "is violated by stored rows", "NOT ("+arguments[0].text+")"))
		}
	}
	return checks
}
