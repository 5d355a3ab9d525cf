package main

import (
	"encoding/json"
	"fmt"
	"io"
	"text/tabwriter"

	"github.com/spf13/cobra"

	"metrofit/pipeline/compare"
	"metrofit/pipeline/stored"
)

func compareCommand() *cobra.Command {
	var asJSON bool
	command := &cobra.Command{
		Use:   "compare DIR...",
		Short: "Rank fits by leave-one-out cross-validation",
		Long: `Rank fits to the same rows by PSIS-LOO, the best first.

elpd_diff is how far a model is behind the best, and se_diff is its standard error. A matrix
counts as one model for each combination, and batches are compared group by group.`,
		Example: "  metrofit compare results/poisson results/negbinomial\n  metrofit compare results/families --json",
		Args:    cobra.MinimumNArgs(1),
		RunE: func(cmd *cobra.Command, dirs []string) error {
			comparison, err := compare.Results(cmd.Context(), dirs)
			if err != nil {
				return err
			}
			printCautions(cmd.ErrOrStderr(), comparison.Warnings)
			if asJSON {
				return json.NewEncoder(cmd.OutOrStdout()).Encode(comparison)
			}
			return printComparison(cmd.OutOrStdout(), comparison)
		},
	}
	command.Flags().BoolVar(&asJSON, "json", false, "print one line of JSON")
	return command
}

func printComparison(out io.Writer, c *compare.Comparison) error {
	w := tabwriter.NewWriter(out, 0, 0, 2, ' ', tabwriter.AlignRight)
	for i, ranking := range c.Rankings {
		if i > 0 {
			fmt.Fprintln(w)
		}
		if len(c.By) > 0 {
			fmt.Fprintln(w, printable(stored.Title(c.By, ranking.Group)))
		}
		fmt.Fprintln(w, "elpd_diff\tse_diff\telpd_loo\tse_elpd_loo\tp_loo\thigh_pareto_k\t  model")
		for _, m := range ranking.Models {
			fmt.Fprintf(w, "%.1f\t%.1f\t%.1f\t%.1f\t%.1f\t%d\t  %s\n", m.Diff, m.DiffSE, m.ELPD, m.SE, m.Parameters, m.Unreliable, printable(m.Name))
		}
	}
	return w.Flush()
}
