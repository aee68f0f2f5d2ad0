package dsn_test

import (
	"fmt"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"idlab/harness/labtest/assert"
	"idlab/harness/sqlclient/mysql/dsn"

	"github.com/go-sql-driver/mysql"
	"pgregory.net/rapid"
)

func TestAnyPasswordRoundTripsInBothDSNForms(t *testing.T) {
	assert.CheckProperty(t, func(t *rapid.T) {
		password := rapid.StringOf(rapid.RuneFrom([]rune("aZ9@:/?#%&=() 寿"))).Draw(t, "password")
		asURL := url.URL{Scheme: "mysql", User: url.UserPassword("me", password), Host: "db.invalid:3307", Path: "/app"}
		for _, text := range []string{asURL.String() + "\n", "me:" + password + "@tcp(db.invalid:3307)/app?allowAllFiles=true&multiStatements=true"} {
			actual, err := parseDSN(text)
			if err != nil || actual.User != "me" || actual.Passwd != password || actual.Addr != "db.invalid:3307" || actual.AllowAllFiles || actual.MultiStatements {
				t.Fatalf("%q returned %+v, %v", text, actual, err)
			}
		}
	})
}

func TestAnInvalidDSNIsRejectedWithoutBeingQuoted(t *testing.T) {
	for _, text := range []string{
		"me:hunter2@/", "me:hunter2@tcp/", "me:hunter2@tcp()/", "me:hunter2@db.invalid/", "me:hunter2@tcp(db.invalid)", "me:hunter2@tcp(db.invalid)/?timeout=hunter2",
		"mysql://me:hunter2@/", "mysql://me:1/hunter2@db.invalid/", "mysql://me:%hunter2@db.invalid/", "mysql://me:1#hunter2@db.invalid/", "postgres://me:hunter2@db.invalid/",
		"mysql://me:1?hunter2=x@db.invalid/", "jdbc:mysql://db.invalid/?password=a&hunter2=b", "me:hunter2@tcp(db.invalid)/?strict=true",
	} {
		if actual, err := parseDSN(text); err == nil || strings.Contains(fmt.Sprint(err), "hunter2") {
			t.Errorf("%q returned %+v, %v", text, actual, err)
		}
	}
}

// describeTLS returns what a connection with the config would verify.
func describeTLS(config *mysql.Config) string {
	switch {
	case config.TLS == nil:
		return "none"
	case config.AllowFallbackToPlaintext:
		return "if offered"
	case !config.TLS.InsecureSkipVerify:
		return "identity"
	case config.TLS.VerifyConnection != nil:
		return "chain"
	}
	return "encrypted"
}

func TestProviderURLs(t *testing.T) {
	const rest = "://me:pw@db.invalid/app"
	for text, expected := range map[string]string{
		"mysql" + rest: "if offered",
		"MariaDB" + rest + "?sslMode=verify-full":                                                                     "identity",
		"mysql2" + rest + "?reconnect=true&encoding=utf8&pool=5":                                                      "if offered",
		"mysql" + rest + "?ssl-mode=REQUIRED":                                                                         "encrypted",
		"mysql" + rest + "?ssl_mode=Verify_CA":                                                                        "chain",
		"mysql" + rest + "?sslaccept=strict&connection_limit=1":                                                       "identity",
		"mysql" + rest + `?ssl={"rejectUnauthorized":true}`:                                                           "identity",
		"mysql" + rest + "?tls=true&ssl-mode=preferred":                                                               "identity",
		"mysql" + rest + "?tls=false&parseTime=true":                                                                  "none",
		"mysql+pymysql" + rest + "?ssl_verify_cert=true&ssl_verify_identity=true":                                     "identity",
		"jdbc:mysql://db.invalid:3306/app?user=me&password=pw&useSSL=true&requireSSL=false&serverTimezone=Asia/Tokyo": "encrypted",
		"jdbc:mysql://db.invalid/app?useSSL=false&allowPublicKeyRetrieval=true&user=me&password=pw":                   "none",
		"me:pw@tcp(db.invalid)/app":                                                                                   "if offered",
		"me:pw@tcp(db.invalid)/app?tls=skip-verify":                                                                   "encrypted",
		"me:pw@tcp(db.invalid)/app?sslMode=VERIFY_IDENTITY":                                                           "identity",
		"me:pw@tcp(db.invalid)/app?tls=true&allowFallbackToPlaintext=true":                                            "identity",
	} {
		actual, err := parseDSN(text)
		if err != nil {
			t.Errorf("%s: %v", text, err)
			continue
		}
		summary := fmt.Sprint(actual.User, " ", actual.Passwd, " ", actual.Addr, " ", actual.DBName, " ", len(actual.Params), " ", describeTLS(actual))
		if summary != "me pw db.invalid:3306 app 0 "+expected {
			t.Errorf("%s: expected TLS mode %s, got %s", text, expected, summary)
		}
	}
}

func TestMalformedTLSOptionIsRejected(t *testing.T) {
	for _, options := range []string{
		"?ssl-mod=required", "?ssl-mode=requierd", "?ssl-mode=", "?ssl-mode", "?tls", "?ssl-ca=", "?ssl-mode=required%",
		"?charset=utf8;ssl-mode=required", "?charset=utf8?ssl-mode=required", "?charset=utf8&amp;useSSL=true",
		"&ssl-mode=required", ";useSSL=true", "?tls=false&ssl-mode=required", "?sslidentity=me.p12", "?tls=custom",
	} {
		for _, start := range []string{"mysql://me:pw@db.invalid/app", "me:pw@tcp(db.invalid)/app"} {
			if actual, err := parseDSN(start + options); err == nil {
				t.Errorf("%s%s was accepted, with protection: %s", start, options, describeTLS(actual))
			}
		}
	}
}

func TestOnlyDriverFormatSetsSessionVariables(t *testing.T) {
	actual, err := parseDSN("me@unix(/run/a@b.sock)/?time_zone=%27%2B09:00%27&sql_mode=%27A,B%27&timeout=1m")
	assert.NoError(t, err)
	expected := "/run/a@b.sock map[sql_mode:'A,B' time_zone:'+09:00'] 1m0s none"
	assert.Contains(t, fmt.Sprintln(actual.Addr, actual.Params, actual.Timeout, describeTLS(actual)), expected)

	_, err = parseDSN("mysql://me@db.invalid/?sql_mode=ANSI")
	assert.Contains(t, fmt.Sprint(err), "option sql_mode is unknown")
}

func writeOptionFile(t *testing.T, content string) string {
	file := filepath.Join(t.TempDir(), "my.cnf")
	assert.NoError(t, os.WriteFile(file, []byte(content), 0o600))
	return file
}

func TestOptionFile(t *testing.T) {
	included := writeOptionFile(t, "[client]\nport = 3307\nssl_mode = DISABLED\n")
	file := writeOptionFile(t, "\ufeff# mine\r\n[mysqld]\r\nuser=mysql\r\n!include "+included+"\r\n\r\n[Client]\r\nuser = me\r\n"+
		"host=db.invalid # primary\r\nsocket=/unused\r\npassword=pw\r\n[mysql]\r\nno-beep\r\nloose-ssl-mode=required\r\n")
	for fromDSN, expected := range map[string]string{
		"":                                    "me pw db.invalid:3307 encrypted",
		"mysql://you@other.invalid/?tls=true": "you pw other.invalid:3307 identity",
		"mysql://other.invalid:1/?ssl-mode=disabled": "me pw other.invalid:1 none",
	} {
		actual, err := dsn.Resolve(fromDSN, file, nil)
		assert.NoError(t, err)
		assert.Contains(t, fmt.Sprintln(actual.User, actual.Passwd, actual.Addr, describeTLS(actual)), expected)
	}
	for content, expected := range map[string]string{
		"password=hunter2":                  "my.cnf:1: expected the name of a group",
		"[client]\npassword: hunter2":       "my.cnf:2: expected name=value",
		"[client]\nhost=h\nssl-mod=hunter2": "my.cnf:3: the option is unknown",
		"[client]\npassword=hunter2":        "no MySQL server is specified",
	} {
		_, err := dsn.Resolve("", writeOptionFile(t, content), nil)
		if err == nil || !strings.Contains(err.Error(), expected) || strings.Contains(err.Error(), "hunter2") {
			t.Errorf("%q returned %v", content, err)
		}
	}
}

func TestMySQLClientOptionsAreApplied(t *testing.T) {
	for options, expected := range map[string]string{
		"loose_ssl_mode=REQUIRED":                               "encrypted",
		"LOOSE-SSL-MODE = verify_ca":                            "chain",
		"loose-skip-ssl":                                        "none",
		"skip_ssl\nssl":                                         "encrypted",
		"ssl\ndisable-ssl":                                      "none",
		"enable-ssl-verify-server-cert":                         "identity",
		"ssl-verify-server-cert\nskip-ssl-verify-server-cert":   "if offered",
		"ssl-cipher=HIGH:!aNULL:!MD5:@STRENGTH":                 "if offered",
		"ssl-fips-mode=OFF\nssl-session-data=/unused":           "if offered",
		"server-public-key-path=/unused.pem":                    "encrypted",
		"skip-password\nloose-no-such-option\n[mysql] x":        "if offered",
		"enable-cleartext-plugin\nskip-enable-cleartext-plugin": "if offered",
	} {
		config, err := dsn.Resolve("", writeOptionFile(t, "[client]\nhost=db.invalid\n"+options), nil)
		if err != nil {
			t.Errorf("%q: %v", options, err)
		} else if actual := describeTLS(config); actual != expected || config.AllowCleartextPasswords {
			t.Errorf("%q: expected %s, got %s, with cleartext passwords %v", options, expected, actual, config.AllowCleartextPasswords)
		}
	}
}

func TestUnsupportedSecurityOptionIsRejected(t *testing.T) {
	for options, expected := range map[string]string{
		"ssl-crl=/revoked.pem":                         "my.cnf:3: the option requests a revocation list",
		"loose_ssl_crlpath=/revoked":                   "my.cnf:3: the option requests a revocation list",
		"loose-ssl-fp=AB:CD":                           "a fingerprint",
		"ssl-fips-mode=STRICT":                         "FIPS mode",
		"ssl-cipher=HIGH:@SECLEVEL=3":                  "my.cnf:3: the option has a keyword",
		"ssl-cipher=ALL:!SSLv3":                        "my.cnf:3: the option has a keyword",
		"restricted-auth=ed25519":                      "my.cnf:3: the option restricts the connection",
		"protocol=socket":                              "no MySQL server is specified",
		"skip-ssl\nserver-public-key-path=/unused.pem": "TLS is disabled",
		"!include " + t.TempDir():                      "my.cnf:3: read the defaults file",
	} {
		_, err := dsn.Resolve("", writeOptionFile(t, "[client]\nhost=db.invalid\n"+options), nil)
		assert.Contains(t, fmt.Sprint(err), expected)
	}
}

func TestSkippedLinesProduceWarnings(t *testing.T) {
	directory := filepath.Dir(writeOptionFile(t, "[client]\nport=3307"))
	file := writeOptionFile(t, "[client]\n!include\t/absent.cnf\n!includedir /absent\nloose-ssl-future=1\nhost=db.invalid\n!includedir "+directory)
	var warnings string
	config, err := dsn.Resolve("", file, func(message string) { warnings += message + "\n" })
	assert.NoError(t, err)
	assert.Contains(t, warnings+config.Addr, "my.cnf:2: skipped the include of /absent.cnf", "my.cnf:3: skipped", "my.cnf:4: skipped", "db.invalid:3307")
}

func parseDSN(text string) (*mysql.Config, error) { return dsn.Resolve(text, "", nil) }
