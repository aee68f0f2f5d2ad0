package mysql

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"

	"github.com/go-sql-driver/mysql"

	"idlab/harness/lab"
	"idlab/harness/sandbox"
	"idlab/harness/sqlclient/mysql/dialect"
	"idlab/harness/sqlclient/mysql/dsn"
)

// ExternalPool leases the user's server, and never changes its settings.
type ExternalPool struct {
	Config *mysql.Config
	// TrustsScenarios lets a user scenario run with an account that has privileges outside idlab's schemas.
	TrustsScenarios bool
	Notify          sandbox.NotifyFunc

	// leaseLock is held exclusively by an experiment that requires a dedicated server, and shared by all others.
	leaseLock sync.RWMutex

	mu       sync.Mutex
	endpoint *Endpoint
	// initialSchemas are the unlocked schemas with idlab's prefix that existed at the first connection.
	initialSchemas []string
}

// AcquireLease implements lab.Pool.
func (p *ExternalPool) AcquireLease(t *lab.T) lab.Lease {
	p.acquireLeaseLock(t)
	endpoint, err := p.getEndpoint(t.Context())
	t.RequireServer(err)
	if t.IsUserScenario() && !p.TrustsScenarios {
		t.RequireServer(endpoint.checkPrivilegeScope(t.Context()))
	}
	redactors, err := endpoint.newRedactors(t.Context())
	t.Must(err)
	lease := newLease(t, endpoint, nil)
	lease.redactors = redactors
	t.RecordServer(endpoint.Dialect.Product+" "+endpoint.Version, "external", lease.queryRecordedSettings())
	t.Cleanup(func() error {
		// A second Ctrl-C would terminate idlab before the schema is dropped.
		if t.Context().Err() != nil {
			p.Notify(fmt.Sprintf("removing idlab's schema; if this is interrupted, run: DROP DATABASE %s;", lease.Schema.Name))
		}
		return nil
	})
	return lease
}

func (p *ExternalPool) acquireLeaseLock(t *lab.T) {
	lock := p.leaseLock.RLocker()
	if t.GetRequirements().DedicatedServer {
		lock = &p.leaseLock
	}
	lock.Lock()
	t.Cleanup(func() error {
		lock.Unlock()
		return nil
	})
}

func (p *ExternalPool) getEndpoint(ctx context.Context) (*Endpoint, error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.endpoint != nil {
		return p.endpoint, nil
	}
	endpoint, err := ConnectExternal(ctx, p.Config)
	if err != nil {
		return nil, err
	}
	p.initialSchemas, err = endpoint.listUnlockedSchemas(ctx)
	if err != nil {
		return nil, errors.Join(err, endpoint.AdminDB.Close())
	}
	p.endpoint = endpoint
	return endpoint, nil
}

// DescribeInstallation implements lab.Pool.
func (p *ExternalPool) DescribeInstallation(ctx context.Context, _ lab.Server) (string, error) {
	endpoint, err := ConnectExternal(ctx, p.Config)
	if err != nil {
		return "", err
	}
	return endpoint.Dialect.Product + " " + endpoint.Version, endpoint.AdminDB.Close()
}

// StopServers implements lab.Pool. It disconnects, and reports the schemas left by an earlier run or by a scenario of
// this run.
func (p *ExternalPool) StopServers() error {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.endpoint == nil {
		return nil
	}
	ctx, cancel := context.WithTimeout(context.Background(), p.Config.Timeout)
	defer cancel()
	// If the server is unreachable, the run has already reported that.
	schemas, _ := p.endpoint.listUnlockedSchemas(ctx)
	for _, name := range schemas {
		dropStatement := "DROP DATABASE " + dialect.QuoteIdentifier(name) + ";"
		switch {
		case !slices.Contains(p.initialSchemas, name):
			p.Notify("this run has left a schema on your server. To remove it: " + dropStatement)
		case schemaNamePattern.MatchString(name):
			p.Notify("an earlier run has left a schema on your server. To remove it: " + dropStatement)
		}
	}
	admin := p.endpoint.AdminDB
	p.endpoint = nil
	return admin.Close()
}

// listUnlockedSchemas returns the schemas with idlab's prefix whose named lock no running idlab holds.
func (e *Endpoint) listUnlockedSchemas(ctx context.Context) ([]string, error) {
	return queryColumn(ctx, e.AdminDB, `SELECT schema_name FROM information_schema.schemata
		WHERE LEFT(schema_name, 6) = 'idlab_' AND IS_FREE_LOCK(schema_name) ORDER BY schema_name`)
}

// ConnectExternal connects to the user's server, without selecting the DSN's schema.
func ConnectExternal(ctx context.Context, config *mysql.Config) (*Endpoint, error) {
	server, err := dsn.Connect(ctx, config)
	if err != nil {
		return nil, err
	}
	endpoint := &Endpoint{Dialect: server.Dialect, Version: server.Version, AdminDB: server.DB, isExternal: true}
	endpoint.adminConfig = config.Clone()
	endpoint.adminConfig.DBName = ""
	return endpoint, nil
}
