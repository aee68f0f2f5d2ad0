package mysql

import (
	"context"
	"crypto/rand"
	"database/sql"
	"errors"
	"fmt"
	"regexp"
	"strings"
	"sync"
	"time"

	"idlab/harness/sqlclient/mysql/dsn"

	"github.com/go-sql-driver/mysql"
)

// Schema is one experiment's private schema. On a managed server it has an account with no privileges outside it.
type Schema struct {
	Name   string
	Config *mysql.Config

	endpoint *Endpoint
	db       *sql.DB
	// lockConnection holds a named lock on an external server, which marks the schema as in use for other runs.
	lockConnection *sql.Conn

	mu       sync.Mutex
	sessions []TrackedSession
	// preparedXIDs identifies the prepared XA transactions, which outlive their session and would block DROP DATABASE.
	preparedXIDs []string
	// userDatabases are the databases that Lease.AllowDatabase has allowed.
	userDatabases []string
}

// TrackedSession is a session, of either client, that must be closed before the schema is dropped.
type TrackedSession struct {
	// ID is the connection ID in the server's process list.
	ID uint64
	// Close closes the session. It returns an error if the session was busy or broken.
	Close func(context.Context) error
}

// Session is a connection with its ID in the server's process list.
type Session struct {
	*sql.Conn
	ID uint64
}

var schemaNamePattern = regexp.MustCompile(`^idlab_[a-z2-7]{12}$`)

// NewSchema creates an empty schema with a random name.
func (e *Endpoint) NewSchema(ctx context.Context) (*Schema, error) {
	s := &Schema{Name: "idlab_" + strings.ToLower(rand.Text()[:12]), Config: e.adminConfig.Clone(), endpoint: e}
	s.Config.DBName = s.Name
	// Ignore cancellation, which could otherwise leave a schema that the caller cannot drop.
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), time.Minute)
	defer cancel()
	create := s.createWithAccount
	if e.isExternal {
		create = s.createWithLock
	}
	if err := create(ctx); err != nil {
		return nil, fmt.Errorf("create schema %s: %w", s.Name, err)
	}
	s.db = dsn.Open(s.Config)
	return s, nil
}

func (s *Schema) createWithAccount(ctx context.Context) error {
	s.Config.User, s.Config.Passwd = s.Name, rand.Text()
	for _, statement := range []string{
		"CREATE DATABASE " + s.Name + " CHARACTER SET utf8mb4",
		fmt.Sprintf("CREATE USER %s IDENTIFIED BY '%s'", s.Name, s.Config.Passwd),
		// An unescaped underscore is a wildcard here.
		fmt.Sprintf("GRANT ALL ON `%s`.* TO %s", strings.ReplaceAll(s.Name, "_", `\_`), s.Name),
	} {
		if _, err := s.endpoint.AdminDB.ExecContext(ctx, statement); err != nil {
			return err
		}
	}
	return nil
}

func (s *Schema) createWithLock(ctx context.Context) (err error) {
	s.lockConnection, err = s.endpoint.AdminDB.Conn(ctx)
	if err != nil {
		return err
	}
	for _, statement := range []string{
		"DO GET_LOCK('" + s.Name + "', 0)",
		"CREATE DATABASE " + s.Name + " CHARACTER SET utf8mb4",
	} {
		if _, err := s.lockConnection.ExecContext(ctx, statement); err != nil {
			return errors.Join(err, s.lockConnection.Close())
		}
	}
	return nil
}

// Connect opens a session with the schema's account.
func (s *Schema) Connect(ctx context.Context) (Session, error) { return s.openSession(ctx, s.db) }

// ConnectAsAdmin opens a session in the schema that can also read the InnoDB system tables.
func (s *Schema) ConnectAsAdmin(ctx context.Context) (Session, error) {
	session, err := s.openSession(ctx, s.endpoint.AdminDB)
	if err == nil {
		_, err = session.ExecContext(ctx, "USE "+s.Name)
	}
	return session, err
}

func (s *Schema) openSession(ctx context.Context, pool *sql.DB) (Session, error) {
	conn, err := pool.Conn(ctx)
	if err != nil {
		return Session{}, err
	}
	session := Session{Conn: conn}
	err = conn.QueryRowContext(ctx, "SELECT CONNECTION_ID()").Scan(&session.ID)
	s.TrackSession(TrackedSession{ID: session.ID, Close: func(ctx context.Context) error {
		return errors.Join(conn.PingContext(ctx), conn.Close())
	}})
	return session, err
}

// TrackSession adds a session to those that CloseSessions closes.
func (s *Schema) TrackSession(session TrackedSession) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.sessions = append(s.sessions, session)
}

// CloseSessions closes every tracked session, and returns the IDs of those that had to be killed.
func (s *Schema) CloseSessions(ctx context.Context) (killedIDs []uint64) {
	s.mu.Lock()
	sessions := s.sessions
	s.sessions = nil
	s.mu.Unlock()

	isClosed := make([]bool, len(sessions))
	var closeGroup sync.WaitGroup
	for i, session := range sessions {
		closeGroup.Go(func() { isClosed[i] = session.tryClose(ctx) })
	}
	closeGroup.Wait()
	// A statement continues after its client disconnects, so it must be killed. An idle session is not killed, because
	// its thread could then hang forever on MySQL 5.7.
	for i, session := range sessions {
		if !isClosed[i] {
			_, _ = s.endpoint.AdminDB.ExecContext(ctx, fmt.Sprintf("KILL %d", session.ID)) // fails if it has ended already
			killedIDs = append(killedIDs, session.ID)
		}
	}
	return killedIDs
}

func (t TrackedSession) tryClose(ctx context.Context) bool {
	closeResult := make(chan error, 1)
	go func() { closeResult <- t.Close(ctx) }()
	select {
	case err := <-closeResult:
		return err == nil
	case <-time.After(time.Second):
		return false
	}
}
