package cli

import (
	"fmt"
	"text/tabwriter"

	"github.com/spf13/cobra"

	"idlab/harness/lab"
	"idlab/harness/planner"
)

func newListCommand(catalog planner.Catalog) *cobra.Command {
	return &cobra.Command{
		Use:   "list [NAME|FILE.md…]",
		Short: "List the experiments and their parameters",
		RunE: func(cmd *cobra.Command, names []string) (err error) {
			experiments := catalog
			if len(names) > 0 {
				if experiments, err = catalog.SelectExperiments(names); err != nil {
					return err
				}
			}
			table := tabwriter.NewWriter(cmd.OutOrStdout(), 0, 0, 2, ' ', 0)
			for _, experiment := range experiments {
				fmt.Fprintf(table, "%s\t%s\n", experiment.Name, experiment.Title)
				for _, param := range experiment.Params {
					if param.IsSecret {
						param.Default = lab.Redacted
					}
					fmt.Fprintf(table, "    %s=%s\t    %s\n", param.Name, param.Default, param.Help)
				}
			}
			return table.Flush()
		},
	}
}
