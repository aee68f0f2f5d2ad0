package mysql

import (
	"crypto/sha256"
	"fmt"
	"slices"
	"strings"

	"idlab/harness/sqlclient/mysql/dialect"
	"idlab/harness/tools/audit"
)

// writeGuardedChanges returns the statements of a section that needs a guard.
//
// No server can widen both ends of a foreign key in one statement, and DDL cannot be rolled back. So everything that
// can fail is tried before the first DROP:
//
//  1. The changes are applied to empty copies of the tables, which tests the definitions and the privileges.
//  2. The foreign keys are compared with those that the audit saw.
//  3. The tables are locked, so that no statement waits for them later and no write escapes a dropped foreign key.
//  4. The rows are checked.
//
// A failed check raises an error, which stops a client that stops at errors. For a client that continues, the
// session becomes read-only, so that the server rejects the changes. If a copy still fails, as on a full disk, the
// widened columns are reverted so that the foreign keys can be re-added.
func (w scriptWriter) writeGuardedChanges(section scriptSection, assignments []string) audit.Script {
	// The session settings count as the first check: SET applies all of its assignments or none.
	lines := audit.Script{{"SET @idlab_passed_checks = 0;", formatSetStatement(append(assignments, "@idlab_passed_checks = 1")...)}}
	checkCount := 1
	// A script cannot use SIGNAL. An invalid sql_mode raises an error that quotes the message up to its first comma.
	addCheck := func(condition, message string, precedingStatements ...string) {
		checkCount++
		lines = append(lines, append(precedingStatements, formatSetStatement("@idlab_passed_checks = @idlab_passed_checks + 1",
			fmt.Sprintf("sql_mode = IF(%s, @@sql_mode, %s)", condition, dialect.QuoteLiteral("idlab: "+message)))))
	}
	if section.foreignKeys != nil {
		addCheck(section.formatNoOtherForeignKeysCondition(), "a foreign key was not visible to the audit or is new: audit again")
		lines = append(lines, section.writeDryRun()...)
		addCheck(fmt.Sprint("@idlab_dry_run_keys = ", len(section.foreignKeys)), "the changes failed on empty copies of the tables")
	}
	locks := formatList(section.tables, func(t *tableChange) string { return t.quoteName() + " WRITE" })
	addCheck("@@error_count = 0", "the tables could not be locked", "LOCK TABLES "+locks+";")
	for _, check := range section.rowChecks {
		addCheck("NOT EXISTS (SELECT * "+check.fromClause+")", check.reason)
	}
	readOnlyVariable := w.dialect.GetReadOnlyVariable()
	lines = append(lines, audit.ScriptLine{formatSetStatement(fmt.Sprintf("%s = (@idlab_passed_checks <> %d)", readOnlyVariable, checkCount))})

	if section.foreignKeys != nil {
		// ALTER TABLE also locks the tables at the other end of unrelated foreign keys, and must not time out on them.
		lines = append(lines, audit.ScriptLine{"SET lock_wait_timeout = 31536000;"})
	}
	for _, key := range section.foreignKeys {
		// The condition lets an interrupted script be run again.
		exists := formatForeignKeyExists(key.formatCondition())
		lines = append(lines, writeConditionalAlter(exists, key.child, "DROP FOREIGN KEY "+dialect.QuoteIdentifier(key.name)))
	}
	lines = append(lines, section.writeAlterStatements()...)
	lines = append(lines, section.writeRevertStatements()...)
	for _, key := range section.foreignKeys {
		clause := key.indexClauses + "ADD CONSTRAINT " + dialect.QuoteIdentifier(key.name) + " " + key.formatClause(key.parent)
		lines = append(lines, audit.ScriptLine{formatAlterStatement(key.child, clause)})
	}
	return append(lines, audit.ScriptLine{"UNLOCK TABLES;", formatSetStatement(readOnlyVariable + " = 0")})
}

func formatList[T any](items []T, formatItem func(T) string) string {
	texts := make([]string, len(items))
	for i, item := range items {
		texts[i] = formatItem(item)
	}
	return strings.Join(texts, ", ")
}

func (key foreignKey) formatClause(parent tableName) string {
	return fmt.Sprintf("FOREIGN KEY %s REFERENCES %s %s", key.childColumns, parent.quoteName(), key.parentClause)
}

func writeConditionalAlter(condition string, name tableName, clauses string) audit.ScriptLine {
	statement := strings.TrimSuffix(formatAlterStatement(name, clauses), ";")
	return audit.ScriptLine{
		fmt.Sprintf("SET @idlab_sql = IF(%s, %s, 'DO 0');", condition, dialect.QuoteLiteral(statement)),
		"PREPARE idlab_statement FROM @idlab_sql;", "EXECUTE idlab_statement;",
	}
}

// formatColumnCondition returns a condition that selects a column in information_schema, by the columns whose names
// start with prefix. MySQL 5.7 finds no rows there for the shorter (a, b) IN ((1, 2)).
func formatColumnCondition(prefix string, table tableName, column string) string {
	return fmt.Sprintf("%[1]stable_schema = %[2]s AND %[1]stable_name = %[3]s AND %[1]scolumn_name = %[4]s",
		prefix, dialect.QuoteLiteral(table.schema), dialect.QuoteLiteral(table.name), dialect.QuoteLiteral(column))
}

func (name constraintName) formatCondition() string {
	return name.child.formatCondition() + " AND constraint_name = " + dialect.QuoteLiteral(name.name)
}

// formatForeignKeyExists returns a condition that is true if a foreign key's column satisfies condition.
func formatForeignKeyExists(condition string) string {
	return "EXISTS (SELECT * FROM information_schema.key_column_usage WHERE referenced_table_name IS NOT NULL AND " + condition + ")"
}

// formatNoOtherForeignKeysCondition returns a condition that is false if a foreign key outside the section involves
// a modified column.
func (s scriptSection) formatNoOtherForeignKeysCondition() string {
	var isModified, isKnown []string
	for _, t := range s.tables {
		for _, column := range t.columns {
			isModified = append(isModified,
				formatColumnCondition("", t.tableName, column.name), formatColumnCondition("referenced_", t.tableName, column.name))
		}
	}
	for _, key := range s.foreignKeys {
		isKnown = append(isKnown, key.formatCondition())
	}
	return "NOT " + formatForeignKeyExists(fmt.Sprintf("(%s) AND NOT (%s)", strings.Join(isModified, " OR "), strings.Join(isKnown, " OR ")))
}

// getDryRunTable returns the name of the empty copy of a table. It is the same in every run, so that a run removes
// the copies that a failed one left.
func getDryRunTable(name tableName) tableName {
	digest := sha256.Sum256([]byte(name.name))
	return tableName{name.schema, fmt.Sprintf("_idlab_dry_run_%x", digest[:5])}
}

// writeDryRun returns statements that apply the section to empty copies of its tables, and set @idlab_dry_run_keys
// to the number of foreign keys that could then be added. Temporary tables cannot have foreign keys.
func (s scriptSection) writeDryRun() audit.Script {
	dropCopies := "DROP TABLE IF EXISTS " + formatList(s.tables, func(t *tableChange) string { return getDryRunTable(t.tableName).quoteName() }) + ";"
	lines := audit.Script{{"SET @idlab_dry_run_keys = 0;", dropCopies}}
	var schemas, names []string
	for _, t := range s.tables {
		dryRunTable := getDryRunTable(t.tableName)
		schemas, names = append(schemas, dryRunTable.schema), append(names, dryRunTable.name)
		line := audit.ScriptLine{fmt.Sprintf("CREATE TABLE %s LIKE %s;", dryRunTable.quoteName(), t.quoteName())}
		if clauses := t.formatAlterClauses(); clauses != "" {
			line = append(line, formatAlterStatement(dryRunTable, clauses))
		}
		lines = append(lines, line)
	}
	for _, key := range s.foreignKeys {
		lines = append(lines, audit.ScriptLine{formatAlterStatement(getDryRunTable(key.child), key.indexClauses+"ADD "+key.formatClause(getDryRunTable(key.parent)))})
	}
	countKeys := fmt.Sprintf("SET @idlab_dry_run_keys = (SELECT COUNT(*) FROM information_schema.key_column_usage WHERE table_schema IN %s "+
		"AND table_name IN %s AND referenced_table_name IS NOT NULL AND ordinal_position = 1);",
		formatLiteralList(slices.Compact(schemas)), formatLiteralList(names))
	return append(lines, audit.ScriptLine{countKeys, dropCopies})
}

// writeRevertStatements returns statements that restore the old types unless every column was widened.
func (s scriptSection) writeRevertStatements() audit.Script {
	var isWidened []string
	for _, t := range s.tables {
		for _, column := range t.columns {
			if column.newType == nil {
				continue
			}
			typePattern := "bigint%"
			if column.newType.Unsigned {
				typePattern += "unsigned%"
			}
			isWidened = append(isWidened, fmt.Sprintf("EXISTS (SELECT * FROM information_schema.columns WHERE %s AND column_type LIKE '%s')",
				formatColumnCondition("", t.tableName, column.name), typePattern))
		}
	}
	if s.foreignKeys == nil || isWidened == nil {
		return nil
	}
	lines := audit.Script{{"SET @idlab_must_revert = NOT (" + strings.Join(isWidened, " AND ") + ");"}}
	for _, t := range slices.Backward(s.tables) {
		if clauses := t.formatRevertClauses(); clauses != "" {
			lines = append(lines, writeConditionalAlter("@idlab_must_revert", t.tableName, clauses))
		}
	}
	return lines
}
