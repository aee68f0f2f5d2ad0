package embulk

import (
	"bytes"
	"math"
	"strconv"

	"idlab/harness/embulk/java"
)

// ValueType is the plugin's `value_type`: the Java type that a value is converted to before it is sent. The plugin
// sends NULL for a value that cannot be converted.
type ValueType string

// ValueTypeCoerce, the default, selects by the column's type and ignores UNSIGNED. ValueTypePass selects by the input
// type.
const (
	ValueTypeCoerce    ValueType = "coerce"
	ValueTypePass      ValueType = "pass"
	valueTypeByte      ValueType = "byte"
	valueTypeShort     ValueType = "short"
	valueTypeInt       ValueType = "int"
	valueTypeLong      ValueType = "long"
	valueTypeFloat     ValueType = "float"
	valueTypeDouble    ValueType = "double"
	valueTypeDecimal   ValueType = "decimal"
	valueTypeBoolean   ValueType = "boolean"
	valueTypeString    ValueType = "string"
	valueTypeNString   ValueType = "nstring"
	valueTypeDate      ValueType = "date"
	valueTypeTime      ValueType = "time"
	valueTypeTimestamp ValueType = "timestamp"
	valueTypeJSON      ValueType = "json"
	valueTypeNull      ValueType = "null"
)

// setter converts values to one Java type.
type setter struct {
	// setValue writes the value to b.output, and returns a description of any data loss.
	setValue func(b *binding, v *value) (lossDescription string)
	// isQuoted is false for a number.
	isQuoted bool
	// estimatedSize is Embulk's estimate in bytes, for batch_size. It is 0 for text, whose estimate depends on its
	// length.
	estimatedSize int
}

var setters = map[ValueType]setter{
	valueTypeByte:      {newIntegerSetter(math.MaxInt8), false, 1},
	valueTypeShort:     {newIntegerSetter(math.MaxInt16), false, 2},
	valueTypeInt:       {newIntegerSetter(math.MaxInt32), false, 4},
	valueTypeLong:      {newIntegerSetter(math.MaxInt64), false, 8},
	valueTypeFloat:     {newFloatSetter(32), false, 4},
	valueTypeDouble:    {newFloatSetter(64), false, 8},
	valueTypeDecimal:   {setDecimal, false, 12},
	valueTypeBoolean:   {setBoolean, false, 1},
	valueTypeString:    {setString, true, 0},
	valueTypeNString:   {setNString, true, 0},
	valueTypeDate:      {setDate, true, 32},
	valueTypeTime:      {setTime, true, 32},
	valueTypeTimestamp: {setTimestamp, true, 32},
	valueTypeJSON:      {setJSON, true, 0},
	valueTypeNull:      {func(*binding, *value) string { return "" }, true, 0},
}

// convertValue sets b.output from v, and returns a description of any data loss.
func (b *binding) convertValue(v *value) (lossDescription string) {
	b.output, b.isNull = b.output[:0], !v.isPresent || b.valueType == valueTypeNull
	if b.isNull {
		return ""
	}
	lossDescription = b.setValue(b, v)
	switch {
	case b.isNull || lossDescription != "":
		return lossDescription
	case b.target.isAutoIncrement && string(b.output) == "0":
		return "asks MySQL for a new ID, unless sql_mode has NO_AUTO_VALUE_ON_ZERO"
	case b.scale >= 0 && exceedsScale(b.output, b.scale):
		return b.roundingLoss
	}
	return ""
}

// setNull replaces a value that cannot be converted with NULL.
func (b *binding) setNull() (lossDescription string) {
	b.isNull = true
	return b.nullLoss
}

// exceedsScale reports whether a number or a time has more than scale significant decimal places.
func exceedsScale(text []byte, scale int) bool {
	_, fraction, _ := bytes.Cut(text, []byte("."))
	if bytes.Contains(fraction, []byte("E")) {
		f, _ := java.ParseFloat(text, 64)
		return exceedsScale(strconv.AppendFloat(nil, f, 'f', -1, 64), scale)
	}
	digits := fraction[:len(fraction)-len(bytes.TrimLeft(fraction, "0123456789"))]
	return len(bytes.TrimRight(digits, "0")) > scale
}

func newIntegerSetter(maxValue int64) func(*binding, *value) string {
	return func(b *binding, v *value) (lossDescription string) {
		n, isNumber := v.long, false
		switch b.input.Type {
		case Boolean, Long:
			isNumber = true
		case Double:
			rounded := math.Round(v.double)
			n, isNumber = int64(rounded), rounded >= -0x1p63 && rounded < 0x1p63
			if rounded != v.double {
				lossDescription = "is rounded to a whole number"
			}
		case String:
			n, isNumber = java.ParseLong(v.text)
		}
		if !isNumber || n > maxValue || n < -maxValue-1 {
			return b.setNull()
		}
		b.output = strconv.AppendInt(b.output, n, 10)
		return lossDescription
	}
}

func newFloatSetter(bits int) func(*binding, *value) string {
	roundToWidth := func(f float64) float64 {
		if bits == 32 {
			return float64(float32(f))
		}
		return f
	}
	return func(b *binding, v *value) (lossDescription string) {
		f, isNumber := v.double, b.input.Type == Double
		switch b.input.Type {
		case Boolean, Long:
			f, isNumber = float64(v.long), true
		case String:
			f, isNumber = java.ParseFloat(v.text, 64)
		}
		converted := roundToWidth(f)
		if !isNumber || math.IsNaN(converted) || math.IsInf(converted, 0) {
			return b.setNull()
		}
		if converted == 0 {
			converted = 0 // MySQL parses the literal -0.0 as 0, and LOAD DATA must store the same
		}
		b.output = java.AppendFloat(b.output, converted, bits)

		isExact := true
		if b.input.Type == Long {
			isExact = converted < 0x1p63 && int64(converted) == v.long
		} else if converted != f {
			reparsed, _ := java.ParseFloat(b.output, 64)
			isExact = reparsed == f
		}
		if !isExact {
			return "has more digits than a floating-point column keeps, and is rounded"
		}
		return ""
	}
}

func setDecimal(b *binding, v *value) (lossDescription string) {
	isNumber := false
	switch b.input.Type {
	case Boolean, Long:
		b.output, isNumber = strconv.AppendInt(b.output, v.long, 10), true
	case Double:
		b.output, isNumber = java.AppendDecimal(b.output, java.AppendFloat(nil, v.double, 64))
	case String:
		b.output, isNumber = java.AppendDecimal(b.output, v.text)
	}
	if !isNumber {
		return b.setNull()
	}
	return ""
}

func setBoolean(b *binding, v *value) (lossDescription string) {
	number := v.double
	switch b.input.Type {
	case Boolean, Long:
		number = float64(v.long)
	case String, Timestamp, JSON:
		return b.setNull()
	}
	digit := byte('0')
	if number > 0 {
		digit = '1'
	}
	b.output = append(b.output, digit)
	if number != 0 && number != 1 {
		return "becomes a Java boolean: 1 if it is above zero, and else 0"
	}
	return ""
}

func setString(b *binding, v *value) (lossDescription string) {
	switch b.input.Type {
	case Boolean:
		b.output = strconv.AppendBool(b.output, v.long == 1)
	case Long:
		b.output = strconv.AppendInt(b.output, v.long, 10)
	case Double:
		b.output = java.AppendFloat(b.output, v.double, 64)
	case Timestamp:
		b.output = b.timeFormatter.AppendTime(b.output, v.time.In(b.zone))
	default:
		b.output = append(b.output, v.text...)
	}
	return ""
}

func setNString(b *binding, v *value) (lossDescription string) {
	if b.input.Type == JSON {
		return b.setNull()
	}
	return setString(b, v)
}

func setJSON(b *binding, v *value) (lossDescription string) {
	if b.input.Type != JSON {
		return b.setNull()
	}
	return setString(b, v)
}
