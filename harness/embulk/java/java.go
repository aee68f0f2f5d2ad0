// Package java parses and formats numbers as Java does, which determines the values that Embulk preserves.
package java

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"math"
	"regexp"
	"strconv"
	"strings"
	"unicode"
)

// ParseLong is Long.parseLong, which accepts the digits of any script but no spaces.
func ParseLong(text []byte) (int64, bool) {
	if n, err := strconv.ParseInt(string(text), 10, 64); err == nil {
		return n, true
	}
	n, err := strconv.ParseInt(convertDigitsToASCII(text), 10, 64)
	return n, err == nil
}

func convertDigitsToASCII(text []byte) string {
	return strings.Map(func(r rune) rune {
		// The digits of each script are ten consecutive code points, starting with zero.
		for _, digits := range unicode.Digit.R16 {
			if rune(digits.Lo) <= r && r <= rune(digits.Hi) {
				return '0' + (r-rune(digits.Lo))%10
			}
		}
		return r
	}, string(text))
}

// ParseFloat is Double.parseDouble, or Float.parseFloat if bits is 32.
func ParseFloat(text []byte, bits int) (float64, bool) {
	text = bytes.TrimFunc(text, func(r rune) bool { return r <= ' ' })
	switch string(text) {
	case "NaN", "+NaN", "-NaN":
		return math.NaN(), true
	case "Infinity", "+Infinity":
		return math.Inf(1), true
	case "-Infinity":
		return math.Inf(-1), true
	}
	if last := len(text) - 1; last > 0 && strings.IndexByte("fFdD", text[last]) >= 0 {
		text = text[:last]
	}
	// Go also accepts underscores, and "inf" and "nan" in any letter case.
	if bytes.ContainsAny(text, "_nN") {
		return 0, false
	}
	f, err := strconv.ParseFloat(string(text), bits)
	return f, err == nil || errors.Is(err, strconv.ErrRange)
}

// AppendFloat is Double.toString, or Float.toString if bits is 32, in the Java versions that Embulk runs on.
func AppendFloat(buffer []byte, f float64, bits int) []byte {
	magnitude := math.Abs(f)
	switch {
	case math.IsNaN(f):
		return append(buffer, "NaN"...)
	case math.IsInf(f, 1):
		return append(buffer, "Infinity"...)
	case math.IsInf(f, -1):
		return append(buffer, "-Infinity"...)
	case f == 0 || (magnitude >= 1e-3 && magnitude < 1e7):
		buffer = strconv.AppendFloat(buffer, f, 'f', -1, bits)
		if f == math.Trunc(f) {
			buffer = append(buffer, ".0"...)
		}
		return buffer
	}
	scientific := strconv.FormatFloat(f, 'e', -1, bits)
	if f == math.Trunc(f) && magnitude < 0x1p63 {
		scientific = formatIntegerScientific(f, bits)
	}
	if !strings.Contains(scientific, ".") {
		scientific = strconv.FormatFloat(f, 'e', 1, bits) // Java writes two digits at least
	}
	digits, exponent, _ := strings.Cut(scientific, "e")
	power, _ := strconv.ParseInt(exponent, 10, 64)
	buffer = append(buffer, digits...)
	return strconv.AppendInt(append(buffer, 'E'), power, 10)
}

// formatIntegerScientific returns the digits that Java 18 and earlier print, which can be more than are needed.
func formatIntegerScientific(f float64, bits int) string {
	significantBits := map[int]int{32: 24, 64: 53}[bits]
	unit := uint64(1)
	for roundingError := math.Ldexp(1, math.Ilogb(f)-significantBits-1); roundingError >= 10; roundingError /= 10 {
		unit *= 10
	}
	digits := strconv.FormatUint((uint64(math.Abs(f))+unit/2)/unit*unit, 10)
	sign := ""
	if f < 0 {
		sign = "-"
	}
	fraction := cmp.Or(strings.TrimRight(digits[1:], "0"), "0")
	return fmt.Sprintf("%s%s.%se%d", sign, digits[:1], fraction, len(digits)-1)
}

// No column can hold a number whose exponent has more than four digits.
var decimalPattern = regexp.MustCompile(`^([+-]?)(\d*)(?:\.(\d*))?(?:[eE]([+-]?\d{1,4}))?$`)

// AppendDecimal is new BigDecimal(text).toPlainString(). It reports whether the text is a number.
func AppendDecimal(buffer, text []byte) ([]byte, bool) {
	parts := decimalPattern.FindStringSubmatch(convertDigitsToASCII(text))
	if parts == nil || parts[2]+parts[3] == "" {
		return buffer, false
	}
	exponent, _ := strconv.Atoi(parts[4])
	digits, scale := parts[2]+parts[3], len(parts[3])-exponent
	if scale < 0 {
		digits, scale = digits+strings.Repeat("0", -scale), 0
	}
	digits = strings.TrimLeft(digits, "0")
	if parts[1] == "-" && digits != "" {
		buffer = append(buffer, '-')
	}
	digits = strings.Repeat("0", max(0, scale+1-len(digits))) + digits
	buffer = append(buffer, digits[:len(digits)-scale]...)
	if scale > 0 {
		buffer = append(append(buffer, '.'), digits[len(digits)-scale:]...)
	}
	return buffer, true
}
