package record_test

import (
	"fmt"
	"reflect"
	"strconv"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
	"pgregory.net/rapid"

	"idlab/harness/labtest/assert"
	"idlab/harness/record"
)

type endState string

func (e endState) IsValid() bool { return e == "refused" || e == "stuck" }

type nestedObservation struct {
	Count   uint64    `fact:"count"`
	Seconds []float64 `sample:""`
}

type observation struct {
	EndState endState           `fact:"ending"`
	IDs      []int64            `fact:"ids"`
	Counters [2]uint64          `fact:"counters"`
	Message  string             `text:"message"`
	IsEqual  map[string]bool    `fact:"case.*.same"`
	Required nestedObservation  `fact:"always"`
	Optional *nestedObservation `fact:"maybe"`
}

func storeObservation(t rapid.TB, value observation) *record.Record {
	r := &record.Record{Facts: map[string]string{}, Texts: map[string]string{}, Samples: map[string][]float64{}}
	if err := r.StoreObservation(reflect.ValueOf(value)); err != nil {
		t.Fatalf("%v", err)
	}
	return r
}

func TestObservationRoundTrips(t *testing.T) {
	nestedGenerator := rapid.Custom(func(t *rapid.T) nestedObservation {
		return nestedObservation{rapid.Uint64().Draw(t, "count"), rapid.SliceOfN(rapid.Float64Range(0, 99), 1, 3).Draw(t, "seconds")}
	})
	assert.CheckProperty(t, func(t *rapid.T) {
		expected := observation{
			EndState: rapid.SampledFrom([]endState{"refused", "stuck"}).Draw(t, "ending"),
			IDs:      rapid.SliceOf(rapid.Int64Min(0)).Draw(t, "ids"),
			Counters: [2]uint64{rapid.Uint64().Draw(t, "counter"), 1},
			Message:  rapid.String().Draw(t, "message"),
			IsEqual:  rapid.MapOf(rapid.String(), rapid.Bool()).Draw(t, "same"),
			Required: nestedGenerator.Draw(t, "always"),
			Optional: rapid.Ptr(nestedGenerator, true).Draw(t, "maybe"),
		}
		var actual observation
		err := storeObservation(t, expected).LoadObservation(reflect.ValueOf(&actual).Elem())
		if diff := cmp.Diff(expected, actual, cmpopts.EquateEmpty()); diff != "" || err != nil {
			t.Fatalf("%v\n%s", err, diff)
		}
	})
}

func TestLoadErrorNamesInvalidOrMissingFact(t *testing.T) {
	nested := nestedObservation{1, []float64{1}}
	for name, value := range map[string]string{
		"ending": "exploded", "ids": "[1 -2]", "counters": "[1 2 3]", "case.a.same": "yes", "always.count": "1e9", "maybe.count": "",
	} {
		r := storeObservation(t, observation{EndState: "stuck", Required: nested, Optional: &nested})
		r.Facts[name] = value
		assert.Contains(t, fmt.Sprint(r.LoadObservation(reflect.ValueOf(&observation{}).Elem())), strconv.Quote(name))
	}
	incomplete := storeObservation(t, observation{EndState: "stuck", Required: nested, Optional: &nested})
	delete(incomplete.Facts, "maybe.count")
	assert.Contains(t, fmt.Sprint(incomplete.LoadObservation(reflect.ValueOf(&observation{}).Elem())), `fact "maybe.count" is missing`)
}
