package dsn

import (
	"crypto/tls"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
)

// openSSLCiphers maps the OpenSSL names of the ciphers that Go implements for TLS 1.2 and earlier to their IDs.
var openSSLCiphers = map[string]uint16{
	"ECDHE-ECDSA-AES128-GCM-SHA256": tls.TLS_ECDHE_ECDSA_WITH_AES_128_GCM_SHA256,
	"ECDHE-ECDSA-AES256-GCM-SHA384": tls.TLS_ECDHE_ECDSA_WITH_AES_256_GCM_SHA384,
	"ECDHE-ECDSA-CHACHA20-POLY1305": tls.TLS_ECDHE_ECDSA_WITH_CHACHA20_POLY1305_SHA256,
	"ECDHE-ECDSA-AES128-SHA256":     tls.TLS_ECDHE_ECDSA_WITH_AES_128_CBC_SHA256,
	"ECDHE-ECDSA-AES128-SHA":        tls.TLS_ECDHE_ECDSA_WITH_AES_128_CBC_SHA,
	"ECDHE-ECDSA-AES256-SHA":        tls.TLS_ECDHE_ECDSA_WITH_AES_256_CBC_SHA,
	"ECDHE-RSA-AES128-GCM-SHA256":   tls.TLS_ECDHE_RSA_WITH_AES_128_GCM_SHA256,
	"ECDHE-RSA-AES256-GCM-SHA384":   tls.TLS_ECDHE_RSA_WITH_AES_256_GCM_SHA384,
	"ECDHE-RSA-CHACHA20-POLY1305":   tls.TLS_ECDHE_RSA_WITH_CHACHA20_POLY1305_SHA256,
	"ECDHE-RSA-AES128-SHA256":       tls.TLS_ECDHE_RSA_WITH_AES_128_CBC_SHA256,
	"ECDHE-RSA-AES128-SHA":          tls.TLS_ECDHE_RSA_WITH_AES_128_CBC_SHA,
	"ECDHE-RSA-AES256-SHA":          tls.TLS_ECDHE_RSA_WITH_AES_256_CBC_SHA,
	"AES128-GCM-SHA256":             tls.TLS_RSA_WITH_AES_128_GCM_SHA256,
	"AES256-GCM-SHA384":             tls.TLS_RSA_WITH_AES_256_GCM_SHA384,
	"AES128-SHA256":                 tls.TLS_RSA_WITH_AES_128_CBC_SHA256,
	"AES128-SHA":                    tls.TLS_RSA_WITH_AES_128_CBC_SHA,
	"AES256-SHA":                    tls.TLS_RSA_WITH_AES_256_CBC_SHA,
}

// cipherKeywords maps OpenSSL's cipher list keywords to patterns that match names in openSSLCiphers.
var cipherKeywords = map[string]string{
	"ALL": ".", "DEFAULT": ".", "HIGH": ".", "ECDHE": "^ECDHE", "EECDH": "^ECDHE", "ECDH": "^ECDHE", "kECDHE": "^ECDHE", "kEECDH": "^ECDHE",
	"RSA": "^AES", "kRSA": "^AES", "aRSA": "^AES|-RSA-", "ECDSA": "ECDSA", "aECDSA": "ECDSA",
	"AES": "AES", "AES128": "AES128", "AES256": "AES256", "AESGCM": "GCM", "CHACHA20": "CHACHA20",
	"SHA": "SHA$", "SHA1": "SHA$", "SHA256": "AES128-SHA256", "TLSv1.2": `SHA\d+$|POLY1305`,
}

// absentCipherKeywords select only ciphers that are not in openSSLCiphers, so excluding them needs no action.
var absentCipherKeywords = strings.Fields(`aNULL eNULL NULL EXP EXPORT LOW MEDIUM MD5 RC2 RC4 DES 3DES IDEA SEED CAMELLIA ARIA
	AESCCM PSK SRP DSS aDSS DH DHE EDH kDHE kEDH ADH AECDH SHA384`)

// matchCipherNames returns the IDs that one element of an OpenSSL cipher list selects, such as ECDHE+AESGCM.
func matchCipherNames(selector string) (ids []uint16, isKnown bool) {
	if id, found := openSSLCiphers[selector]; found {
		return []uint16{id}, true
	}
	var patterns []*regexp.Regexp
	for keyword := range strings.SplitSeq(selector, "+") {
		pattern, found := cipherKeywords[keyword]
		if !found {
			return nil, strings.Contains(keyword, "-") || slices.Contains(absentCipherKeywords, keyword)
		}
		patterns = append(patterns, regexp.MustCompile(pattern))
	}
	for name, id := range openSSLCiphers {
		if !slices.ContainsFunc(patterns, func(pattern *regexp.Regexp) bool { return !pattern.MatchString(name) }) {
			ids = append(ids, id)
		}
	}
	return ids, true
}

func splitCipherList(list string) []string {
	return strings.FieldsFunc(list, func(r rune) bool { return r == ':' || r == ',' || r == ' ' })
}

// cipherOptions holds the permitted ciphers. A nil list is unrestricted.
type cipherOptions struct {
	// legacyIDs are for TLS 1.2 and earlier.
	legacyIDs  []uint16
	tls13Names []string
}

// setCipherList parses ssl-cipher. MariaDB's client also takes TLS 1.3 names there.
func (c *cipherOptions) setCipherList(list string) error {
	ids, excludedIDs := []uint16{}, []uint16{}
	for _, element := range splitCipherList(list) {
		selected, isKnown := matchCipherNames(strings.TrimLeft(element, "!-+"))
		switch {
		case strings.HasPrefix(element, "TLS_"):
			c.tls13Names = append(c.tls13Names, element)
		case element == "@STRENGTH" || element[0] == '+': // these only reorder the list
		case !isKnown:
			return errors.New("has a keyword that idlab does not support: list the ciphers by name")
		case element[0] == '!':
			excludedIDs = append(excludedIDs, selected...)
		case element[0] == '-':
			ids = slices.DeleteFunc(ids, func(id uint16) bool { return slices.Contains(selected, id) })
		default:
			ids = append(ids, selected...)
		}
	}
	if list != "" {
		c.legacyIDs = slices.DeleteFunc(ids, func(id uint16) bool { return slices.Contains(excludedIDs, id) })
	}
	return nil
}

// errCipherNotPermitted ends a handshake before any credentials are sent.
var errCipherNotPermitted = errors.New("is not in tls-ciphersuites, and Go cannot request a specific TLS 1.3 cipher: " +
	"add it to the list, or use tls-version=TLSv1.2 with ssl-cipher")

// applyToConfig restricts config to the permitted ciphers, and disables a TLS version that has none.
func (c cipherOptions) applyToConfig(config *tls.Config) error {
	if c.legacyIDs != nil {
		if config.CipherSuites = c.legacyIDs; len(c.legacyIDs) == 0 {
			config.MinVersion = tls.VersionTLS13
		}
	}
	if c.tls13Names != nil && len(c.tls13Names) == 0 && (config.MaxVersion == 0 || config.MaxVersion > tls.VersionTLS12) {
		config.MaxVersion = tls.VersionTLS12
	}
	if config.MaxVersion != 0 && config.MinVersion > config.MaxVersion {
		return errors.New("ssl-cipher, tls-ciphersuites and tls-version leave no cipher that idlab supports")
	}
	if c.tls13Names == nil {
		return nil
	}
	verifyCertificate := config.VerifyConnection
	config.VerifyConnection = func(state tls.ConnectionState) error {
		if name := tls.CipherSuiteName(state.CipherSuite); state.Version >= tls.VersionTLS13 && !slices.Contains(c.tls13Names, name) {
			return fmt.Errorf("the server chose %s, which %w", name, errCipherNotPermitted)
		}
		if verifyCertificate == nil {
			return nil
		}
		return verifyCertificate(state)
	}
	return nil
}
