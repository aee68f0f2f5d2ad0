package decode

import (
	"encoding/base64"
	"unicode/utf8"

	"google.golang.org/protobuf/encoding/protowire"
)

// pathElement is a kind with an ID or a name.
type pathElement struct {
	kind, name string
	id         int64
}

// message is a protocol buffer without its schema.
type message struct {
	// byteFields has the values of the length-delimited fields and groups.
	byteFields   map[protowire.Number][][]byte
	varintFields map[protowire.Number]uint64
}

// parseMessage returns a message with no fields if data is not in the wire format.
func parseMessage(data []byte) message {
	parsed := message{map[protowire.Number][][]byte{}, map[protowire.Number]uint64{}}
	for len(data) > 0 {
		number, wireType, fieldLength := protowire.ConsumeField(data)
		if fieldLength < 0 {
			return message{}
		}
		_, _, tagLength := protowire.ConsumeTag(data)
		switch value := data[tagLength:]; wireType {
		case protowire.VarintType:
			parsed.varintFields[number], _ = protowire.ConsumeVarint(value)
		case protowire.BytesType:
			content, _ := protowire.ConsumeBytes(value)
			parsed.byteFields[number] = append(parsed.byteFields[number], content)
		case protowire.StartGroupType:
			content, _ := protowire.ConsumeGroup(number, value)
			parsed.byteFields[number] = append(parsed.byteFields[number], content)
		}
		data = data[fieldLength:]
	}
	return parsed
}

// getBytes returns the last value of a field, or nil if it is absent.
func (m message) getBytes(number protowire.Number) []byte {
	if values := m.byteFields[number]; values != nil {
		return values[len(values)-1]
	}
	return nil
}

// decodeKeyPath returns the path, from its root, of a key encoded by a Cloud Datastore or App Engine client. It returns
// nil if token is not such a key. The Datastore client is not used, because it would add 30 MB to a WebAssembly build.
func decodeKeyPath(token string) []pathElement {
	// Field numbers in google.datastore.v1.Key and in App Engine's Reference.
	const (
		cloudPath, cloudKind                                         = 2, 1
		appEngineApp, appEnginePath, appEngineElement, appEngineKind = 13, 14, 1, 2
	)
	data, err := base64.RawURLEncoding.DecodeString(token)
	if err != nil {
		return nil
	}
	key := parseMessage(data)
	if key.getBytes(appEngineApp) != nil {
		return parsePath(parseMessage(key.getBytes(appEnginePath)).byteFields[appEngineElement], appEngineKind)
	}
	return parsePath(key.byteFields[cloudPath], cloudKind)
}

// parsePath returns nil unless elements form a valid key. In both formats, the ID and the name follow kindField.
func parsePath(elements [][]byte, kindField protowire.Number) (path []pathElement) {
	for i, data := range elements {
		fields := parseMessage(data)
		element := pathElement{
			kind: string(fields.getBytes(kindField)), id: int64(fields.varintFields[kindField+1]), name: string(fields.getBytes(kindField + 2)),
		}
		hasID, hasName, isAncestor := element.id != 0, element.name != "", i < len(elements)-1
		if element.kind == "" || !utf8.ValidString(element.kind) || (hasID && hasName) || (isAncestor && !hasID && !hasName) {
			return nil
		}
		path = append(path, element)
	}
	return path
}
