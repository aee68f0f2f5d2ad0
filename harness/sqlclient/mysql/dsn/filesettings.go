package dsn

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
)

// readOptionFileSettings reads an option file as `mysql --defaults-file` does. The last value of an option applies.
func readOptionFileSettings(file string, warn func(string)) (settings, error) {
	options, err := parseOptionFile(file, 0, warn)
	if err != nil {
		return settings{}, err
	}
	lastByName := map[string]fileOption{}
	for _, option := range options {
		lastByName[option.name] = option
	}
	var s settings
	for _, option := range options {
		if lastByName[option.name] != option {
			continue
		}
		err := s.setFileOption(option)
		switch isUnknown := errors.Is(err, errUnknownOption); {
		case err == nil:
		case isUnknown && !tlsKeywordPattern.MatchString(option.name):
			// The client's other options are about its prompt, pager and so on.
		case isUnknown && option.isLoose:
			warn(option.location + ": skipped a loose- TLS option that no known client has")
		default:
			return settings{}, fmt.Errorf("%s: the option %w", option.location, err)
		}
	}
	if err := s.tlsOptions.checkOptions(); err != nil {
		return settings{}, fmt.Errorf("%s %w", file, err)
	}
	if s.tlsOptions.hasCA() {
		s.tlsOptions.strictestMode = max(s.tlsOptions.strictestMode, modeVerifyCA)
	}
	switch protocol := strings.ToLower(lastByName["protocol"].value); {
	case protocol == "socket":
		s.host = ""
	case protocol == "tcp" || (s.host != "" && s.host != "localhost"):
		s.socket = ""
	}
	return s, nil
}

// isEnabled returns the value of a boolean option.
func (o fileOption) isEnabled() (bool, error) {
	value, isBoolean := newBooleanModes(modeRequired, modeDisabled)[strings.ToLower(o.value)]
	if o.hasValue && !isBoolean {
		return false, errors.New("must be ON or OFF")
	}
	return (value != modeDisabled) != o.isNegated, nil
}

func (s *settings) setFileOption(option fileOption) error {
	switch name, value := option.name, option.value; name {
	case "host":
		s.host = value
	case "port":
		if _, err := strconv.ParseUint(value, 10, 16); err != nil {
			return errors.New("must be a port number")
		}
		s.port = value
	case "protocol":
		if !slices.Contains([]string{"tcp", "socket"}, strings.ToLower(value)) {
			return errors.New("must be TCP or SOCKET")
		}
	case "password", "password1", "pass":
		if !option.hasValue && !option.isNegated {
			return errors.New("requests a password prompt, which is not supported: set password=…")
		}
		s.password = value
	case "ssl", "sslverifyservercert", "cleartextplugin", "requiresecuretransport":
		isEnabled, err := option.isEnabled()
		switch {
		case err != nil:
			return err
		case name == "ssl": // to this client it requests encryption without verification
			return s.setOption("useSSL", strconv.FormatBool(isEnabled))
		case !isEnabled:
		case name == "cleartextplugin":
			s.driverParams = append(s.driverParams, "allowCleartextPasswords=true")
		case name == "requiresecuretransport":
			s.requiresSecureTransport = true
		default:
			return s.setOption(name, "true")
		}
	case "serverpublickeypath":
		// The option keeps the client from trusting a key that the server sends. Over TLS or a socket, none is used.
		s.requiresSecureTransport = value != ""
	case "restrictedauth", "bindaddress", "networknamespace":
		return errors.New("restricts the connection in a way that idlab does not support")
	default:
		if _, isModeOption := modeOptions[name]; isModeOption && !option.hasValue {
			value = strconv.FormatBool(!option.isNegated)
		}
		return s.setOption(name, value)
	}
	return nil
}
