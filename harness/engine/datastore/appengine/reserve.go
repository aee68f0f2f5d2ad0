package appengine

import (
	"context"

	cloud "cloud.google.com/go/datastore"
	"google.golang.org/appengine/v2"
	"google.golang.org/protobuf/encoding/protowire"
	"google.golang.org/protobuf/types/known/emptypb"
)

// Field numbers in datastore_v3.proto.
const (
	fieldReserve   = 5  // AllocateIdsRequest.reserve
	fieldApp       = 13 // Reference.app
	fieldPath      = 14 // Reference.path
	fieldNamespace = 20 // Reference.name_space
	fieldElement   = 1  // Path.Element, a group
	fieldKind      = 2  // Path.Element.type
	fieldID        = 3  // Path.Element.id
	fieldName      = 4  // Path.Element.name
)

// ReserveKeys sends AllocateIds with its reserve field. The library has no function for that, and does
// not export the message types, so the request is encoded here.
func (c *Client) ReserveKeys(ctx context.Context, keys []*cloud.Key) error {
	var body []byte
	for _, key := range keys {
		reference := appendBytesField(nil, fieldApp, []byte(c.appID))
		reference = appendBytesField(reference, fieldPath, encodePath(key))
		if key.Namespace != "" {
			reference = appendBytesField(reference, fieldNamespace, []byte(key.Namespace))
		}
		body = appendBytesField(body, fieldReserve, reference)
	}
	request := &emptypb.Empty{}
	request.ProtoReflect().SetUnknown(body)
	return wrapError(appengine.APICall(c.NewContext(ctx), "datastore_v3", "AllocateIds", request, &emptypb.Empty{}))
}

func encodePath(key *cloud.Key) []byte {
	if key == nil {
		return nil
	}
	element := appendBytesField(nil, fieldKind, []byte(key.Kind))
	if key.Name != "" {
		element = appendBytesField(element, fieldName, []byte(key.Name))
	} else {
		element = protowire.AppendVarint(protowire.AppendTag(element, fieldID, protowire.VarintType), uint64(key.ID))
	}
	return protowire.AppendGroup(protowire.AppendTag(encodePath(key.Parent), fieldElement, protowire.StartGroupType), fieldElement, element)
}

func appendBytesField(message []byte, number protowire.Number, value []byte) []byte {
	return protowire.AppendBytes(protowire.AppendTag(message, number, protowire.BytesType), value)
}
