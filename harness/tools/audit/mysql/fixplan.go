package mysql

import (
	"cmp"
	"fmt"
	"math/big"
	"regexp"
	"slices"
	"strings"

	"idlab/harness/idspace"
	"idlab/harness/sqlclient/mysql/dialect"
	"idlab/harness/tools/audit"
)

// fixPlan is the set of schema changes that fixes one or more findings.
type fixPlan struct {
	tables []*tableChange
	// foreignKeys involve a modified column. No server changes such a column's type, so they are dropped and re-added.
	foreignKeys []foreignKey
	sequences   []*sequenceChange
}

// tableChange is every change to one table, so that the table is copied only once.
type tableChange struct {
	tableName
	definition definition
	columns    []*columnChange
	// clauses are further ALTER TABLE clauses.
	clauses []string
	// addPartitionClause requires a separate statement.
	addPartitionClause string
	// raisesKeyLimit orders the table after those that only refer to keys.
	raisesKeyLimit bool
}

// columnChange is one MODIFY clause.
type columnChange struct {
	columnDefinition
	// newType is nil if the type is unchanged.
	newType               *idspace.IntType
	restoresAutoIncrement bool
}

// sequenceChange is one ALTER SEQUENCE statement.
type sequenceChange struct {
	*sequence
	raisesLimit bool
	// minNext is the value, negated for a descending sequence, that the sequence must reach. It may be nil.
	minNext *big.Int
}

func (p *fixPlan) findTable(name tableName) *tableChange {
	if i := slices.IndexFunc(p.tables, func(t *tableChange) bool { return t.tableName == name }); i >= 0 {
		return p.tables[i]
	}
	return nil
}

func (p *fixPlan) modifiesColumn(ref audit.ColumnRef) bool {
	t := p.findTable(getTableName(ref))
	return t != nil && t.findColumn(ref.Column) != nil
}

func (p *fixPlan) addForeignKey(key foreignKey) {
	if !slices.Contains(p.foreignKeys, key) {
		p.foreignKeys = append(p.foreignKeys, key)
	}
}

func (p *fixPlan) addSequenceChange(change sequenceChange) {
	i := slices.IndexFunc(p.sequences, func(other *sequenceChange) bool { return other.tableName == change.tableName })
	if i < 0 {
		p.sequences = append(p.sequences, &change)
		return
	}
	existing := p.sequences[i]
	existing.raisesLimit = existing.raisesLimit || change.raisesLimit
	if change.minNext != nil && (existing.minNext == nil || change.minNext.Cmp(existing.minNext) > 0) {
		existing.minNext = change.minNext
	}
}

// addTableChange merges change into the plan's change of the same table.
func (p *fixPlan) addTableChange(change tableChange) {
	t := p.findTable(change.tableName)
	if t == nil {
		t = &tableChange{tableName: change.tableName, definition: change.definition}
		p.tables = append(p.tables, t)
	}
	for _, column := range change.columns {
		existing := t.findColumn(column.name)
		if existing == nil {
			t.columns = append(t.columns, new(*column))
			continue
		}
		existing.restoresAutoIncrement = existing.restoresAutoIncrement || column.restoresAutoIncrement
		if column.newType != nil && (existing.newType == nil || column.newType.GetMaxValue() > existing.newType.GetMaxValue()) {
			existing.newType = column.newType
		}
	}
	t.clauses = append(t.clauses, change.clauses...)
	t.raisesKeyLimit = t.raisesKeyLimit || change.raisesKeyLimit
	t.addPartitionClause = cmp.Or(change.addPartitionClause, t.addPartitionClause)
}

func (p *fixPlan) mergePlan(other *fixPlan) {
	for _, t := range other.tables {
		p.addTableChange(*t)
	}
	for _, key := range other.foreignKeys {
		p.addForeignKey(key)
	}
	for _, change := range other.sequences {
		p.addSequenceChange(*change)
	}
}

func (t *tableChange) findColumn(name string) *columnChange {
	if i := slices.IndexFunc(t.columns, func(c *columnChange) bool { return strings.EqualFold(c.name, name) }); i >= 0 {
		return t.columns[i]
	}
	return nil
}

// formatAlterClauses returns the clauses of the table's ALTER TABLE statement, or "" if it needs none.
func (t *tableChange) formatAlterClauses() string {
	var clauses []string
	for _, column := range t.columns {
		clauses = append(clauses, column.formatModifyClause())
	}
	return strings.Join(append(clauses, t.clauses...), ", ")
}

// formatRevertClauses returns the clauses that restore the types of the widened columns, or "" if there are none.
func (t *tableChange) formatRevertClauses() string {
	var clauses []string
	for _, column := range t.columns {
		if column.newType != nil {
			clauses = append(clauses, columnChange{columnDefinition: column.columnDefinition}.formatModifyClause())
		}
	}
	return strings.Join(clauses, ", ")
}

var (
	nullAndDefaultPattern = regexp.MustCompile(`^ NOT NULL| DEFAULT (NULL|'_*'|-?\d+)`)
	displayWidthPattern   = regexp.MustCompile(`^[a-z]*int(\(\d+\))`)
)

func (c columnChange) formatModifyClause() string {
	columnType, attributes := c.fullType, c.attributes.text
	if c.newType != nil {
		columnType = c.newType.FormatSQL()
		if strings.HasSuffix(c.fullType, " zerofill") {
			// The display width determines the padding, which is part of the value that clients read.
			width := ""
			if groups := displayWidthPattern.FindStringSubmatch(c.fullType); groups != nil {
				width = groups[1]
			}
			columnType = "BIGINT" + width + " UNSIGNED ZEROFILL"
		}
	}
	if c.restoresAutoIncrement {
		attributes = " NOT NULL AUTO_INCREMENT" + c.attributes.removeAll(nullAndDefaultPattern)
	}
	return "MODIFY " + dialect.QuoteIdentifier(c.name) + " " + columnType + attributes
}

// maxSequenceValue is the highest MAXVALUE that MariaDB accepts.
const maxSequenceValue int64 = 1<<63 - 2

func (seq *sequence) canRaiseLimit() bool {
	return !seq.cycles && seq.last.Cmp(big.NewInt(maxSequenceValue)) < 0
}

func (c *sequenceChange) formatStatement() string {
	var clauses []string
	if c.raisesLimit && c.isDescending {
		clauses = append(clauses, fmt.Sprint("MINVALUE ", -maxSequenceValue))
	} else if c.raisesLimit {
		clauses = append(clauses, fmt.Sprint("MAXVALUE ", maxSequenceValue))
	}
	if c.minNext != nil {
		// Advancing by whole increments keeps apart the values of servers that share a range.
		padding := new(big.Int).Mod(new(big.Int).Sub(c.next, c.minNext), c.step)
		clauses = append(clauses, fmt.Sprintf("RESTART WITH %d", c.negateIfDescending(padding.Add(padding, c.minNext))))
	}
	return fmt.Sprintf("ALTER SEQUENCE %s %s;", c.quoteName(), strings.Join(clauses, " "))
}
