package decode

import (
	"encoding/base64"
	"slices"
	"testing"

	"cloud.google.com/go/datastore"
	"google.golang.org/protobuf/encoding/protowire"
	"pgregory.net/rapid"

	"idlab/harness/labtest/assert"
)

func decodeWithClient(token string) (path []pathElement) {
	key, err := datastore.DecodeKey(token)
	for ; err == nil && key != nil; key = key.Parent {
		path = slices.Insert(path, 0, pathElement{key.Kind, key.Name, key.ID})
	}
	return path
}

func appendBytesField(data []byte, number protowire.Number, value string) []byte {
	return protowire.AppendString(protowire.AppendTag(data, number, protowire.BytesType), value)
}

func encodeAppEngineKey(path []pathElement) string {
	var elements []byte
	for _, element := range path {
		elements = appendBytesField(protowire.AppendTag(elements, 1, protowire.StartGroupType), 2, element.kind)
		if element.name != "" {
			elements = appendBytesField(elements, 4, element.name)
		} else {
			elements = protowire.AppendVarint(protowire.AppendTag(elements, 3, protowire.VarintType), uint64(element.id))
		}
		elements = protowire.AppendTag(elements, 1, protowire.EndGroupType)
	}
	return base64.RawURLEncoding.EncodeToString(appendBytesField(appendBytesField(nil, 13, "s~app"), 14, string(elements)))
}

// The paths include invalid ones, with an empty kind or an incomplete ancestor.
func TestDecodeKeyPathMatchesDatastoreClient(t *testing.T) {
	assert.CheckProperty(t, func(t *rapid.T) {
		var key *datastore.Key
		var path []pathElement
		namespace := rapid.SampledFrom([]string{"", "tenant"}).Draw(t, "namespace")
		for range rapid.IntRange(1, 4).Draw(t, "depth") {
			element := pathElement{kind: rapid.String().Draw(t, "kind")}
			if rapid.Bool().Draw(t, "has name") {
				element.name = rapid.String().Draw(t, "name")
			} else {
				element.id = rapid.Int64().Draw(t, "id")
			}
			key = &datastore.Key{Namespace: namespace, Kind: element.kind, Name: element.name, ID: element.id, Parent: key}
			path = append(path, element)
		}
		for _, token := range []string{key.Encode(), encodeAppEngineKey(path), rapid.StringMatching(`[\w-]{14,40}`).Draw(t, "token")} {
			for length := range len(token) + 1 {
				if expected, actual := decodeWithClient(token[:length]), decodeKeyPath(token[:length]); !slices.Equal(expected, actual) {
					t.Fatalf("%s: expected %+v, got %+v", token[:length], expected, actual)
				}
			}
		}
	})
}
