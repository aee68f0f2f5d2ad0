// Package dsn parses DSNs and option files, and connects to the server that they name. No error contains the user name,
// the password or the server's address.
package dsn

import (
	"cmp"
	"errors"
	"net"
	"net/url"
	"regexp"
	"strings"
	"time"

	"github.com/go-sql-driver/mysql"
)

// defaultTimeout is how long a server may be unresponsive.
const defaultTimeout = 10 * time.Second

// These errors quote neither the DSN nor a parser's message, either of which could contain the password.
var (
	errInvalidDSN = errors.New("the MySQL DSN is not mysql://user:password@host:3306/ (percent-encode the password), " +
		"user:password@tcp(host:3306)/ or user:password@unix(/path/to.sock)/")
	errNoServer     = errors.New("no MySQL server is specified: set a host or a socket in the DSN or the defaults file")
	errDriverOption = errors.New("the MySQL DSN has an option that the driver rejects")
)

var (
	urlSchemePattern  = regexp.MustCompile(`(?i)^(jdbc:|r2dbc:)?(mysql[2i]?|mariadb|trilogy)(\+\w+)?://`)
	driverFormPattern = regexp.MustCompile(`(?s)^(?:(.*)@)?(tcp|unix)\((.+?)\)/([^?/]*)(?:\?(.*))?$`)
)

// settings holds the options of a DSN or an option file. An empty field is unset.
type settings struct {
	user, password     string
	host, port, socket string
	schema             string
	timeout            time.Duration
	tlsOptions         tlsOptions
	// requiresSecureTransport forbids TCP without TLS.
	requiresSecureTransport bool
	// driverParams are key=value pairs for the driver: its own options, and session variables.
	driverParams []string
}

// Resolve reads a DSN (a URL, or the driver's format) and an option file of the mysql client. Either may be empty, and
// the DSN takes precedence. warn receives a message for each line of the option file that is skipped.
func Resolve(dsn, optionFilePath string, warn func(message string)) (*mysql.Config, error) {
	var fromFile, fromDSN settings
	var err error
	if optionFilePath != "" {
		if fromFile, err = readOptionFileSettings(optionFilePath, warn); err != nil {
			return nil, err
		}
	}
	if dsn != "" {
		if fromDSN, err = parseDSN(strings.TrimSpace(dsn)); err != nil {
			return nil, err
		}
	}
	return fromDSN.mergeOver(fromFile).buildConfig()
}

func parseDSN(dsn string) (settings, error) {
	if scheme := urlSchemePattern.FindString(dsn); scheme != "" {
		return parseURL("mysql://" + dsn[len(scheme):])
	}
	return parseDriverForm(dsn)
}

func parseURL(text string) (settings, error) {
	u, err := url.Parse(text)
	// A slash, question mark or hash in the password ends the host early, and leaves an @ further on.
	if err != nil || strings.Contains(text, "#") || strings.Contains(u.Path, "@") {
		return settings{}, errInvalidDSN
	}
	// Options after any separator but a question mark would be taken as part of the schema name.
	if strings.ContainsAny(u.Path, "=&;") || strings.ContainsAny(u.Host, "=&;,()") {
		return settings{}, errInvalidDSN
	}
	s := settings{user: u.User.Username(), host: u.Hostname(), port: u.Port(), schema: strings.TrimPrefix(u.Path, "/")}
	s.password, _ = u.User.Password()
	err = s.readOptions(u.RawQuery, s.setURLOption)
	return s, err
}

func parseDriverForm(text string) (settings, error) {
	parts := driverFormPattern.FindStringSubmatch(text)
	if parts == nil {
		return settings{}, errInvalidDSN
	}
	credentials, network, address, schema, options := parts[1], parts[2], parts[3], parts[4], parts[5]
	var s settings
	var err error
	s.user, s.password, _ = strings.Cut(credentials, ":")
	s.schema, err = url.PathUnescape(schema)
	if err != nil || strings.ContainsAny(schema, "=&;") {
		return settings{}, errInvalidDSN
	}
	if network == "unix" {
		s.socket = address
	} else if s.host, s.port, err = net.SplitHostPort(address); err != nil {
		s.host = strings.Trim(address, "[]") // it has no port
	}
	err = s.readOptions(options, s.setDriverOption)
	return s, err
}

// mergeOver returns s with its unset fields taken from base.
func (s settings) mergeOver(base settings) settings {
	s.user = cmp.Or(s.user, base.user)
	s.password = cmp.Or(s.password, base.password)
	s.port = cmp.Or(s.port, base.port)
	s.timeout = cmp.Or(s.timeout, base.timeout)
	if s.host == "" && s.socket == "" {
		s.host, s.socket = base.host, base.socket
	}
	s.tlsOptions = s.tlsOptions.mergeOver(base.tlsOptions)
	s.requiresSecureTransport = base.requiresSecureTransport
	s.driverParams = append(base.driverParams, s.driverParams...)
	return s
}

func (s settings) buildConfig() (*mysql.Config, error) {
	config, err := mysql.ParseDSN("/?" + strings.Join(s.driverParams, "&"))
	if err != nil {
		return nil, errDriverOption
	}
	switch {
	case s.socket != "":
		config.Net, config.Addr = "unix", s.socket
	case s.host != "":
		config.Net, config.Addr = "tcp", net.JoinHostPort(s.host, cmp.Or(s.port, "3306"))
	default:
		// The driver would fall back on 127.0.0.1:3306, which the user did not name.
		return nil, errNoServer
	}
	config.User, config.Passwd, config.DBName = s.user, s.password, s.schema
	config.Timeout = cmp.Or(s.timeout, defaultTimeout)

	// These would change what idlab reads back, or let a statement read this machine's files.
	config.AllowAllFiles = false
	config.MultiStatements = false
	config.ParseTime = false
	config.ClientFoundRows = false
	config.ColumnsWithAlias = false

	if s.requiresSecureTransport && config.Net == "tcp" {
		if s.tlsOptions.resolveMode(config.Net) == modeDisabled {
			return nil, errors.New("TLS is disabled, but server-public-key-path or require-secure-transport in the defaults file requires it")
		}
		s.tlsOptions.strictestMode = max(s.tlsOptions.strictestMode, modeRequired)
	}
	if err := s.tlsOptions.applyToConfig(config, cmp.Or(s.host, "localhost")); err != nil {
		return nil, err
	}
	return config, nil
}
