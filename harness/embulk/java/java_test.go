package java_test

import (
	"math"
	"math/big"
	"testing"

	"pgregory.net/rapid"

	"idlab/harness/embulk/java"
	"idlab/harness/labtest/assert"
)

func TestFloatRoundTrips(t *testing.T) {
	assert.CheckProperty(t, func(r *rapid.T) {
		large := float64(rapid.Int64().Draw(r, "integer"))
		for bits, numbers := range map[int][]float64{
			64: {rapid.Float64().Draw(r, "double"), large},
			32: {float64(rapid.Float32().Draw(r, "float")), float64(float32(large))},
		} {
			for _, f := range numbers {
				text := java.AppendFloat(nil, f, bits)
				parsed, isNumber := java.ParseFloat(text, bits)
				if !isNumber || math.Float64bits(parsed) != math.Float64bits(f) {
					r.Fatalf("%v was formatted as %s, and parsed as %v", f, text, parsed)
				}
			}
		}
	})
}

func TestAppendDecimalPreservesValue(t *testing.T) {
	assert.CheckProperty(t, func(r *rapid.T) {
		text := rapid.StringMatching(`[+-]?(\d{1,30}\.?|\d{0,5}\.\d{1,30})([eE][+-]?\d{1,2})?`).Draw(r, "text")
		plain, isNumber := java.AppendDecimal(nil, []byte(text))
		expected, _ := new(big.Rat).SetString(text)
		actual, isValid := new(big.Rat).SetString(string(plain))
		if !isNumber || !isValid || actual.Cmp(expected) != 0 {
			r.Fatalf("expected the value of %s, got %s", text, plain)
		}
	})
}
