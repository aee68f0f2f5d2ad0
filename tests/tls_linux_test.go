//go:build faults

package tests

import (
	"crypto/rand"
	"crypto/rsa"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/pem"
	"errors"
	"fmt"
	"net"
	"strings"
	"testing"
	"time"

	"idlab/harness/lab"
	"idlab/harness/labtest"
	"idlab/harness/labtest/assert"
	"idlab/harness/sqlclient/mysql/dsn"
)

type signer struct {
	certificate *x509.Certificate
	key         *rsa.PrivateKey
}

// issueCertificate writes NAME.pem and NAME-key.pem for 127.0.0.1. If parent is nil, the certificate is a self-signed
// CA.
func (env *userEnvironment) issueCertificate(name string, parent *signer) *signer {
	key, err := rsa.GenerateKey(rand.Reader, 2048)
	assert.NoError(env.t, err)
	issued := &signer{key: key, certificate: &x509.Certificate{
		Subject:     pkix.Name{CommonName: name},
		IPAddresses: []net.IP{net.IPv4(127, 0, 0, 1)},
		NotBefore:   time.Now().Add(-time.Hour), NotAfter: time.Now().Add(time.Hour),
		IsCA: parent == nil, BasicConstraintsValid: true,
	}}
	if parent == nil {
		parent = issued
	}
	der, err := x509.CreateCertificate(rand.Reader, issued.certificate, parent.certificate, key.Public(), parent.key)
	assert.NoError(env.t, err)
	env.writeFile(name+".pem", string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: der})))
	privateKey := &pem.Block{Type: "RSA PRIVATE KEY", Bytes: x509.MarshalPKCS1PrivateKey(key)}
	env.writeFile(name+"-key.pem", string(pem.EncodeToMemory(privateKey)))
	return issued
}

// Like a hosted server, this one listens on TCP, requires TLS, and has a certificate from a private CA.
func TestExternalServerOverTLS(t *testing.T) {
	t.Parallel()
	env := newUserEnvironment(t)
	authority := env.issueCertificate("ca", nil)
	env.issueCertificate("server", authority)
	env.issueCertificate("client", authority)
	env.issueCertificate("other-ca", nil)

	listener, err := net.Listen("tcp", "127.0.0.1:0")
	assert.NoError(t, err)
	assert.NoError(t, listener.Close())
	address := listener.Addr().String()
	host, port, _ := net.SplitHostPort(address)
	db := labtest.OpenDB(t, labtest.StartDedicatedMySQL(t, labtest.DefaultServer, lab.Settings{
		"skip_networking": "OFF", "bind_address": host, "port": port, "require_secure_transport": "ON",
		"ssl_ca": env.workDirectory + "/ca.pem", "ssl_cert": env.workDirectory + "/server.pem", "ssl_key": env.workDirectory + "/server-key.pem",
	}))
	db.CreateAccount("guest", "hunter2", "ALL ON `idlab\\_%`.*")
	db.CreateAccount("guest2", "hunter2", "ALL ON `idlab\\_%`.*")
	db.MustExec("ALTER USER guest2 REQUIRE X509", "CREATE TABLE kept (id TINYINT AUTO_INCREMENT PRIMARY KEY)")

	url := "mysql://guest:hunter2@" + address + "/?"
	otherHostURL := "mysql://guest:hunter2@localhost:" + port + "/?"
	clientCertificateURL := "mysql://guest2:hunter2@" + address + "/?"
	const noError = ""
	for connectionString, expectedError := range map[string]string{
		url:                       noError,
		url + "ssl-mode=required": noError,
		url + "ssl-ca=" + env.workDirectory + "/ca.pem":                                noError,
		url + "sslaccept=strict&sslcert=ca.pem":                                        noError,
		"guest:hunter2@tcp(" + address + ")/?ssl-ca=" + env.workDirectory + "/ca.pem":  noError,
		"jdbc:mysql://" + address + "/?user=guest&password=hunter2&serverTimezone=UTC": noError,
		url + "ssl-mode=disabled":                                                      "insecure transport",
		url + "ssl-mode=verify_identity":                                               "unknown authority",
		url + "ssl-mode=verify_ca&ssl-ca=other-ca.pem":                                 "unknown authority",
		url + "ssl-ca=ca-key.pem":                                                      "has no certificate",
		url + "ssl-ca=hunter2":                                                         "no such file",
		url + "password=hunter22":                                                      "Access denied",
		otherHostURL + "ssl-ca=ca.pem":                                                 "does not match the host name",
		otherHostURL + "ssl-ca=ca.pem&ssl-mode=VERIFY_CA":                              noError,
		clientCertificateURL:                                                           "Access denied",
		clientCertificateURL + "ssl-cert=client.pem&ssl-key=client-key.pem":            noError,
		clientCertificateURL + "ssl-cert=client.pem&ssl-key=ca-key.pem":                "does not match",
		"mysql://guest:hunter2@localhost/?socket=" + env.workDirectory + "/guest.sock": "no such file",
	} {
		audit := env.startIdlab("audit", "--mysql-dsn", connectionString)
		if expectedError == noError {
			audit.expectExit(0, "1 table")
		} else {
			audit.expectExit(2, expectedError)
		}
		for _, secret := range []string{"hunter2", "guest", host, port, "localhost"} {
			if strings.Contains(audit.readOutput(), secret) {
				t.Errorf("%s: expected no %q in %s", connectionString, secret, audit.readOutput())
			}
		}
	}

	env.writeFile("my.cnf", fmt.Sprintf("[client]\nuser=guest2\npassword='hunter2'\nhost=localhost\nport=%s\n"+
		"ssl-ca=ca.pem\nssl-cert=client.pem\nssl-key=client-key.pem\n", port))
	env.startIdlab("audit", "--defaults-file", "my.cnf").expectExit(0, "1 table")
	env.writeFile("loose.cnf", "[client]\nuser=guest\npassword=hunter2\nloose_ssl_mode=REQUIRED\n!include absent.cnf\n")
	env.startIdlab("audit", "--defaults-file", "loose.cnf", "--mysql-dsn", "mysql://"+address+"/").expectExit(0, "warning: loose.cnf:5: skipped")
	runShell(t, env.workDirectory, "mkdir trusted; cp ca.pem trusted/0123abcd.0")

	// The server reports the cipher of each session.
	const tls12 = "tls-version=TLSv1.2\n"
	for options, expected := range map[string]string{
		tls12 + "ssl-cipher=ECDHE-RSA-AES256-GCM-SHA384":                                                                "ECDHE-RSA-AES256-GCM-SHA384",
		tls12 + "ssl_cipher=ECDHE:!aNULL:!AES":                                                                          "ECDHE-RSA-CHACHA20-POLY1305",
		tls12 + "ssl-cipher=DHE-RSA-AES128-GCM-SHA256":                                                                  "leave no cipher",
		tls12 + "ssl-cipher=ECDHE-ECDSA-AES128-GCM-SHA256":                                                              "handshake failed",
		"ssl-cipher=DHE-RSA-AES128-GCM-SHA256":                                                                          "TLS_AES_",
		"tls-ciphersuites=\nssl-cipher=ECDHE-RSA-AES256-GCM-SHA384":                                                     "ECDHE-RSA-AES256-GCM-SHA384",
		"tls-ciphersuites=TLS_AES_128_CCM_SHA256":                                                                       "is not in tls-ciphersuites",
		"tls-ciphersuites=TLS_AES_128_GCM_SHA256:TLS_AES_256_GCM_SHA384:TLS_CHACHA20_POLY1305_SHA256":                   "TLS_",
		"ssl-mode=VERIFY_IDENTITY\nssl-capath=" + env.workDirectory + "/trusted":                                        "TLS_",
		"ssl-capath=" + env.workDirectory:                                                                               "has no certificate",
		"tls-ciphersuites=TLS_AES_128_GCM_SHA256:TLS_AES_256_GCM_SHA384\nssl-ca=" + env.workDirectory + "/other-ca.pem": "unknown authority",
	} {
		env.writeFile("cipher.cnf", "[client]\nuser=guest\npassword=hunter2\n"+options)
		var cipher string
		config, err := dsn.Resolve("mysql://"+address+"/", env.workDirectory+"/cipher.cnf", nil)
		if err == nil {
			pool := dsn.Open(config)
			err = errors.Join(pool.QueryRowContext(t.Context(), "SHOW STATUS LIKE 'Ssl_cipher'").Scan(new(string), &cipher), pool.Close())
		}
		assert.Contains(t, fmt.Sprint(cipher, err), expected)
	}

	env.startIdlab("doctor", "--defaults-file", "my.cnf").expectExit(0, "external  ok")
	env.startIdlab("run", "mysql-ceiling", "--defaults-file", "my.cnf").expectExit(0, "confirmed")
	if leaks := runShell(t, env.workDirectory, `grep -rlE "hunter2|guest|$1" results || true`, address); leaks != "" {
		t.Errorf("expected no account or address in the results, got one in %s", leaks)
	}
}
