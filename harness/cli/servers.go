package cli

import (
	"cmp"
	"errors"

	"github.com/spf13/cobra"

	"idlab/harness/engine"
	"idlab/harness/lab"
	"idlab/harness/planner"
	"idlab/harness/record"
)

// registerServerFlags defines the flags that select servers. cmd.RunE must be set.
func registerServerFlags(cmd *cobra.Command, options *planner.ServerOptions) {
	flags := cmd.Flags()
	flags.StringSliceVar(&options.Names, "server", nil, "servers to use, as `a,b` or all (idlab doctor lists them)")
	flags.StringVar(&options.Backend, "backend", "auto", "container, process, or auto: containers if a Docker engine responds")
	flags.StringToStringVar(&options.Images, "image", nil, "another image for a server, as `SERVER=IMAGE` (repeatable)")
	flags.BoolVar(&options.TrustsScenarios, "trust", false,
		"run a scenario file on your server even if the account has privileges outside idlab's schemas")
	options.ExternalFlags = engine.NewExternalFlags()
	for _, externalFlags := range options.ExternalFlags {
		registerExternalFlags(cmd, externalFlags)
	}
}

// registerExternalFlags defines the flags of an external server, and makes cmd.RunE pass its error to their WrapError.
func registerExternalFlags(cmd *cobra.Command, flags lab.ExternalFlags) {
	flags.RegisterFlags(cmd.Flags())
	run := cmd.RunE
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		err := run(cmd, args)
		if errors.Is(err, errCheckFailed) {
			return cmp.Or(flags.WrapError(nil), err) // a connection timeout takes precedence
		}
		return flags.WrapError(err)
	}
}

// runOptions configure runJobs. The callbacks may be nil; see lab.Runner.
type runOptions struct {
	onRecord  func(*record.Record) error
	onFailure func(lab.Job, error) (isHandled bool)
	// isQuiet prints no line for each job.
	isQuiet bool
}

// runJobs runs jobs with a progress display.
func runJobs(cmd *cobra.Command, options *planner.ServerOptions, jobs []lab.Job, run runOptions) (record.Set, error) {
	var servers []lab.Server
	for _, job := range jobs {
		servers = append(servers, job.Server)
	}
	progress := newProgressPrinter(len(jobs), run.isQuiet)
	defer progress.clearBar()
	pools, backendDescription, err := options.NewPools(cmd.Context(), servers, progress.printLine, printWarning)
	if err != nil {
		return nil, err
	}
	progress.printLine("using " + backendDescription)
	runner := lab.Runner{Pools: pools, Listener: progress, OnRecord: run.onRecord, OnFailure: run.onFailure}
	return runner.Run(cmd.Context(), jobs)
}
