package cli

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"

	"idlab/harness/check"
	"idlab/harness/planner"
	"idlab/harness/record"
	"idlab/harness/report"
)

// checkCommand is the state of `idlab check`.
type checkCommand struct {
	catalog                                  planner.Catalog
	servers                                  planner.ServerOptions
	paramFlags                               []string
	templatePath, outputDirectory, junitPath string
	printsJSON                               bool
}

func newCheckCommand(catalog planner.Catalog) *cobra.Command {
	c := &checkCommand{catalog: catalog}
	command := &cobra.Command{
		Use:   "check FILE.md|DIRECTORY…",
		Short: "Run scenario files, and fail unless every claim is confirmed; for CI and homework",
		Long: "Run scenario files, and fail unless every claim is confirmed. No file is written without --out or --junit.\n\n" +
			"Exit status: 1 if a claim is refuted or a load lost values unexpectedly; otherwise 2 if a file could not run,\n" +
			"does not match the template, has an inconclusive claim or has no claim; otherwise 0.",
		Example: "  idlab check posts --junit report.xml\n  idlab check post.md --server mysql-5.7,mysql-8.4\n" +
			"  idlab check submissions --template homework.md",
		RunE: c.checkFiles,
	}
	registerServerFlags(command, &c.servers)
	flags := command.Flags()
	flags.StringArrayVar(&c.paramFlags, "set", nil, "change a parameter in the files that declare it, as `key=value` (repeatable)")
	flags.StringVar(&c.templatePath, "template", "", "require the claims and blocks of this `FILE`, unchanged except where it has ?")
	flags.BoolVar(&c.printsJSON, "json", false, "print JSON")
	flags.StringVar(&c.junitPath, "junit", "", "also write JUnit XML to this `FILE`")
	flags.StringVar(&c.outputDirectory, "out", "", "also write the records and reports to this `DIR`")
	return command
}

func (c *checkCommand) checkFiles(cmd *cobra.Command, paths []string) error {
	plan, err := c.createPlan(paths)
	if err != nil {
		return sanitizeError(err)
	}
	records, runErr := c.runPlan(cmd, plan)
	result := plan.BuildReport(records, c.redactError)
	err = errors.Join(runErr, c.printReport(cmd, result), c.writeJUnit(result), c.publishResults(cmd, plan, records))
	switch {
	case result.ExitStatus == check.ExitFailed:
		if err != nil {
			fmt.Fprintln(cmd.ErrOrStderr(), "idlab:", sanitizeError(c.redactError(err)))
		}
		return errCheckFailed
	case err != nil:
		return sanitizeError(c.redactError(err))
	case result.ExitStatus == check.ExitIncomplete:
		return errCheckIncomplete
	}
	return nil
}

func (c *checkCommand) createPlan(paths []string) (*check.Plan, error) {
	if planner.IsScenarioPath(c.junitPath) {
		return nil, fmt.Errorf("--junit takes the name of an XML file, and would overwrite %s", c.junitPath)
	}
	if len(paths) == 0 {
		return nil, errors.New("check requires a file or a directory, as in `idlab check post.md`")
	}
	params, err := parseParamFlags(c.paramFlags)
	if err != nil {
		return nil, err
	}
	plan, err := check.NewPlan(check.Options{Paths: paths, Servers: &c.servers, Params: params, TemplatePath: c.templatePath})
	if err != nil {
		return nil, err
	}
	if c.outputDirectory == "" {
		return plan, c.catalog.AssignOutputNames(plan.Jobs, ".", nil)
	}
	return plan, prepareDirectory(c.catalog, c.outputDirectory, plan.Jobs)
}

func (c *checkCommand) runPlan(cmd *cobra.Command, plan *check.Plan) (record.Set, error) {
	if len(plan.Jobs) == 0 {
		return nil, nil
	}
	options := runOptions{onFailure: plan.AddFailure, isQuiet: true}
	if c.outputDirectory != "" {
		options.onRecord = func(r *record.Record) error { return report.SaveRecord(c.outputDirectory, r) }
	}
	return runJobs(cmd, &c.servers, plan.Jobs, options)
}

// redactError removes the credentials of the external servers from err, which is not nil.
func (c *checkCommand) redactError(err error) error {
	for _, flags := range c.servers.ExternalFlags {
		err = flags.WrapError(err)
	}
	return err
}

func (c *checkCommand) printReport(cmd *cobra.Command, result *check.Report) error {
	if !c.printsJSON {
		_, err := fmt.Fprint(cmd.OutOrStdout(), result)
		return err
	}
	content, err := result.EncodeJSON()
	if err == nil {
		_, err = cmd.OutOrStdout().Write(content)
	}
	return err
}

func (c *checkCommand) writeJUnit(result *check.Report) error {
	if c.junitPath == "" {
		return nil
	}
	content, err := result.EncodeJUnit()
	if err == nil {
		err = os.MkdirAll(filepath.Dir(c.junitPath), 0o755)
	}
	if err == nil {
		err = os.WriteFile(c.junitPath, content, 0o644)
	}
	if err != nil {
		return fmt.Errorf("--junit: %w", err)
	}
	return nil
}

// publishResults updates the pages in the --out directory, where records are already saved.
func (c *checkCommand) publishResults(cmd *cobra.Command, plan *check.Plan, records record.Set) error {
	if c.outputDirectory == "" {
		return nil
	}
	isMarked, markErr := planner.MarkFailedRuns(c.outputDirectory, plan.Failures)
	if !isMarked && len(records) == 0 {
		return markErr
	}
	rendered, err := report.UpdateDirectory(c.outputDirectory, newReportOptions(c.catalog))
	printRenderProblems(cmd, c.outputDirectory, rendered)
	return errors.Join(markErr, err)
}

// sanitizeError returns an error with the message of err, without control characters other than the newline.
func sanitizeError(err error) error {
	lines := strings.Split(err.Error(), "\n")
	for i, line := range lines {
		lines[i] = replaceControlCharacters(line)
	}
	return errors.New(strings.Join(lines, "\n"))
}
