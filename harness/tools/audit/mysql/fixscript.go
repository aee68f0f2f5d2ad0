package mysql

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"unicode"

	"idlab/harness/sqlclient/mysql/dialect"
	"idlab/harness/tools/audit"
)

// sessionSetting is a session variable and the SQL value that a script sets it to.
type sessionSetting struct{ name, value string }

const (
	// lenientSQLMode keeps zero dates, invalid dates and ID 0 as they are.
	lenientSQLMode = "ALLOW_INVALID_DATES,NO_AUTO_VALUE_ON_ZERO,NO_ENGINE_SUBSTITUTION"
	// strictSQLMode also makes a conversion that would change a value fail.
	strictSQLMode = "STRICT_ALL_TABLES," + lenientSQLMode
)

// scriptSection is a group of table changes that run with the same session settings.
type scriptSection struct {
	tables      []*tableChange
	foreignKeys []foreignKey
	settings    []sessionSetting
	rowChecks   []rowCheck
	// needsExplicitTimestamps is true if explicit_defaults_for_timestamp must be enabled, which can need a privilege.
	needsExplicitTimestamps bool
}

// needsGuard reports whether the changes may run only after checks have passed.
func (s scriptSection) needsGuard() bool {
	return s.foreignKeys != nil || s.rowChecks != nil || s.needsExplicitTimestamps
}

// scriptWriter turns a fixPlan into SQL.
type scriptWriter struct {
	dialect dialect.Dialect
	server  serverInfo
}

func (w scriptWriter) writeScript(plan *fixPlan) (lines audit.Script) {
	for _, section := range w.splitIntoSections(plan) {
		var saves, assignments, restores []string
		for _, setting := range section.settings {
			saves = append(saves, fmt.Sprintf("@idlab_%[1]s = @@%[1]s", setting.name))
			assignments = append(assignments, setting.name+" = "+setting.value)
			restores = append(restores, fmt.Sprintf("%[1]s = @idlab_%[1]s", setting.name))
		}
		lines = append(lines, audit.ScriptLine{formatSetStatement(saves...)})
		if section.needsGuard() {
			lines = append(lines, w.writeGuardedChanges(section, assignments)...)
		} else {
			lines = append(lines, audit.ScriptLine{formatSetStatement(assignments...)})
			lines = append(lines, section.writeAlterStatements()...)
		}
		for _, t := range section.tables {
			if t.addPartitionClause != "" {
				lines = append(lines, audit.ScriptLine{formatAlterStatement(t.tableName, t.addPartitionClause)})
			}
		}
		lines = append(lines, audit.ScriptLine{formatSetStatement(restores...)})
	}
	for _, change := range plan.sequences {
		lines = append(lines, audit.ScriptLine{change.formatStatement()})
	}
	// A client with another default character set would garble names and column comments.
	if lines.ContainsRune(func(r rune) bool { return r > unicode.MaxASCII }) {
		lines = slices.Insert(lines, 0, audit.ScriptLine{"SET NAMES utf8mb4;"})
	}
	return lines
}

func formatSetStatement(assignments ...string) string {
	return "SET " + strings.Join(assignments, ", ") + ";"
}

func formatAlterStatement(name tableName, clauses string) string {
	return "ALTER TABLE " + name.quoteName() + " " + clauses + ";"
}

// compareTables orders the tables that raise a key's limit last.
func compareTables(a, b *tableChange) int {
	ranks := map[bool]int{false: 0, true: 1}
	return cmp.Compare(ranks[a.raisesKeyLimit], ranks[b.raisesKeyLimit])
}

// splitIntoSections puts the tables that the plan's foreign keys connect into one section. References are widened
// before keys, so that a key never issues an ID that its references cannot hold.
func (w scriptWriter) splitIntoSections(plan *fixPlan) (merged []scriptSection) {
	var sections []scriptSection
	isAssigned := map[tableName]bool{}
	for _, start := range plan.tables {
		if isAssigned[start.tableName] {
			continue
		}
		section := scriptSection{tables: []*tableChange{start}}
		isAssigned[start.tableName] = true
		for i := 0; i < len(section.tables); i++ {
			for _, key := range plan.foreignKeys {
				other := key.child
				if name := section.tables[i].tableName; key.child == name {
					section.foreignKeys, other = append(section.foreignKeys, key), key.parent
				} else if key.parent != name {
					continue
				}
				if t := plan.findTable(other); t != nil && !isAssigned[other] {
					section.tables, isAssigned[other] = append(section.tables, t), true
				}
			}
		}
		slices.SortStableFunc(section.tables, compareTables)
		section.rowChecks = w.listRowChecks(section)
		section.needsExplicitTimestamps = w.server.variables["explicit_defaults_for_timestamp"] == "OFF" &&
			slices.ContainsFunc(section.tables, (*tableChange).hasTimestampWithoutDefault)
		section.settings = w.listSettings(section)
		sections = append(sections, section)
	}
	slices.SortStableFunc(sections, func(a, b scriptSection) int {
		return compareTables(a.tables[len(a.tables)-1], b.tables[len(b.tables)-1])
	})

	for _, section := range sections {
		last := len(merged) - 1
		if last >= 0 && !section.needsGuard() && !merged[last].needsGuard() && slices.Equal(section.settings, merged[last].settings) {
			merged[last].tables = append(merged[last].tables, section.tables...)
		} else {
			merged = append(merged, section)
		}
	}
	return merged
}

func (w scriptWriter) listRowChecks(section scriptSection) (checks []rowCheck) {
	for _, t := range section.tables {
		checks = slices.Concat(checks, t.listValueChecks(), t.listTimeZoneChecks())
		// A failed copy matters only while foreign keys are dropped. MariaDB has check_constraint_checks instead.
		if section.foreignKeys != nil && t.columns != nil && w.dialect.Product != "mariadb" {
			checks = append(checks, t.listConstraintChecks()...)
		}
	}
	return checks
}

// hasTimestampWithoutDefault reports whether the first TIMESTAMP column is NOT NULL and has no default. Unless
// explicit_defaults_for_timestamp is on, any ALTER TABLE adds ON UPDATE CURRENT_TIMESTAMP to such a column.
func (t *tableChange) hasTimestampWithoutDefault() bool {
	columns := t.definition.listColumns()
	i := slices.IndexFunc(columns, columnDefinition.isTimestamp)
	return i >= 0 && strings.HasPrefix(columns[i].attributes.masked, " NOT NULL") &&
		!columns[i].attributes.hasSyntax(" DEFAULT ") && !columns[i].attributes.hasSyntax(" ON UPDATE ")
}

func (s scriptSection) hasSyntax(keywords string) bool {
	return slices.ContainsFunc(s.tables, func(t *tableChange) bool { return t.definition.hasSyntax(keywords) })
}

// getSQLMode returns the sql_mode literal for the section. In strict mode, a generated column that was computed with
// a warning fails the copy.
func (s scriptSection) getSQLMode() string {
	if s.hasSyntax(generatedKeywords) {
		return dialect.QuoteLiteral(lenientSQLMode)
	}
	return dialect.QuoteLiteral(strictSQLMode)
}

// listSettings returns the session settings under which copying the section's tables changes nothing else.
func (w scriptWriter) listSettings(section scriptSection) []sessionSetting {
	settings := []sessionSetting{{"sql_mode", section.getSQLMode()}}
	addIf := func(isNeeded bool, name, value string) {
		if isNeeded {
			settings = append(settings, sessionSetting{name, value})
		}
	}
	isMariaDB, hasForeignKeys := w.dialect.Product == "mariadb", section.foreignKeys != nil
	// Orphan rows would fail the copy and ADD CONSTRAINT.
	addIf(section.hasSyntax(" FOREIGN KEY "), "foreign_key_checks", "0")
	addIf(section.needsExplicitTimestamps, "explicit_defaults_for_timestamp", "1")
	addIf(isMariaDB && section.hasSyntax(" CHECK ("), "check_constraint_checks", "0")
	addIf(isMariaDB && section.hasSyntax(" WITH SYSTEM VERSIONING"), "system_versioning_alter_history", "'KEEP'")
	addIf(hasForeignKeys && w.server.variables["restrict_fk_on_non_standard_key"] == "ON", "restrict_fk_on_non_standard_key", "0")
	addIf(hasForeignKeys && isMariaDB, "max_statement_time", "0")
	// Listed so that it is restored. writeGuardedChanges raises it once the tables are locked.
	addIf(hasForeignKeys, "lock_wait_timeout", "@@lock_wait_timeout")
	// The guard takes effect only outside a transaction.
	addIf(section.needsGuard(), "autocommit", "1")
	return settings
}

func (s scriptSection) writeAlterStatements() (lines audit.Script) {
	for _, t := range s.tables {
		clauses := t.formatAlterClauses()
		if clauses == "" {
			continue
		}
		line := audit.ScriptLine{formatAlterStatement(t.tableName, clauses)}
		if slices.ContainsFunc(t.columns, func(c *columnChange) bool { return c.restoresAutoIncrement }) {
			// In any other mode this statement renumbers a row with ID 0, so a copy of the line must set the mode too.
			line = slices.Insert(line, 0, formatSetStatement("sql_mode = "+s.getSQLMode()))
		}
		lines = append(lines, line)
	}
	return lines
}
