package query

import (
	"cmp"
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"io"
	"maps"
	"net"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/go-mysql-org/go-mysql/client"
	protocol "github.com/go-mysql-org/go-mysql/mysql"
	"github.com/go-sql-driver/mysql"

	"idlab/harness/dbresult"
)

// Client is a session that returns what the mysql command-line client shows: unparsed values, every result set, and
// exact counts. It uses go-mysql for the handshake, and parses the response packets itself.
type Client struct {
	// OpenFile opens the file of a LOAD DATA LOCAL. If it is nil, only paths from RegisterReader can be read.
	OpenFile func(name string) (io.ReadCloser, error)
	// ConnectionID is the session's ID in the server's process list.
	ConnectionID uint64

	conn          *client.Conn
	socket        net.Conn
	statementLock sync.Mutex
	// maxWarnings is the session's initial max_error_count.
	maxWarnings      int
	deferredWarnings []deferredWarningSet
}

// Dial opens a session with the address, account, TLS settings and session variables of config.
func Dial(ctx context.Context, config *mysql.Config) (*Client, error) {
	ctx, cancel := context.WithTimeout(ctx, cmp.Or(config.Timeout, time.Minute))
	defer cancel()
	tlsConfig, allowsPlaintext, err := resolveTLSConfig(config)
	if err != nil {
		return nil, err
	}
	c, err := openConnection(ctx, config, tlsConfig)
	if err != nil && allowsPlaintext && strings.Contains(err.Error(), "does not support TLS") {
		c, err = openConnection(ctx, config, nil)
	}
	if err != nil {
		return nil, cmp.Or(context.Cause(ctx), err)
	}
	if err := c.initializeSession(ctx, config.Params); err != nil {
		_ = c.Close()
		return nil, err
	}
	return c, nil
}

// resolveTLSConfig returns the TLS configuration that go-sql-driver would use, and whether it may fall back to plain
// text.
func resolveTLSConfig(config *mysql.Config) (tlsConfig *tls.Config, allowsPlaintext bool, err error) {
	if config.TLS == nil && config.TLSConfig != "" {
		// The driver resolves a TLS configuration name only when it parses a DSN.
		config, err = mysql.ParseDSN(config.FormatDSN())
		if err != nil {
			return nil, false, errors.New("the MySQL DSN has a TLS option that the driver rejects")
		}
	}
	if config.TLS == nil {
		return nil, false, nil
	}
	tlsConfig = config.TLS.Clone()
	if tlsConfig.ServerName == "" && !tlsConfig.InsecureSkipVerify {
		tlsConfig.ServerName, _, _ = net.SplitHostPort(config.Addr)
	}
	return tlsConfig, config.AllowFallbackToPlaintext, nil
}

func openConnection(ctx context.Context, config *mysql.Config, tlsConfig *tls.Config) (*Client, error) {
	dial := new(net.Dialer).DialContext
	if config.DialFunc != nil {
		dial = config.DialFunc
	}
	socket, err := dial(ctx, config.Net, config.Addr)
	if err != nil {
		return nil, err
	}
	stop := context.AfterFunc(ctx, func() { _ = socket.Close() })
	defer stop()

	reuseSocket := func(context.Context, string, string) (net.Conn, error) { return socket, nil }
	configureConn := func(conn *client.Conn) error {
		conn.SetTLSConfig(tlsConfig)
		// Without these two capabilities, all servers use the same packet format.
		conn.UnsetCapability(protocol.CLIENT_DEPRECATE_EOF)
		conn.UnsetCapability(protocol.CLIENT_QUERY_ATTRIBUTES)
		return errors.Join(
			conn.SetCollation("utf8mb4_general_ci"),
			conn.SetCapability(protocol.CLIENT_LOCAL_FILES),
			conn.SetCapability(protocol.CLIENT_MULTI_RESULTS),
			conn.SetCapability(protocol.CLIENT_MULTI_STATEMENTS),
		)
	}
	conn, err := client.ConnectWithDialer(ctx, config.Net, config.Addr,
		config.User, config.Passwd, config.DBName, reuseSocket, configureConn)
	if err != nil {
		_ = socket.Close()
		return nil, err
	}
	return &Client{conn: conn, socket: socket}, nil
}

// initializeSession sets the session variables, and reads the values that cannot be queried later without side effects.
func (c *Client) initializeSession(ctx context.Context, variables map[string]string) error {
	// SET NAMES selects the same collation as the server's command-line client.
	statements := []string{"SET NAMES utf8mb4"}
	for _, name := range slices.Sorted(maps.Keys(variables)) {
		statements = append(statements, fmt.Sprintf("SET %s = %s", name, variables[name]))
	}
	statements = append(statements, "SELECT CONNECTION_ID(), @@max_error_count LIMIT 1")
	var lastResult dbresult.Result
	for _, statement := range statements {
		var err error
		lastResult, err = c.execInternal(ctx, statement)
		if err != nil {
			return err
		}
	}
	_, err := fmt.Sscan(lastResult.Rows[0][0].Text+" "+lastResult.Rows[0][1].Text, &c.ConnectionID, &c.maxWarnings)
	return err
}

// SendWithoutWarnings sends only statement, so the result has WarningCount but no Warnings. An error means that no
// response arrived, and closes the session.
func (c *Client) SendWithoutWarnings(ctx context.Context, statement string) (dbresult.Result, error) {
	c.statementLock.Lock()
	defer c.statementLock.Unlock()
	stop := context.AfterFunc(ctx, func() { _ = c.socket.Close() })
	defer stop()
	result, err := c.sendQuery(statement)
	if err != nil {
		_ = c.socket.Close()
		return dbresult.Result{}, cmp.Or(context.Cause(ctx), err)
	}
	return result, nil
}

// Send implements Sender. It reads any warnings immediately, which resets ROW_COUNT().
func (c *Client) Send(ctx context.Context, statement string) (dbresult.Result, error) {
	result, err := c.SendWithoutWarnings(ctx, statement)
	if err != nil || result.WarningCount == 0 {
		return result, err
	}
	warningRows, err := c.execInternal(ctx, "SHOW WARNINGS")
	result.Warnings = parseWarnings(warningRows)
	return result, err
}

// execInternal sends one of idlab's own statements, and returns a server error as an error.
func (c *Client) execInternal(ctx context.Context, statement string) (dbresult.Result, error) {
	return PromoteServerError(c.SendWithoutWarnings(ctx, statement))
}

// SetMultiStatements sets whether one query may contain several statements. It is initially enabled.
func (c *Client) SetMultiStatements(ctx context.Context, isEnabled bool) error {
	c.statementLock.Lock()
	defer c.statementLock.Unlock()
	stop := context.AfterFunc(ctx, func() { _ = c.socket.Close() })
	defer stop()
	option := byte(protocol.MYSQL_OPTION_MULTI_STATEMENTS_OFF)
	if isEnabled {
		option = protocol.MYSQL_OPTION_MULTI_STATEMENTS_ON
	}
	c.conn.ResetSequence()
	if err := c.conn.WritePacket(append([]byte(headerPlaceholder), protocol.COM_SET_OPTION, option, 0)); err != nil {
		return ErrConnectionLost
	}
	packet, err := c.readPacket()
	if err == nil && packet[0] == protocol.ERR_HEADER {
		return parseErrorPacket(packet)
	}
	return err
}

// Close closes the session. It returns an error if a statement was in progress, which the server may continue to run.
func (c *Client) Close() error {
	defer c.socket.Close()
	if !c.statementLock.TryLock() {
		return errors.New("closed the session while a statement was in progress")
	}
	defer c.statementLock.Unlock()
	_ = c.socket.SetDeadline(time.Now().Add(time.Second))
	// The library's Quit also sends a TLS close alert, which fails if the server disconnects first.
	c.conn.ResetSequence()
	return c.conn.WritePacket(append([]byte(headerPlaceholder), protocol.COM_QUIT))
}
