package audit_test

import (
	"slices"
	"strconv"
	"testing"

	"idlab/harness/idspace"
	"idlab/harness/labtest/assert"
	"idlab/harness/tools/audit"
)

// fakeCollector is an engine other than MySQL: it has a database level and its own error codes. It also implements
// audit.ValueReader and audit.FixPlanner.
type fakeCollector struct {
	keys []audit.Column
	// integerColumns and storedValues are keyed by table name and by table.column.
	integerColumns map[string][]audit.ColumnInfo
	storedValues   map[string][]uint64
	foreignKeys    []string

	serverID, replicaEvidence string
	missingSchemas            []string
	isSchemaRestricted        bool

	fixRequests []audit.FixRequest
}

func newColumnRef(table, column string) audit.ColumnRef {
	return audit.ColumnRef{Database: "shop", Schema: "public", Table: table, Column: column}
}

func newColumnInfo(name, typeName string) audit.ColumnInfo {
	intType, _ := idspace.ParseIntType(typeName)
	return audit.ColumnInfo{Name: name, TypeName: typeName, MaxValue: intType.GetMaxValue()}
}

// newKey returns the key table.id, after applying changes to it.
func newKey(table, typeName string, nextID uint64, changes ...func(*audit.Column)) audit.Column {
	key := audit.NewUnreadableColumn(newColumnRef(table, "id"), "")
	key.Type, key.Info = typeName, newColumnInfo("id", typeName)
	key.NextID, key.LargestID = strconv.FormatUint(nextID, 10), strconv.FormatUint(nextID-1, 10)
	key.MaxID, key.PercentUsed = strconv.FormatUint(key.Info.MaxValue, 10), new(idspace.ComputePercentUsed(nextID, key.Info.MaxValue))
	for _, change := range changes {
		change(&key)
	}
	return key
}

// runAudit uses the command's default thresholds.
func runAudit(t *testing.T, collector *fakeCollector, options audit.Options) *audit.Report {
	t.Helper()
	options.WarnPercent, options.WarnDays = 70, 30
	report, err := audit.Run(collector, options)
	assert.NoError(t, err)
	return report
}

func (c *fakeCollector) ReadServer() (audit.Server, error) {
	return audit.Server{Name: "fake-1", ID: c.serverID, ReplicaEvidence: c.replicaEvidence, Messages: audit.Messages{
		CounterAttribute: "IDENTITY", DuplicateIDFailure: "23505", MissingIDFailure: "23502", OutOfRangeFailure: "22003",
		NoPartitionFailure: "23514", CeilingCommand: "repro ceiling", IDBurnCommand: "repro burn",
	}}, nil
}

func (c *fakeCollector) ReadInventory([]string) (audit.Inventory, error) {
	inventory := audit.Inventory{Keys: c.keys, MissingSchemas: c.missingSchemas}
	var names []string
	for _, key := range c.keys {
		names = append(names, key.Table)
	}
	for name := range c.integerColumns {
		names = append(names, name)
	}
	slices.Sort(names)
	for _, name := range slices.Compact(names) {
		inventory.Tables = append(inventory.Tables, &audit.Table{TableRef: newColumnRef(name, "").TableRef, IntegerColumns: c.integerColumns[name]})
	}
	return inventory, nil
}

func (c *fakeCollector) CanReadWholeSchema(audit.SchemaRef) (bool, error) {
	return !c.isSchemaRestricted, nil
}

func (c *fakeCollector) ReadFormerKey(key audit.RememberedKey) (*audit.ColumnInfo, string, error) {
	for _, column := range c.integerColumns[key.Table] {
		if column.Name == key.Column {
			return &column, "", nil
		}
	}
	return nil, "", nil
}

func (c *fakeCollector) HasForeignKey(column audit.ColumnRef) (bool, error) {
	return slices.Contains(c.foreignKeys, column.Table+"."+column.Column), nil
}

func (c *fakeCollector) ListIndexedColumns(audit.SchemaRef) ([]audit.ColumnRef, error) {
	return nil, nil
}

func (c *fakeCollector) RunSamplingJobs(jobs []audit.SamplingJob) error {
	for _, job := range jobs {
		if err := job(c); err != nil {
			return err
		}
	}
	return nil
}

func (c *fakeCollector) ReadSample(column audit.ColumnRef, _ int) (values []string, includesLargest bool, err error) {
	for _, value := range c.storedValues[column.Table+"."+column.Column] {
		values = append(values, strconv.FormatUint(value, 10))
	}
	return values, true, nil
}

func (c *fakeCollector) FindStoredIDs(key audit.ColumnRef, ids []uint64) ([]uint64, bool, error) {
	isAbsent := func(id uint64) bool { return !slices.Contains(c.storedValues[key.Table+"."+key.Column], id) }
	return slices.DeleteFunc(slices.Clone(ids), isAbsent), true, nil
}

func (c *fakeCollector) NewFixPlanner(*audit.ReferenceIndex, float64) audit.FixPlanner { return c }

func (c *fakeCollector) PlanFix(request audit.FixRequest) (audit.Fix, error) {
	c.fixRequests = append(c.fixRequests, request)
	return audit.Fix{Script: audit.Script{{"FIX " + request.GetName() + ";"}}}, nil
}

func (c *fakeCollector) CombineFixes() (audit.Script, func(audit.ColumnRef) bool) {
	return audit.Script{{"FIX ALL;"}}, func(audit.ColumnRef) bool { return false }
}
