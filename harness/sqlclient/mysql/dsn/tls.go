package dsn

import (
	"cmp"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/go-sql-driver/mysql"
)

// mode is the mysql client's --ssl-mode, from the weakest to the strictest.
type mode int

const (
	modeUnset mode = iota
	modeDisabled
	modePreferred
	modeRequired
	modeVerifyCA
	modeVerifyIdentity
)

// newBooleanModes returns the modes for the values of a boolean option.
func newBooleanModes(on, off mode) map[string]mode {
	return map[string]mode{"true": on, "1": on, "on": on, "yes": on, "false": off, "0": off, "off": off, "no": off}
}

func mergeModes(values, additional map[string]mode) map[string]mode {
	maps.Copy(values, additional)
	return values
}

// modeOptions maps each client's option names and values, normalized as by normalizeName, to a mode.
var modeOptions = map[string]map[string]mode{
	"sslmode": {
		"disabled": modeDisabled, "disable": modeDisabled, "preferred": modePreferred, "prefer": modePreferred,
		"required": modeRequired, "require": modeRequired, "trust": modeRequired,
		"verifyca": modeVerifyCA, "verifyidentity": modeVerifyIdentity, "verifyfull": modeVerifyIdentity,
	},
	// Go.
	"tls": mergeModes(newBooleanModes(modeVerifyIdentity, modeDisabled), map[string]mode{"skipverify": modeRequired, "preferred": modePreferred}),
	// Node.
	"ssl": mergeModes(newBooleanModes(modeVerifyIdentity, modeDisabled), map[string]mode{
		`{"rejectunauthorized":true}`: modeVerifyIdentity, `{"rejectunauthorized":false}`: modeRequired,
	}),
	// Prisma.
	"sslaccept": {"strict": modeVerifyIdentity, "acceptinvalidcerts": modeRequired},
	// Java.
	"usessl":                  newBooleanModes(modeRequired, modeDisabled),
	"requiressl":              newBooleanModes(modeRequired, modeUnset),
	"verifyservercertificate": newBooleanModes(modeVerifyCA, modeUnset),
	"trustservercertificate":  newBooleanModes(modeUnset, modeVerifyCA),
	// Python.
	"ssldisabled":       newBooleanModes(modeDisabled, modeUnset),
	"sslverifycert":     newBooleanModes(modeVerifyCA, modeUnset),
	"sslverifyidentity": newBooleanModes(modeVerifyIdentity, modeUnset),
	// MariaDB's client.
	"sslverifyservercert": newBooleanModes(modeVerifyIdentity, modeUnset),
}

var tlsVersions = map[string]uint16{
	"tlsv1": tls.VersionTLS10, "tlsv1.1": tls.VersionTLS11, "tlsv1.2": tls.VersionTLS12, "tlsv1.3": tls.VersionTLS13,
}

// tlsOptions holds the requested TLS settings.
type tlsOptions struct {
	// strictestMode is the strictest mode that any option requested.
	strictestMode mode
	isDisabled    bool
	// These are PEM files, and a directory of them.
	caFile, caDirectory, certificate, key string
	// serverName is the name to send by SNI, if it is not the host's.
	serverName             string
	minVersion, maxVersion uint16
	ciphers                cipherOptions
}

func (s tlsOptions) hasCA() bool { return s.caFile != "" || s.caDirectory != "" }

func (s *tlsOptions) setOption(name, value string) error {
	if values, isMode := modeOptions[normalizeName(name)]; isMode {
		requestedMode, isKnown := values[normalizeName(strings.ReplaceAll(value, " ", ""))]
		if !isKnown {
			return errors.New("has an unknown value: use ssl-mode, with " +
				"DISABLED, PREFERRED, REQUIRED, VERIFY_CA or VERIFY_IDENTITY")
		}
		s.strictestMode = max(s.strictestMode, requestedMode)
		s.isDisabled = s.isDisabled || requestedMode == modeDisabled
		return nil
	}
	switch normalizeName(name) {
	case "sslca", "sslrootcert", "serversslcert":
		s.caFile = value
	case "sslcapath":
		s.caDirectory = value
	case "sslcert":
		s.certificate = value
	case "sslkey":
		s.key = value
	case "tlsversion", "tlsversions", "enabledtlsprotocols":
		return s.setVersions(value)
	case "sslcipher":
		return s.ciphers.setCipherList(value)
	case "tlsciphersuites":
		s.ciphers.tls13Names = append([]string{}, splitCipherList(value)...)
		return nil
	case "tlssniservername":
		s.serverName = value
		return nil
	case "sslsessiondata", "sslsessiondatacontinueonfailedreuse": // without a session to resume, the handshake is a full one
		return nil
	case "sslfipsmode", "sslcrl", "sslcrlpath", "sslfp", "sslfplist", "tlsfp", "tlsfplist", "tlspeerfp", "tlspeerfplist":
		if slices.Contains([]string{"", "off", "0"}, strings.ToLower(value)) {
			return nil
		}
		return errors.New("requests a revocation list, a fingerprint or FIPS mode, which idlab cannot enforce")
	case "sslidentity", "trustcertificatekeystoreurl", "clientcertificatekeystoreurl":
		return errors.New("names a key store, which idlab cannot read: set ssl-ca, ssl-cert and ssl-key to PEM files")
	default:
		return errUnknownOption
	}
	if value == "" {
		return errors.New("has an empty path")
	}
	return nil
}

func (s *tlsOptions) setVersions(list string) error {
	var versions []uint16
	for name := range strings.SplitSeq(strings.ToLower(list), ",") {
		version, isKnown := tlsVersions[strings.TrimSpace(name)]
		if !isKnown {
			return errors.New("must be a list such as TLSv1.2,TLSv1.3")
		}
		versions = append(versions, version)
	}
	s.minVersion, s.maxVersion = slices.Min(versions), slices.Max(versions)
	return nil
}

func (s tlsOptions) checkOptions() error {
	if s.isDisabled && (s.strictestMode >= modeRequired || s.hasCA() || s.certificate != "") {
		return errors.New("both requires and disables TLS")
	}
	return nil
}

// mergeOver returns s with its unset fields taken from base.
func (s tlsOptions) mergeOver(base tlsOptions) tlsOptions {
	if s.isDisabled {
		return s
	}
	hasFiles := s.hasCA() || s.certificate != ""
	if s.strictestMode == modeUnset && (!base.isDisabled || !hasFiles) {
		s.strictestMode = base.strictestMode
	}
	if !s.hasCA() {
		s.caFile, s.caDirectory = base.caFile, base.caDirectory
	}
	s.certificate = cmp.Or(s.certificate, base.certificate)
	s.key = cmp.Or(s.key, base.key)
	s.serverName = cmp.Or(s.serverName, base.serverName)
	s.minVersion, s.maxVersion = cmp.Or(s.minVersion, base.minVersion), cmp.Or(s.maxVersion, base.maxVersion)
	if s.ciphers.legacyIDs == nil {
		s.ciphers.legacyIDs = base.ciphers.legacyIDs
	}
	if s.ciphers.tls13Names == nil {
		s.ciphers.tls13Names = base.ciphers.tls13Names
	}
	return s
}

// resolveMode returns the effective mode. A configured CA or certificate file is always used.
func (s tlsOptions) resolveMode(network string) mode {
	switch {
	case s.hasCA() && s.strictestMode == modeUnset:
		return modeVerifyIdentity
	case s.hasCA():
		return max(s.strictestMode, modeVerifyCA)
	case s.certificate != "":
		return max(s.strictestMode, modeRequired)
	case network == "unix":
		return cmp.Or(s.strictestMode, modeDisabled) // a socket is private already
	}
	return cmp.Or(s.strictestMode, modePreferred)
}

func (s tlsOptions) applyToConfig(driverConfig *mysql.Config, host string) (err error) {
	if s.key != "" && s.certificate == "" {
		return errors.New("ssl-key requires ssl-cert")
	}
	if s.certificate != "" && s.key == "" {
		if _, err := tls.LoadX509KeyPair(s.certificate, s.certificate); err != nil && !s.hasCA() {
			s.caFile, s.certificate = s.certificate, "" // Prisma's sslcert is the authority's certificate
		}
	}
	mode := s.resolveMode(driverConfig.Net)
	driverConfig.AllowFallbackToPlaintext = mode == modePreferred
	if mode == modeDisabled {
		return nil
	}

	config := &tls.Config{ServerName: host, InsecureSkipVerify: mode != modeVerifyIdentity, MinVersion: s.minVersion, MaxVersion: s.maxVersion}
	if s.serverName != "" && s.serverName != host {
		if mode == modeVerifyIdentity {
			return errors.New("tls-sni-servername differs from the host, so the host's name cannot be verified: use ssl-mode=VERIFY_CA")
		}
		config.ServerName = s.serverName
	}
	if s.hasCA() {
		if config.RootCAs, err = readCertPool(s.caFile, s.caDirectory); err != nil {
			return err
		}
	}
	if s.certificate != "" {
		identity, err := tls.LoadX509KeyPair(s.certificate, cmp.Or(s.key, s.certificate))
		if err != nil {
			return fmt.Errorf("load the client certificate from ssl-cert and ssl-key: %w", removePath(err))
		}
		config.Certificates = []tls.Certificate{identity}
	}
	if mode == modeVerifyCA {
		config.VerifyConnection = func(state tls.ConnectionState) error {
			return verifyChain(state.PeerCertificates, config.RootCAs)
		}
	}
	if mode == modePreferred {
		allowLegacyTLS(config)
	}
	driverConfig.TLS = config
	return s.ciphers.applyToConfig(config)
}

// allowLegacyTLS allows the TLS versions and ciphers of early MySQL 5.7, which are better than the plain text that
// PREFERRED would fall back to.
func allowLegacyTLS(config *tls.Config) {
	config.MinVersion = cmp.Or(config.MinVersion, tls.VersionTLS10)
	for _, suite := range tls.CipherSuites() {
		config.CipherSuites = append(config.CipherSuites, suite.ID)
	}
	config.CipherSuites = append(config.CipherSuites, tls.TLS_RSA_WITH_AES_128_GCM_SHA256,
		tls.TLS_RSA_WITH_AES_256_GCM_SHA384, tls.TLS_RSA_WITH_AES_128_CBC_SHA, tls.TLS_RSA_WITH_AES_256_CBC_SHA)
}

// verifyChain verifies a certificate's signatures, but not its host name.
func verifyChain(chain []*x509.Certificate, roots *x509.CertPool) error {
	options := x509.VerifyOptions{Roots: roots, Intermediates: x509.NewCertPool()}
	for _, certificate := range chain[1:] {
		options.Intermediates.AddCert(certificate)
	}
	_, err := chain[0].Verify(options)
	return err
}

// readCertPool returns the certificates in file and in the files of directory. Either may be empty.
func readCertPool(file, directory string) (*x509.CertPool, error) {
	pool := x509.NewCertPool()
	if file != "" {
		content, err := os.ReadFile(file)
		if err != nil {
			return nil, fmt.Errorf("read the ssl-ca file: %w", removePath(err))
		}
		if !pool.AppendCertsFromPEM(content) {
			return nil, errors.New("the ssl-ca file has no certificate in PEM form")
		}
	}
	if directory == "" {
		return pool, nil
	}
	entries, err := os.ReadDir(directory)
	if err != nil {
		return nil, fmt.Errorf("read the ssl-capath directory: %w", removePath(err))
	}
	// Like OpenSSL, trust only the files that `openssl rehash` has named, and not every certificate in the directory.
	for _, entry := range entries {
		if hashedCertificatePattern.MatchString(entry.Name()) {
			content, _ := os.ReadFile(filepath.Join(directory, entry.Name())) // a dangling link adds no certificate
			pool.AppendCertsFromPEM(content)
		}
	}
	if pool.Equal(x509.NewCertPool()) {
		return nil, errors.New("the ssl-capath directory has no certificate that `openssl rehash` has linked")
	}
	return pool, nil
}

var hashedCertificatePattern = regexp.MustCompile(`^[0-9a-f]{8}\.\d+$`)

// removePath removes the file name from err. It is part of a DSN, which may have been split inside the password.
func removePath(err error) error {
	if pathError, ok := errors.AsType[*os.PathError](err); ok {
		return pathError.Err
	}
	return err
}
