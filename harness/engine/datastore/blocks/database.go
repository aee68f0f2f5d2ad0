package blocks

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"cloud.google.com/go/datastore"

	"idlab/harness/dbresult"
	engine "idlab/harness/engine/datastore"
)

// batchSize is Datastore's limit on the entities that one request writes.
const batchSize = 500

// database implements driver.Session. It is an empty project with a separate ID allocator.
type database struct {
	name   string
	client *engine.Database
	driver *datastoreDriver
	// namespaces lists the namespaces in use, because the Firestore emulator cannot list them before version 1.20.
	namespaces []string
}

func (d *database) GetName() string { return d.name }

func (d *database) addNamespaces(namespaces ...string) {
	d.driver.mu.Lock()
	defer d.driver.mu.Unlock()
	for _, namespace := range namespaces {
		if !slices.Contains(d.namespaces, namespace) {
			d.namespaces = append(d.namespaces, namespace)
		}
	}
}

func (d *database) listNamespaces() []string {
	d.driver.mu.Lock()
	defer d.driver.mu.Unlock()
	return slices.Clone(d.namespaces)
}

// applyPolicy sets the ID policy, unless policy is empty.
func (d *database) applyPolicy(ctx context.Context, policy engine.Policy) error {
	switch {
	case policy == "":
		return nil
	case !d.client.SupportsPolicy(policy):
		return d.driver.markUnsupported(fmt.Sprintf("this server has no %s ID policy", policy))
	}
	return d.client.SetPolicy(ctx, policy)
}

// addKeyRows adds a result set with the ID or name of each key.
func addKeyRows(result *dbresult.Collector, keys ...*datastore.Key) {
	result.StartResultSet("id")
	for _, key := range keys {
		if key.Name != "" {
			result.AddRow(newCell(key.Name))
		} else {
			result.AddRow(newCell(key.ID))
		}
	}
}

// reportNewKeys adds keys to result, and sets ${id} to the last one's ID if it has one.
func (d *database) reportNewKeys(result *dbresult.Collector, keys ...*datastore.Key) {
	addKeyRows(result, keys...)
	if id := keys[len(keys)-1].ID; id != 0 {
		d.driver.lastID.Store(id)
	}
}

func newCell(value any) dbresult.Cell {
	switch value := value.(type) {
	case nil:
		return dbresult.Cell{IsNull: true}
	case int64:
		return dbresult.Cell{Text: strconv.FormatInt(value, 10), Kind: dbresult.KindNumber}
	case float64:
		return dbresult.Cell{Text: strconv.FormatFloat(value, 'f', -1, 64), Kind: dbresult.KindNumber}
	default:
		return dbresult.Cell{Text: fmt.Sprint(value)}
	}
}

func (d *database) putEntity(ctx context.Context, cmd command, result *dbresult.Collector) error {
	keys, err := d.client.PutEntities(ctx, []*datastore.Key{cmd.key}, []datastore.PropertyList{cmd.properties})
	if err == nil {
		d.reportNewKeys(result, keys...)
	}
	return err
}

func (d *database) insertEntity(ctx context.Context, cmd command, result *dbresult.Collector) error {
	key, err := d.client.InsertEntity(ctx, cmd.key, cmd.properties)
	if err == nil {
		d.reportNewKeys(result, key)
	}
	return err
}

func (d *database) getEntity(ctx context.Context, cmd command, result *dbresult.Collector) error {
	entities, err := d.client.GetEntities(ctx, []*datastore.Key{cmd.key})
	if err != nil {
		return err
	}
	properties := entities[0]
	slices.SortFunc(properties, func(a, b datastore.Property) int { return cmp.Compare(a.Name, b.Name) })
	result.StartResultSet("name", "value")
	for _, property := range properties {
		result.AddRow(newCell(property.Name), newCell(property.Value))
	}
	return nil
}

func (d *database) deleteEntity(ctx context.Context, cmd command, _ *dbresult.Collector) error {
	return d.client.DeleteEntities(ctx, []*datastore.Key{cmd.key})
}

func (d *database) listKeys(ctx context.Context, cmd command, result *dbresult.Collector) error {
	keys, err := d.client.ListKeys(ctx, cmd.key)
	addKeyRows(result, keys...)
	return err
}

func (d *database) allocateIDs(ctx context.Context, cmd command, result *dbresult.Collector) error {
	var allocatedKeys []*datastore.Key
	for len(allocatedKeys) < cmd.idCount {
		keys, err := d.client.AllocateKeys(ctx, cmd.key, min(batchSize, cmd.idCount-len(allocatedKeys)))
		if err != nil {
			return err
		}
		allocatedKeys = append(allocatedKeys, keys...)
	}
	d.reportNewKeys(result, allocatedKeys...)
	return nil
}

func (d *database) reserveIDs(ctx context.Context, cmd command, result *dbresult.Collector) error {
	keys := []*datastore.Key{cmd.key}
	if cmd.key == nil {
		storedKeys, err := d.queryAllKeys(ctx)
		if err != nil {
			return err
		}
		keys = listNumericKeys(storedKeys)
	}
	for batch := range slices.Chunk(keys, batchSize) {
		if err := d.client.ReserveKeys(ctx, batch); err != nil {
			return err
		}
	}
	result.AffectedRows = int64(len(keys))
	return nil
}

// listNumericKeys returns each key that has a numeric ID, or else its nearest ancestor that has one.
func listNumericKeys(keys []*datastore.Key) (numericKeys []*datastore.Key) {
	for _, key := range keys {
		for key != nil && key.ID == 0 {
			key = key.Parent
		}
		if key != nil {
			numericKeys = append(numericKeys, key)
		}
	}
	return numericKeys
}

// queryAllKeys returns the keys in every namespace, except those of reserved kinds such as __Stat_Total__.
func (d *database) queryAllKeys(ctx context.Context) (allKeys []*datastore.Key, err error) {
	for _, namespace := range d.listNamespaces() {
		keys, err := d.client.ListKeys(ctx, &datastore.Key{Namespace: namespace})
		if err != nil {
			return nil, err
		}
		allKeys = append(allKeys, slices.DeleteFunc(keys, func(key *datastore.Key) bool { return strings.HasPrefix(key.Kind, "__") })...)
	}
	return allKeys, nil
}

func (d *database) copyEntities(ctx context.Context, cmd command, result *dbresult.Collector) error {
	source, err := d.driver.getDatabase(cmd.source)
	if err != nil {
		return err
	}
	keys, err := source.queryAllKeys(ctx)
	if err != nil {
		return err
	}
	d.addNamespaces(source.listNamespaces()...)
	for batch := range slices.Chunk(keys, batchSize) {
		entities, err := source.client.GetEntities(ctx, batch)
		if err != nil {
			return err
		}
		if _, err := d.client.PutEntities(ctx, batch, entities); err != nil {
			return err
		}
	}
	result.AffectedRows = int64(len(keys))
	return nil
}

func (d *database) importEntities(ctx context.Context, cmd command, _ *dbresult.Collector) error {
	if !d.client.SupportsExport() {
		return d.driver.markUnsupported("this server cannot export or import")
	}
	source, err := d.driver.getDatabase(cmd.source)
	if err != nil {
		return err
	}
	d.addNamespaces(source.listNamespaces()...)
	return d.client.ImportEntitiesFrom(ctx, source.client)
}
