package cli

import (
	"fmt"
	"path/filepath"
	"runtime/debug"

	"github.com/spf13/cobra"

	"idlab/harness/planner"
	"idlab/harness/report"
	"idlab/harness/report/output"
	"idlab/harness/units"
)

func newRenderCommand(catalog planner.Catalog) *cobra.Command {
	var (
		directory   string
		isCheckOnly bool
	)
	options := newReportOptions(catalog)
	command := &cobra.Command{
		Use:   "render",
		Short: "Write the reports again from the records, with no server",
		Args:  rejectArguments,
		RunE: func(cmd *cobra.Command, _ []string) error {
			debug.SetGCPercent(400) // with a heap of a few megabytes, the default spends a fifth of the time in GC
			if isCheckOnly {
				return checkPages(cmd, directory, options)
			}
			rendered, err := report.UpdateDirectory(directory, options)
			printRenderProblems(cmd, directory, rendered)
			if err != nil {
				return err
			}
			indexPath := filepath.Join(directory, "README.md")
			if options.IncludeHTML {
				indexPath = filepath.Join(directory, output.SiteDirectory, "index.html")
			}
			fmt.Fprintf(cmd.OutOrStdout(), "Rendered %s: %s\n", units.FormatQuantity(rendered.RecordCount, "record"), indexPath)
			return nil
		},
	}
	flags := command.Flags()
	flags.StringVar(&directory, "out", planner.ResultsDirectory, "the `DIR` that contains the records and receives the reports")
	flags.BoolVar(&options.IncludePNG, "png", false, "also write each chart as PNG")
	flags.BoolVar(&options.IncludeHTML, "html", false, "also write the pages as a site, in DIR/"+output.SiteDirectory)
	flags.BoolVar(&isCheckOnly, "check", false,
		"write nothing, and exit 1 if a report differs from what its records render to, or a record is damaged")
	return command
}

func checkPages(cmd *cobra.Command, directoryPath string, options report.Options) error {
	directory := &output.Directory{Path: directoryPath}
	rendered, err := report.RenderDirectory(directory, options)
	if err != nil {
		return err
	}
	changes, problems := directory.Compare(rendered.Files), rendered.Errors
	for _, name := range changes.Outdated {
		problems = append(problems, name+" is not what the records render to")
	}
	for _, name := range changes.Conflicts {
		problems = append(problems, name+" is not what the records render to: it has been edited, or is not idlab's")
	}
	for _, name := range changes.Orphaned {
		problems = append(problems, name+" is left over from other records")
	}
	for _, problem := range problems {
		fmt.Fprintf(cmd.OutOrStdout(), "%s/%s\n", filepath.Clean(directoryPath), problem)
	}
	if problems != nil {
		return errCheckFailed
	}
	fmt.Fprintf(cmd.OutOrStdout(), "The reports in %s match their records.\n", directoryPath)
	return nil
}

// printRenderProblems prints the errors and warnings of rendered, which may be nil.
func printRenderProblems(cmd *cobra.Command, directory string, rendered *report.RenderResult) {
	if rendered == nil {
		return
	}
	for _, message := range rendered.Errors {
		fmt.Fprintf(cmd.ErrOrStderr(), "idlab: %s/%s\n", filepath.Clean(directory), message)
	}
	for _, message := range rendered.Warnings {
		fmt.Fprintln(cmd.ErrOrStderr(), "idlab:", message)
	}
}
