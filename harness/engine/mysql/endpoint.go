package mysql

import (
	"context"
	"database/sql"

	"github.com/go-sql-driver/mysql"

	"idlab/harness/sqlclient/mysql/dialect"
	"idlab/harness/sqlclient/mysql/dsn"
	"idlab/harness/sqlclient/mysql/query"
)

// Endpoint is the client side of a running server, managed or external.
type Endpoint struct {
	Dialect dialect.Dialect
	Version string
	// AdminDB has every privilege on a managed server, and those of the DSN's account on an external server.
	AdminDB *sql.DB

	adminConfig *mysql.Config
	isExternal  bool
}

func (e *Endpoint) loadVersion(ctx context.Context) (err error) {
	e.Dialect, e.Version, err = dsn.QueryVersion(ctx, e.AdminDB)
	return err
}

// querySessionVariables returns the variables of a new session.
func (e *Endpoint) querySessionVariables(ctx context.Context) (Settings, error) {
	var name string
	var value sql.NullString
	variables := Settings{}
	return variables, query.ForEachRow(ctx, e.AdminDB, "SHOW SESSION VARIABLES", func() { variables[name] = value.String }, &name, &value)
}

// queryColumn returns the values of a statement that has one column.
func queryColumn(ctx context.Context, db query.Querier, statement string) (values []string, err error) {
	var value sql.NullString
	err = query.ForEachRow(ctx, db, statement, func() { values = append(values, value.String) }, &value)
	return values, err
}
