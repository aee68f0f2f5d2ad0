package cli

import (
	"fmt"
	"io"
	"strings"

	"github.com/spf13/cobra"

	"idlab/harness/tools/decode"
)

func newDecodeCommand() *cobra.Command {
	var asJSON bool
	command := &cobra.Command{
		Use:     "decode ID|KEY|TEXT|-…",
		Short:   "Decode a Datastore ID into its counter, and print the IDs of the next counters",
		Example: "  idlab decode 5629499534213120 0x14081940000000\n  idlab decode - < error.txt\n  idlab decode - < export.csv",
		RunE: func(cmd *cobra.Command, args []string) error {
			text, err := readDecodeInput(args, cmd.InOrStdin())
			if err != nil {
				return err
			}
			ids, notes, err := decode.ParseText(text)
			if err == nil {
				err = printResult(cmd.OutOrStdout(), ids, asJSON)
			}
			for _, note := range notes {
				fmt.Fprintln(cmd.ErrOrStderr(), "note:", note)
			}
			return err
		},
	}
	command.Flags().BoolVar(&asJSON, "json", false, jsonHelp)
	return command
}

// readDecodeInput returns the arguments as one text, or standard input if the only argument is "-".
func readDecodeInput(args []string, stdin io.Reader) (string, error) {
	if len(args) == 1 && args[0] == "-" {
		return decode.ReadText(stdin)
	}
	return strings.Join(args, " "), nil
}
