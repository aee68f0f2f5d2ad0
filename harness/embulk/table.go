package embulk

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"idlab/harness/sqlclient/mysql/dialect"
)

// tableColumn is a column of a table on the server.
type tableColumn struct {
	name, sqlType   string
	dataType        string // the type without its length: "varchar"
	isAutoIncrement bool
	// size is in characters, bytes, bits or digits.
	size string
	// scale is the number of decimal places, or -1 if it is not fixed.
	scale int
}

func (c tableColumn) isText() bool {
	return strings.HasSuffix(c.dataType, "char") || strings.HasSuffix(c.dataType, "text")
}

func (c tableColumn) isInteger() bool {
	return slices.Contains([]string{"tinyint", "smallint", "mediumint", "int", "bigint"}, c.dataType)
}

// isBoolean reports whether the driver maps the column to BIT, as it does a signed TINYINT(1).
func (c tableColumn) isBoolean() bool { return c.sqlType == "tinyint(1)" }

var coerceValueTypes = map[string]ValueType{
	"tinyint": valueTypeByte, "smallint": valueTypeShort, "mediumint": valueTypeInt, "int": valueTypeInt,
	"bigint": valueTypeLong, "float": valueTypeFloat, "double": valueTypeDouble, "decimal": valueTypeDecimal, "bit": valueTypeBoolean,
	"enum": valueTypeString, "set": valueTypeString, "json": valueTypeString,
	"date": valueTypeDate, "year": valueTypeDate, "time": valueTypeTime,
	"datetime": valueTypeTimestamp, "timestamp": valueTypeTimestamp,
}

// getValueType returns the value type under ValueTypeCoerce, or "" if the plugin cannot write the column.
func (c tableColumn) getValueType() ValueType {
	switch {
	case c.isBoolean():
		return valueTypeBoolean
	case c.isText():
		return valueTypeString
	}
	return coerceValueTypes[c.dataType]
}

// getStagingType returns the type in the staging table: the driver's type name, with a size for some types. DATETIME(6)
// loses its fraction, DECIMAL UNSIGNED its size, and ENUM its values.
func (c tableColumn) getStagingType() string {
	name := strings.ToUpper(c.dataType)
	switch {
	case c.isBoolean():
		return "BIT(1)"
	case name == "ENUM" || name == "SET":
		return name
	case strings.Contains(c.sqlType, "unsigned"):
		return name + " UNSIGNED"
	case name == "DECIMAL":
		return fmt.Sprintf("DECIMAL(%s,%d)", c.size, c.scale)
	case slices.Contains([]string{"CHAR", "VARCHAR", "BINARY", "VARBINARY", "BIT", "FLOAT"}, name):
		return name + "(" + c.size + ")"
	case slices.ContainsFunc([]string{"POINT", "LINESTRING", "POLYGON", "COLLECTION"}, func(suffix string) bool {
		return strings.HasSuffix(name, suffix)
	}):
		return "GEOMETRY"
	}
	return name
}

// readTableColumns returns nil if the table does not exist.
func (l *loader) readTableColumns(table string) ([]tableColumn, error) {
	result, err := l.runUnobserved("SELECT column_name, column_type, data_type, extra, " +
		"COALESCE(character_maximum_length, numeric_precision), COALESCE(numeric_scale, datetime_precision, -1) " +
		"FROM information_schema.columns " +
		"WHERE table_schema = DATABASE() AND table_name = " + dialect.QuoteLiteral(table) + " ORDER BY ordinal_position")
	var columns []tableColumn
	for _, row := range result.Rows {
		column := tableColumn{name: row[0].Text, sqlType: row[1].Text, dataType: row[2].Text, size: row[4].Text}
		column.isAutoIncrement = strings.Contains(row[3].Text, "auto_increment")
		column.scale, _ = strconv.Atoi(row[5].Text)
		columns = append(columns, column)
	}
	return columns, err
}

// findTarget looks up the table as Embulk does: by its configured name, then in upper and in lower case.
func (l *loader) findTarget() ([]tableColumn, error) {
	configuredName := l.job.Table
	for _, name := range slices.Compact([]string{configuredName, strings.ToUpper(configuredName), strings.ToLower(configuredName)}) {
		columns, err := l.readTableColumns(name)
		if err != nil || columns != nil {
			l.job.Table = name
			return columns, err
		}
	}
	return nil, nil
}

var defaultSQLTypes = map[Type]string{
	Boolean: "BOOLEAN", Long: "BIGINT", Double: "DOUBLE PRECISION", String: "TEXT", Timestamp: "TIMESTAMP", JSON: "TEXT",
}

// formatDefinition returns the body of CREATE TABLE, with the names and types of target or, if it is nil, of the input.
func (j Job) formatDefinition(target []tableColumn) string {
	var parts []string
	addColumn := func(name, sqlType string) {
		parts = append(parts, dialect.QuoteIdentifier(name)+" "+cmp.Or(j.ColumnTypes[name], sqlType))
	}
	for _, column := range target {
		addColumn(column.name, column.getStagingType())
	}
	if target == nil {
		for _, column := range j.Columns {
			addColumn(column.Name, defaultSQLTypes[column.Type])
		}
	}
	if j.CreateTableConstraint != "" {
		parts = append(parts, j.CreateTableConstraint)
	}
	return strings.TrimSpace("(" + strings.Join(parts, ", ") + ") " + j.CreateTableOption)
}

// warnAboutStagingTypes adds a warning for each column whose staging type causes an error.
func (l *loader) warnAboutStagingTypes(target []tableColumn) {
	for _, column := range target {
		switch {
		case l.job.ColumnTypes[column.name] != "":
		case column.isBoolean() && l.job.usesBundledDriver:
			l.addWarning("column %q is staged as BIT(1), %s fails on it with error 3013", column.name, driverDifferenceNote)
		case column.dataType == "enum" || column.dataType == "set":
			l.addWarning("Embulk copies the type of column %q without its values; give it a type in column_options",
				column.name)
		}
	}
}
