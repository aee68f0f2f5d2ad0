package mysql

import (
	"errors"
	"os"
	"strings"
	"sync/atomic"

	"github.com/go-sql-driver/mysql"
	"github.com/spf13/pflag"

	"idlab/harness/lab"
	"idlab/harness/sqlclient/mysql/dsn"
)

const (
	dsnFlag     = "mysql-dsn"
	dsnVariable = "IDLAB_MYSQL_DSN"
)

// ExternalFlags are the flags that name the user's MySQL server. They implement lab.ExternalFlags.
type ExternalFlags struct {
	dsn, optionFilePath string
	// config is set by LoadConfig.
	config     *mysql.Config
	timeoutErr atomic.Pointer[dsn.ServerTimeoutError]
}

// RegisterFlags implements lab.ExternalFlags.
func (f *ExternalFlags) RegisterFlags(flags *pflag.FlagSet) {
	flags.StringVar(&f.dsn, dsnFlag, "", "your own MySQL server, as a `DSN` such as mysql://user:password@host/")
	flags.Lookup(dsnFlag).Annotations = map[string][]string{lab.DSNFlagAnnotation: {EngineName}}
	flags.StringVar(&f.optionFilePath, "defaults-file", "",
		"read your server, account and password from this option `FILE` of the mysql client")
}

// IsSet implements lab.ExternalFlags. The environment variable alone does not select the server.
func (f *ExternalFlags) IsSet() bool { return f.dsn != "" || f.optionFilePath != "" }

// ValidateFlags implements lab.ExternalFlags. LoadConfig validates the DSN.
func (*ExternalFlags) ValidateFlags(bool) error { return nil }

// CheckExperiment implements lab.ExternalFlags. The lease checks the requirements.
func (*ExternalFlags) CheckExperiment(*lab.Experiment) error { return nil }

// NewPool implements lab.ExternalFlags.
func (f *ExternalFlags) NewPool(poolConfig lab.ExternalPoolConfig) (lab.Pool, error) {
	config, err := f.LoadConfig(poolConfig.Warn)
	if err != nil {
		return nil, err
	}
	return &ExternalPool{Config: config, TrustsScenarios: poolConfig.TrustsScenarios, Notify: poolConfig.Notify}, nil
}

// LoadConfig returns the driver configuration from the flags or, if none is set, from the environment.
// Its connections time out if the server stops responding.
func (f *ExternalFlags) LoadConfig(warn func(message string)) (*mysql.Config, error) {
	dataSourceName := f.dsn
	if !f.IsSet() {
		dataSourceName = os.Getenv(dsnVariable)
	}
	if dataSourceName == "" && f.optionFilePath == "" {
		return nil, errors.New("no MySQL server is specified: use --mysql-dsn, --defaults-file or " + dsnVariable)
	}
	config, err := dsn.Resolve(dataSourceName, f.optionFilePath, warn)
	if err != nil {
		return nil, err
	}
	dsn.MonitorConnections(config, func(timeoutErr dsn.ServerTimeoutError) { f.timeoutErr.Store(&timeoutErr) })
	f.config = config
	return config, nil
}

// WrapError implements lab.ExternalFlags.
func (f *ExternalFlags) WrapError(err error) error {
	// The driver reports a connection that timed out only as invalid.
	if timeoutErr := f.timeoutErr.Load(); timeoutErr != nil {
		if err == nil {
			return timeoutErr
		}
		if !strings.Contains(err.Error(), timeoutErr.Error()) {
			err = errors.Join(timeoutErr, err)
		}
	}
	if err == nil || f.config == nil {
		return err
	}
	return redactedError{err, dsn.RedactCredentials(f.config, err.Error())}
}

// redactedError replaces the message of the error that it wraps.
type redactedError struct {
	error
	message string
}

func (e redactedError) Error() string { return e.message }
func (e redactedError) Unwrap() error { return e.error }
