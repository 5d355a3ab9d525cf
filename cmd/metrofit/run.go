package main

import (
	"fmt"

	"github.com/spf13/cobra"

	"metrofit/pipeline"
	"metrofit/spec"
)

func runCommand() *cobra.Command {
	var out string
	var sets []string
	run := &cobra.Command{Use: "run SPEC", Args: cobra.ExactArgs(1), RunE: func(cmd *cobra.Command, args []string) error {
		s, err := spec.Load(args[0], sets...)
		if err != nil {
			return err
		}
		if out != "" {
			s.Output.Dir = out
		}
		outcome, err := pipeline.Run(cmd.Context(), s)
		if err != nil {
			return err
		}
		for _, row := range outcome.Summary {
			fmt.Printf("%-28s %11.4g %11.4g %7.3f %6.0f %6.0f\n", row.Variable, row.Mean, row.SD, row.Rhat, row.ESSBulk, row.ESSTail)
		}
		return nil
	}}
	run.Flags().StringVar(&out, "out", "", "the result folder")
	run.Flags().StringArrayVar(&sets, "set", nil, "override a key of the spec")
	return run
}
