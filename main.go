// Command idlab reruns claims about automatic IDs on real databases, and writes reports.
package main

import (
	"os"

	"idlab/experiments"
	"idlab/harness/cli"
)

func main() { os.Exit(cli.Main(experiments.ListAll)) }
