package dsn

import (
	"errors"
	"fmt"
	"net/url"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"
)

var errUnknownOption = errors.New("is unknown")

// driverOptions are those of go-sql-driver that mean the same in a URL.
var driverOptions = strings.Fields(`allowCleartextPasswords allowNativePasswords allowOldPasswords checkConnLiveness
	compress connectionAttributes maxAllowedPacket readTimeout rejectReadOnly writeTimeout`)

// ignoredURLOptions are options of other clients that affect neither the address nor security: pools, caches and value
// conversion. They are normalized as by normalizeName.
var ignoredURLOptions = strings.Fields(`
	servertimezone connectiontimezone timezone loc parsetime uselegacydatetimecode usejdbccomplianttimezoneshift
	zerodatetimebehavior tinyint1isbit datestrings supportbignumbers bignumberstrings decimalnumbers
	charset collation encoding characterencoding charactersetresults connectioncollation useunicode binaryprefix
	reconnect autoreconnect maxreconnects failoverreadonly tcpkeepalive enablekeepalive sockettimeout
	pool poolsize pooltimeout poolrecycle connectionlimit waitforconnections queuelimit checkouttimeout
	cacheprepstmts prepstmtcachesize prepstmtcachesqllimit useserverprepstmts statementcachesize interpolateparams
	rewritebatchedstatements usecursorfetch defaultfetchsize usecompression useaffectedrows clientfoundrows
	allowmultiqueries multiplestatements multistatements allowallfiles allowloadlocalinfile localinfile
	allowpublickeyretrieval createdatabaseifnotexist nullcatalogmeanscurrent permitmysqlscheme serverversion`)

var (
	optionNamePattern = regexp.MustCompile(`^[A-Za-z][\w.-]{0,63}$`)
	tlsKeywordPattern = regexp.MustCompile(`(?i)ssl|tls|certificate`)
	separatorRemover  = strings.NewReplacer("-", "", "_", "")
)

// normalizeName returns the same text for sslMode, ssl-mode and SSL_MODE.
func normalizeName(name string) string { return strings.ToLower(separatorRemover.Replace(name)) }

// readOptions parses a query string. setOtherOption receives the options that setOption does not know.
func (s *settings) readOptions(query string, setOtherOption func(name, value string) error) error {
	// What looks like an option's name may be the rest of a password that was not percent-encoded.
	canQuoteName := !strings.Contains(query, "@") && !strings.Contains(strings.ToLower(query), "password=")
	for i, pair := range strings.Split(query, "&") {
		if pair == "" {
			continue
		}
		name, _, hasValue := strings.Cut(pair, "=")
		err := s.readOption(pair, setOtherOption)
		switch {
		case err == nil:
		case canQuoteName && hasValue && optionNamePattern.MatchString(name):
			return fmt.Errorf("the MySQL DSN's option %s %w", name, err)
		default:
			return fmt.Errorf("option number %d of the MySQL DSN %w", i+1, err)
		}
	}
	if err := s.tlsOptions.checkOptions(); err != nil {
		return fmt.Errorf("the MySQL DSN %w", err)
	}
	return nil
}

func (s *settings) readOption(pair string, setOtherOption func(name, value string) error) error {
	name, escaped, hasValue := strings.Cut(pair, "=")
	if !hasValue || !optionNamePattern.MatchString(name) {
		return errors.New("is not name=value; separate options with &")
	}
	value, err := url.QueryUnescape(escaped)
	if err != nil {
		return errors.New("has invalid percent-encoding: encode % as %25")
	}
	isCredential := slices.Contains([]string{"user", "username", "password"}, normalizeName(name))
	if !isCredential && strings.ContainsAny(escaped, ";?=") && tlsKeywordPattern.MatchString(escaped) {
		return errors.New("contains another option; separate options with &")
	}
	err = s.setOption(name, value)
	if errors.Is(err, errUnknownOption) && !tlsKeywordPattern.MatchString(name) {
		return setOtherOption(name, value)
	}
	return err
}

// setOption sets an option for the address, the account, the timeout or TLS. It returns errUnknownOption for any other.
func (s *settings) setOption(name, value string) (err error) {
	switch normalizeName(name) {
	case "user", "username":
		s.user = value
	case "password":
		s.password = value
	case "socket", "unixsocket", "socketpath", "localsocket":
		s.socket = value
	case "timeout":
		s.timeout, err = time.ParseDuration(value)
		if err != nil || s.timeout < 0 {
			return errors.New("must be a duration such as 30s")
		}
	case "connecttimeout":
		count, err := strconv.ParseUint(value, 10, 31)
		if err != nil {
			return errors.New("must be a non-negative integer")
		}
		s.timeout = time.Duration(count) * time.Second
		if name == "connectTimeout" { // Java and Node count milliseconds
			s.timeout = time.Duration(count) * time.Millisecond
		}
	default:
		return s.tlsOptions.setOption(name, value)
	}
	return nil
}

func (s *settings) setURLOption(name, value string) error {
	switch {
	case slices.Contains(driverOptions, name):
		return s.setDriverOption(name, value)
	case !slices.Contains(ignoredURLOptions, normalizeName(name)):
		return fmt.Errorf("%w: remove it, or to set a session variable use the form user:password@tcp(host)/?name=value",
			errUnknownOption)
	case strings.ContainsAny(value, ";?=@"):
		return errors.New("contains an unescaped delimiter; separate options with &")
	}
	return nil
}

func (s *settings) setDriverOption(name, value string) error {
	if name == "strict" { // the driver panics at it
		return errors.New("has been removed from the driver")
	}
	// The driver unescapes only some values, and of those that it does not, only these have commas.
	escaped := strings.ReplaceAll(url.QueryEscape(value), "%2C", ",")
	s.driverParams = append(s.driverParams, name+"="+escaped)
	return nil
}
