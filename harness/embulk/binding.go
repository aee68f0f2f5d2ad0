package embulk

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"idlab/harness/embulk/rubytime"
	"idlab/harness/sqlclient/mysql/dialect"
)

// binding converts the input column at inputIndex to a column of the table.
type binding struct {
	inputIndex int
	input      Column
	// target is the target table's column. firstWritten is the staging table's column, or target in a direct mode.
	target, firstWritten tableColumn

	valueType ValueType
	setter
	zone          *time.Location
	timeFormatter rubytime.Formatter
	// scale is the number of decimal places that both columns store, or -1 if it is unlimited.
	scale int
	// The loss descriptions that depend on the column are formatted once.
	nullLoss, roundingLoss, timeOfDayLoss string

	// output and isNull hold the converted value of the current row.
	output []byte
	isNull bool
}

type bindingList []*binding

// driverDifferenceNote starts a warning about how a job without a driver_path would differ.
const driverDifferenceNote = "as by Connector/J 8; without a driver_path the plugin uses 5.1, which"

// passValueTypes maps each input type to its value type under ValueTypePass.
var passValueTypes = map[Type]ValueType{
	Boolean: valueTypeBoolean, Long: valueTypeLong, Double: valueTypeDouble,
	String: valueTypeString, Timestamp: valueTypeTimestamp, JSON: valueTypeString,
}

// bindColumns matches the input columns to those of target by name. Like Embulk, it skips those that target lacks.
func (l *loader) bindColumns(target, writtenColumns []tableColumn) error {
	for index, column := range l.job.Columns {
		targetColumn, found := findColumn(target, column.Name)
		if !found {
			l.addWarning("the table has no column %q, so Embulk leaves out all its values", column.Name)
			continue
		}
		writtenColumn, _ := findColumn(writtenColumns, targetColumn.name)
		b := &binding{inputIndex: index, input: column, target: targetColumn, firstWritten: writtenColumn}
		if err := b.selectSetter(l.job.ColumnOptions[column.Name], l.job.Zone); err != nil {
			return fmt.Errorf("column %q: %w", column.Name, err)
		}
		if l.job.usesBundledDriver && b.valueType == valueTypeTimestamp && b.zone != time.UTC {
			l.addWarning("column %q is written in %s, %s by default writes it in Java's own zone",
				column.Name, b.zone, driverDifferenceNote)
		}
		l.bindings = append(l.bindings, b)
	}
	if l.bindings == nil {
		return fmt.Errorf("the table has none of the input's columns, %w", ErrEmbulkWouldFail)
	}
	return nil
}

func findColumn(table []tableColumn, name string) (tableColumn, bool) {
	index := slices.IndexFunc(table, func(c tableColumn) bool { return strings.EqualFold(c.name, name) })
	if index < 0 {
		return tableColumn{}, false
	}
	return table[index], true
}

// selectSetter sets the value type, the setter and the timestamp format.
func (b *binding) selectSetter(columnOptions ColumnOptions, defaultZone *time.Location) (err error) {
	switch b.valueType = columnOptions.ValueType; b.valueType {
	case "", ValueTypeCoerce:
		b.valueType = b.target.getValueType()
		if b.valueType == "" {
			return fmt.Errorf("the plugin cannot write %s without a value_type, %w",
				strings.ToUpper(b.target.dataType), ErrEmbulkWouldFail)
		}
	case ValueTypePass:
		b.valueType = passValueTypes[b.input.Type]
	}
	var isKnown bool
	if b.setter, isKnown = setters[b.valueType]; !isKnown {
		return fmt.Errorf("unknown value_type %q", b.valueType)
	}
	b.zone = cmp.Or(columnOptions.Zone, defaultZone, time.UTC)
	b.timeFormatter, err = rubytime.NewFormatter(cmp.Or(columnOptions.TimestampFormat, "%Y-%m-%d %H:%M:%S.%6N"))
	b.formatLossDescriptions()
	return err
}

func (b *binding) formatLossDescriptions() {
	b.nullLoss = fmt.Sprintf("cannot become a Java %s, so Embulk sends NULL", b.valueType)
	if slices.Contains([]ValueType{valueTypeDate, valueTypeTime, valueTypeTimestamp, valueTypeJSON}, b.valueType) {
		b.nullLoss = fmt.Sprintf("is a %s, which Embulk does not turn into a %s, so it sends NULL", b.input.Type, b.valueType)
	}
	if b.target.isAutoIncrement {
		b.nullLoss += " and the row gets a new ID"
	}
	b.timeOfDayLoss = fmt.Sprintf("loses its time of day, and is stored as its date in %s", b.zone)

	b.scale = b.target.scale
	b.roundingLoss = "is rounded to fit " + strings.ToUpper(b.target.sqlType)
	if b.firstWritten.scale >= 0 && (b.scale < 0 || b.firstWritten.scale < b.scale) {
		b.scale = b.firstWritten.scale
		b.roundingLoss = "is rounded in Embulk's staging table, where the column is " + strings.ToUpper(b.firstWritten.sqlType)
	}
}

// formatList returns the comma-separated results of format for each column.
func (b bindingList) formatList(format func(quotedName string) string) string {
	var items []string
	for _, column := range b {
		items = append(items, format(dialect.QuoteIdentifier(column.target.name)))
	}
	return strings.Join(items, ", ")
}

func (b bindingList) formatNames() string {
	return b.formatList(func(name string) string { return name })
}
