package datastore

import (
	"errors"
	"fmt"
	"slices"

	"github.com/spf13/pflag"

	"idlab/harness/engine/datastore/remote"
	"idlab/harness/lab"
)

// externalFlags are the flags that name the user's Datastore databases. They implement lab.ExternalFlags.
type externalFlags struct {
	databases []string
	// endpoints has no emulator address, one for all databases, or one for each.
	endpoints []string
}

func (f *externalFlags) RegisterFlags(flags *pflag.FlagSet) {
	flags.StringArrayVar(&f.databases, "datastore", nil, "an empty database of your own, as `PROJECT[/DATABASE]` (once for each)")
	flags.StringArrayVar(&f.endpoints, "datastore-endpoint", nil,
		"connect to those databases on an emulator at this `HOST:PORT` (once, or once for each)")
}

func (f *externalFlags) IsSet() bool { return f.databases != nil }

func (f *externalFlags) ValidateFlags(isSelected bool) error {
	if !f.IsSet() && (isSelected || f.endpoints != nil) {
		return errors.New("an external Datastore requires --datastore")
	}
	return nil
}

func (f *externalFlags) CheckExperiment(experiment *lab.Experiment) error {
	switch requiredCount := experiment.Requirements.ExternalDatabaseCount; requiredCount {
	case len(f.databases):
		return nil
	case 0:
		return fmt.Errorf("%s does not support an external Datastore", experiment.Name)
	default:
		return fmt.Errorf("%s requires %d empty databases, one for each --datastore, got %d", experiment.Name, requiredCount, len(f.databases))
	}
}

func (f *externalFlags) NewPool(config lab.ExternalPoolConfig) (lab.Pool, error) {
	if len(f.endpoints) > 1 && len(f.endpoints) != len(f.databases) {
		return nil, fmt.Errorf("--datastore-endpoint must be specified once, or once for each --datastore: got %d endpoints for %d databases",
			len(f.endpoints), len(f.databases))
	}
	// An unset shell variable must not redirect the run from an emulator to production.
	if slices.Contains(f.endpoints, "") {
		return nil, errors.New("--datastore-endpoint is empty")
	}
	var targets []remote.Target
	for i, name := range f.databases {
		endpoint := ""
		if f.endpoints != nil {
			endpoint = f.endpoints[i%len(f.endpoints)]
		}
		target, err := remote.ParseTarget(name, endpoint)
		if err != nil {
			return nil, err
		}
		if slices.Contains(targets, target) {
			return nil, fmt.Errorf("--datastore names %s twice", target.GetName())
		}
		targets = append(targets, target)
	}
	return &ExternalPool{Targets: targets, Notify: config.Notify}, nil
}

func (*externalFlags) WrapError(err error) error { return err }
