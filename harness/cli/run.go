package cli

import (
	"cmp"
	"errors"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"idlab/harness/lab"
	"idlab/harness/planner"
	"idlab/harness/record"
	"idlab/harness/record/store"
	"idlab/harness/report"
)

// runCommand is the state of `idlab run`.
type runCommand struct {
	catalog         planner.Catalog
	servers         planner.ServerOptions
	paramFlags      []string
	outputDirectory string
	tag             string

	fillsPlaceholders, watchesFile bool
	// filledContent is the content that --record last wrote to the scenario file.
	filledContent []byte
	// failures are those of the current run.
	failures []planner.Failure
}

func newRunCommand(catalog planner.Catalog) *cobra.Command {
	run := &runCommand{catalog: catalog}
	command := &cobra.Command{
		Use:     "run [NAME|GROUP|FILE.md…]",
		Short:   "Run experiments and write their reports",
		Example: "  idlab run\n  idlab run mysql-exhaustion --set rows=250,000 --set every=1m\n  idlab run my-scenario.md --server all",
		RunE: func(cmd *cobra.Command, names []string) error {
			if run.watchesFile {
				return run.watchScenario(cmd, names)
			}
			return run.runExperiments(cmd, names)
		},
	}
	registerServerFlags(command, &run.servers)
	flags := command.Flags()
	flags.StringArrayVar(&run.paramFlags, "set", nil, "change a parameter, as `key=value` (repeatable; idlab list shows them)")
	flags.StringVar(&run.outputDirectory, "out", "",
		"write to this `DIR` (default results, or results/local for changed parameters, your scenario or your server)")
	flags.StringVar(&run.tag, "tag", "", "store the records under this `NAME`, in addition to the untagged ones")
	flags.BoolVar(&run.fillsPlaceholders, "record", false, "first write the results into a scenario's expect blocks that contain only ?")
	flags.BoolVar(&run.watchesFile, "watch", false, "run a scenario again whenever it is saved, without restarting the servers")
	return command
}

// runExperiments runs the named experiments. If a scenario file fails, it marks its earlier results as not current.
func (c *runCommand) runExperiments(cmd *cobra.Command, names []string) error {
	c.failures = nil
	err := c.runAndPublish(cmd, names)
	if err == nil {
		return nil
	}
	directory := cmp.Or(c.outputDirectory, planner.LocalResultsDirectory)
	isMarked, markErr := planner.MarkFailedRuns(directory, append(c.failures, planner.ListLoadFailures(names)...))
	if isMarked {
		_, updateErr := report.UpdateDirectory(directory, newReportOptions(c.catalog))
		markErr = errors.Join(markErr, updateErr)
	}
	return errors.Join(err, markErr)
}

func (c *runCommand) addFailure(job lab.Job, err error) (isHandled bool) {
	c.failures = append(c.failures, planner.NewJobFailure(job, err))
	return false
}

func (c *runCommand) runAndPublish(cmd *cobra.Command, names []string) error {
	if c.fillsPlaceholders {
		if err := c.fillScenarios(cmd, names); err != nil {
			return err
		}
	}
	experiments, err := c.catalog.SelectExperiments(names)
	if err != nil {
		return err
	}
	jobs, err := c.planJobs(experiments, len(names) > 0)
	if err != nil {
		return err
	}
	directory := cmp.Or(c.outputDirectory, planner.SelectResultsDirectory(jobs, &c.servers))
	if err := prepareDirectory(c.catalog, directory, jobs); err != nil {
		return err
	}
	records, runErr := runJobs(cmd, &c.servers, jobs, runOptions{
		onRecord: func(r *record.Record) error { return report.SaveRecord(directory, r) }, onFailure: c.addFailure,
	})
	if len(records) == 0 {
		if cmd.Context().Err() != nil {
			return errors.Join(runErr, errors.New("nothing was written"))
		}
		return runErr
	}
	return errors.Join(runErr, c.publishResults(cmd, directory, records), records.CheckAnythingTested())
}

func (c *runCommand) planJobs(experiments planner.Catalog, requiresServer bool) ([]lab.Job, error) {
	params, err := parseParamFlags(c.paramFlags)
	if err != nil {
		return nil, err
	}
	return planner.PlanJobs(experiments, &c.servers, planner.JobOptions{Params: params, Tag: c.tag, RequiresServer: requiresServer})
}

// parseParamFlags returns the values of the --set flags by parameter name.
func parseParamFlags(pairs []string) (map[string]string, error) {
	params := map[string]string{}
	for _, pair := range pairs {
		key, value, ok := strings.Cut(pair, "=")
		if !ok {
			return nil, fmt.Errorf("--set: expected key=value, got %q", pair)
		}
		params[strings.TrimSpace(key)] = value
	}
	return params, nil
}

// prepareDirectory assigns the jobs' output names, and checks before the run that their results can be saved.
func prepareDirectory(catalog planner.Catalog, directory string, jobs []lab.Job) error {
	storedRecords, _, err := store.ReadDirectory(directory) // unreadable records are reported when the pages are rendered
	if err != nil {
		return err
	}
	if err := catalog.AssignOutputNames(jobs, directory, storedRecords); err != nil {
		return err
	}
	var recordPaths []string
	for _, job := range jobs {
		recordPaths = append(recordPaths, job.GetRecordPath())
	}
	return report.CheckDirectory(directory, recordPaths)
}

// publishResults updates the pages in directory, and prints a summary of records, which are already saved there.
func (c *runCommand) publishResults(cmd *cobra.Command, directory string, records record.Set) error {
	options := newReportOptions(c.catalog)
	rendered, err := report.UpdateDirectory(directory, options)
	printRenderProblems(cmd, directory, rendered)
	if err != nil {
		return fmt.Errorf("the records are saved in %s, but not all the pages: %w", directory, err)
	}
	// The summary covers only this run, not the other records in the directory.
	rendered, err = report.Render(records, options)
	if err != nil {
		return err
	}
	newTerminal(cmd.OutOrStdout(), options).printResults(rendered.Pages, directory)
	return nil
}
