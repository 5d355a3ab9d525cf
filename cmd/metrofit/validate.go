package main

import (
	"cmp"

	"github.com/spf13/cobra"

	"metrofit/internal/problem"
	"metrofit/output/result"
	"metrofit/pipeline"
)

func validateCommand() *cobra.Command {
	var f specFlags
	command := &cobra.Command{
		Use:     "validate SPEC...",
		Short:   "Check specs and their data without sampling",
		Long:    "Report every problem that can be found in each spec, its data and its file to predict. Nothing is written.",
		Example: "  metrofit validate toads.yaml\n  metrofit validate specs/ --set data=tonight.csv",
		Args:    cobra.MinimumNArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			items, err := f.load(cmd.Context(), args)
			if err != nil {
				return err
			}
			clash := checkApart(items)
			var text page
			for i := range items {
				text.validate(cmd, &items[i])
			}
			if err := text.print(cmd.OutOrStdout()); err != nil {
				return err
			}
			if err = conclude(cmd, items); is[someFailed](err) {
				err = reported{problem.Problem{Cause: err.Error()}}
			}
			return cmp.Or(clash, err)
		},
	}
	f.addSet(command)
	return command
}

func (p *page) validate(cmd *cobra.Command, it *item) {
	var v *pipeline.Validation
	if it.err == nil {
		v, it.err = pipeline.Validate(cmd.Context(), it.spec)
	}
	switch {
	case it.err != nil:
		return
	case len(it.spec.By)+len(it.spec.Matrix) == 0:
		p.line("%s is valid: %d rows, %d parameters", it.path, v.RowsUsed, v.Parameters)
	default:
		p.line("%s is valid: %d to fit, %d to skip, %d refused", it.path, v.Fits.OK, v.Fits.Skipped, v.Fits.Failed)
	}
	p.remarks(&result.Run{Notes: v.Notes, Warnings: v.Warnings})
}
