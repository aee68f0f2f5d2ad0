package appengine

import (
	"cmp"
	"context"
	"errors"
	"net"

	cloud "cloud.google.com/go/datastore"
	"google.golang.org/appengine/v2"
	"google.golang.org/appengine/v2/datastore"
)

// Client calls google.golang.org/appengine/v2/datastore, with the key and property types of the Cloud client.
type Client struct{ host, port, appID string }

// NewClient returns a client for the server at address, which is a loopback host:port.
func NewClient(address, appID string) (*Client, error) {
	host, port, err := net.SplitHostPort(address)
	return &Client{host, port, appID}, errors.Join(err, setEnvironment())
}

// NewContext returns a context with which the library's own functions call this client's server.
func (c *Client) NewContext(ctx context.Context) context.Context { return endpointContext{ctx, c} }

// newNamespaceContext is NewContext for the keys and queries of one namespace.
func (c *Client) newNamespaceContext(ctx context.Context, namespace string) (context.Context, error) {
	return appengine.Namespace(c.NewContext(ctx), namespace)
}

// convertKey returns nil for a nil key. ctx must have the key's namespace.
func convertKey(ctx context.Context, key *cloud.Key) *datastore.Key {
	if key == nil {
		return nil
	}
	return datastore.NewKey(ctx, key.Kind, key.Name, key.ID, convertKey(ctx, key.Parent))
}

func (c *Client) convertKeys(ctx context.Context, keys []*cloud.Key) (converted []*datastore.Key, err error) {
	for _, key := range keys {
		namespaceCtx, err := c.newNamespaceContext(ctx, key.Namespace)
		if err != nil {
			return nil, err
		}
		converted = append(converted, convertKey(namespaceCtx, key))
	}
	return converted, nil
}

func convertToCloudKey(key *datastore.Key) *cloud.Key {
	if key == nil {
		return nil
	}
	return &cloud.Key{Kind: key.Kind(), ID: key.IntID(), Name: key.StringID(), Parent: convertToCloudKey(key.Parent()), Namespace: key.Namespace()}
}

func convertToCloudKeys(keys []*datastore.Key) (converted []*cloud.Key) {
	for _, key := range keys {
		converted = append(converted, convertToCloudKey(key))
	}
	return converted
}

// PutEntities calls PutMulti. If ctx is that of a transaction, the write is part of it.
func (c *Client) PutEntities(ctx context.Context, keys []*cloud.Key, entities []cloud.PropertyList) ([]*cloud.Key, error) {
	convertedKeys, err := c.convertKeys(ctx, keys)
	if err != nil {
		return nil, err
	}
	convertedEntities := make([]datastore.PropertyList, len(entities))
	for i, entity := range entities {
		for _, property := range entity {
			convertedEntities[i] = append(convertedEntities[i], datastore.Property{Name: property.Name, Value: property.Value, NoIndex: property.NoIndex})
		}
	}
	savedKeys, err := datastore.PutMulti(c.NewContext(ctx), convertedKeys, convertedEntities)
	return convertToCloudKeys(savedKeys), wrapError(err)
}

// GetEntities calls GetMulti. A missing entity is nil.
func (c *Client) GetEntities(ctx context.Context, keys []*cloud.Key) ([]cloud.PropertyList, error) {
	convertedKeys, err := c.convertKeys(ctx, keys)
	if err != nil {
		return nil, err
	}
	stored := make([]datastore.PropertyList, len(keys))
	err = datastore.GetMulti(c.NewContext(ctx), convertedKeys, stored)
	if multiError, ok := errors.AsType[appengine.MultiError](err); ok {
		err = nil
		for _, keyErr := range multiError {
			if !errors.Is(keyErr, datastore.ErrNoSuchEntity) {
				err = errors.Join(err, keyErr)
			}
		}
	}
	entities := make([]cloud.PropertyList, len(keys))
	for i, entity := range stored {
		for _, property := range entity {
			entities[i] = append(entities[i], cloud.Property{Name: property.Name, Value: property.Value, NoIndex: property.NoIndex})
		}
	}
	return entities, wrapError(err)
}

// DeleteEntities calls DeleteMulti.
func (c *Client) DeleteEntities(ctx context.Context, keys []*cloud.Key) error {
	convertedKeys, err := c.convertKeys(ctx, keys)
	if err != nil {
		return err
	}
	return wrapError(datastore.DeleteMulti(c.NewContext(ctx), convertedKeys))
}

// ListKeys runs a keys-only query, in key order, for the namespace, kind and parent of scope. An empty kind matches all.
func (c *Client) ListKeys(ctx context.Context, scope *cloud.Key) ([]*cloud.Key, error) {
	ctx, err := c.newNamespaceContext(ctx, scope.Namespace)
	if err != nil {
		return nil, err
	}
	query := datastore.NewQuery(scope.Kind).KeysOnly().Order("__key__").BatchSize(1000)
	if scope.Parent != nil {
		query = query.Ancestor(convertKey(ctx, scope.Parent))
	}
	keys, err := query.GetAll(ctx, nil)
	return convertToCloudKeys(keys), wrapError(err)
}

// AllocateKeys calls AllocateIDs, and returns count copies of an incomplete key with the allocated IDs.
func (c *Client) AllocateKeys(ctx context.Context, incomplete *cloud.Key, count int) (keys []*cloud.Key, err error) {
	ctx, err = c.newNamespaceContext(ctx, incomplete.Namespace)
	if err != nil {
		return nil, err
	}
	start, end, err := datastore.AllocateIDs(ctx, incomplete.Kind, convertKey(ctx, incomplete.Parent), count)
	for id := start; id < end; id++ {
		key := *incomplete
		key.ID = id
		keys = append(keys, &key)
	}
	return keys, wrapError(err)
}

// AllocateIDRange calls AllocateIDRange for a kind with no parent. hasCollision reports that the call
// returned KeyRangeCollisionError, because the range contains stored IDs.
func (c *Client) AllocateIDRange(ctx context.Context, kind string, start, end int64) (hasCollision bool, err error) {
	err = datastore.AllocateIDRange(c.NewContext(ctx), kind, nil, start, end)
	if _, hasCollision = errors.AsType[*datastore.KeyRangeCollisionError](err); hasCollision {
		return true, nil
	}
	return false, wrapError(err)
}

// RunTransaction calls RunInTransaction with the default number of attempts, across entity groups.
// body receives the context of the transaction.
func (c *Client) RunTransaction(ctx context.Context, body func(transactionCtx context.Context) error) error {
	return wrapError(datastore.RunInTransaction(c.NewContext(ctx), body, &datastore.TransactionOptions{XG: true}))
}

// PutInTransaction calls PutMulti in RunTransaction, and returns the number of attempts.
func (c *Client) PutInTransaction(ctx context.Context, keys []*cloud.Key, entities []cloud.PropertyList) (savedKeys []*cloud.Key, attemptCount int, err error) {
	err = c.RunTransaction(ctx, func(transactionCtx context.Context) (err error) {
		attemptCount++
		savedKeys, err = c.PutEntities(transactionCtx, keys, entities)
		return err
	})
	return savedKeys, attemptCount, err
}

// InsertEntity writes an entity unless its key is in use. The library has no insert, so for a complete key
// this calls Get and Put in one transaction, as an application would.
func (c *Client) InsertEntity(ctx context.Context, key *cloud.Key, entity cloud.PropertyList) (*cloud.Key, error) {
	convertedKeys, err := c.convertKeys(ctx, []*cloud.Key{key})
	if err != nil {
		return nil, err
	}
	var savedKeys []*cloud.Key
	err = c.RunTransaction(ctx, func(transactionCtx context.Context) (err error) {
		if !key.Incomplete() {
			if err := datastore.Get(transactionCtx, convertedKeys[0], &datastore.PropertyList{}); !errors.Is(err, datastore.ErrNoSuchEntity) {
				return cmp.Or(err, errEntityExists)
			}
		}
		savedKeys, err = c.PutEntities(transactionCtx, []*cloud.Key{key}, []cloud.PropertyList{entity})
		return err
	})
	if err != nil {
		return nil, err
	}
	return savedKeys[0], nil
}
