package datastore

import (
	"context"
	"errors"
	"slices"

	"cloud.google.com/go/datastore"
)

// Client is the set of operations that the Cloud client and the App Engine client have in common.
type Client interface {
	// PutEntities writes the entities, and returns their complete keys.
	PutEntities(ctx context.Context, keys []*datastore.Key, entities []datastore.PropertyList) ([]*datastore.Key, error)
	// PutInTransaction is PutEntities in the client's RunInTransaction. attemptCount includes the client's own retries.
	PutInTransaction(ctx context.Context, keys []*datastore.Key, entities []datastore.PropertyList) (savedKeys []*datastore.Key, attemptCount int, err error)
	// InsertEntity writes an entity, and fails with AlreadyExists if its complete key is in use.
	InsertEntity(ctx context.Context, key *datastore.Key, entity datastore.PropertyList) (*datastore.Key, error)
	// GetEntities reads the entities. One that is missing, or has no property, is empty.
	GetEntities(ctx context.Context, keys []*datastore.Key) ([]datastore.PropertyList, error)
	DeleteEntities(ctx context.Context, keys []*datastore.Key) error
	// ListKeys returns the keys with the namespace, kind and ancestor of scope, in key order. An empty kind matches all.
	ListKeys(ctx context.Context, scope *datastore.Key) ([]*datastore.Key, error)
	// AllocateKeys calls the client's AllocateIDs for count copies of an incomplete key.
	AllocateKeys(ctx context.Context, incomplete *datastore.Key, count int) ([]*datastore.Key, error)
	// ReserveKeys asks the server never to allocate the IDs of keys.
	ReserveKeys(ctx context.Context, keys []*datastore.Key) error
}

// cloudClient implements Client with cloud.google.com/go/datastore.
type cloudClient struct{ client *datastore.Client }

func (c cloudClient) PutEntities(ctx context.Context, keys []*datastore.Key, entities []datastore.PropertyList) ([]*datastore.Key, error) {
	savedKeys, err := c.client.PutMulti(ctx, keys, entities)
	return savedKeys, flattenMultiError(err)
}

func (c cloudClient) PutInTransaction(ctx context.Context, keys []*datastore.Key, entities []datastore.PropertyList) (savedKeys []*datastore.Key, attemptCount int, err error) {
	var pendingKeys []*datastore.PendingKey
	commit, err := c.client.RunInTransaction(ctx, func(transaction *datastore.Transaction) (err error) {
		attemptCount++
		pendingKeys, err = transaction.PutMulti(keys, entities)
		return err
	})
	if err != nil {
		return nil, attemptCount, err
	}
	for _, pendingKey := range pendingKeys {
		savedKeys = append(savedKeys, commit.Key(pendingKey))
	}
	return savedKeys, attemptCount, nil
}

func (c cloudClient) InsertEntity(ctx context.Context, key *datastore.Key, entity datastore.PropertyList) (*datastore.Key, error) {
	savedKeys, err := c.client.Mutate(ctx, datastore.NewInsert(key, &entity))
	if err != nil {
		return nil, flattenMultiError(err)
	}
	return savedKeys[0], nil
}

func (c cloudClient) GetEntities(ctx context.Context, keys []*datastore.Key) ([]datastore.PropertyList, error) {
	entities := make([]datastore.PropertyList, len(keys))
	return entities, flattenMultiError(c.client.GetMulti(ctx, keys, entities))
}

// flattenMultiError returns the first error of a MultiError other than ErrNoSuchEntity, or err if it is of another type.
func flattenMultiError(err error) error {
	multiError, ok := errors.AsType[datastore.MultiError](err)
	if !ok {
		return err
	}
	for _, keyErr := range multiError {
		if keyErr != nil && !errors.Is(keyErr, datastore.ErrNoSuchEntity) {
			return keyErr
		}
	}
	return nil
}

func (c cloudClient) DeleteEntities(ctx context.Context, keys []*datastore.Key) error {
	return flattenMultiError(c.client.DeleteMulti(ctx, keys))
}

func (c cloudClient) ListKeys(ctx context.Context, scope *datastore.Key) ([]*datastore.Key, error) {
	query := datastore.NewQuery(scope.Kind).Namespace(scope.Namespace).KeysOnly().Order("__key__")
	if scope.Parent != nil {
		query = query.Ancestor(scope.Parent)
	}
	return c.client.GetAll(ctx, query, nil)
}

func (c cloudClient) AllocateKeys(ctx context.Context, incomplete *datastore.Key, count int) ([]*datastore.Key, error) {
	return c.client.AllocateIDs(ctx, slices.Repeat([]*datastore.Key{incomplete}, count))
}

func (c cloudClient) ReserveKeys(ctx context.Context, keys []*datastore.Key) error {
	return c.client.ReserveIDs(ctx, keys)
}
