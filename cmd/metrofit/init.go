package main

import (
	"fmt"

	"github.com/spf13/cobra"

	"metrofit/pipeline/starter"
	"metrofit/spec"
)

func initCommand() *cobra.Command {
	var data spec.Data
	var response string
	command := &cobra.Command{
		Use:   "init DATA --response COLUMN",
		Short: "Write a first spec for a data file",
		Long: `Writes a commented spec to standard output. It regresses the response on the other columns,
leaving out ids, constants and free text, with the family that suits the response best.`,
		Example: "  metrofit init toads.csv --response count > toads.yaml\n  metrofit init survey.xlsx --sheet 2024 --response 'mass (g)' > mass.yaml",
		Args:    cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			data.Path = args[0]
			text, err := starter.Write(cmd.Context(), data, response)
			if err == nil {
				_, err = fmt.Fprint(cmd.OutOrStdout(), text)
			}
			return err
		},
	}
	flags := command.Flags()
	flags.StringVar(&response, "response", "", "the `COLUMN` to explain")
	flags.StringVar(&data.Sheet, "sheet", "", "data.sheet: the sheet of a workbook")
	flags.StringVar(&data.Encoding, "encoding", "", "data.encoding: that of a text file, such as windows-1252")
	flags.StringVar(&data.Delimiter, "delimiter", "", "data.delimiter: the character between fields, or tab")
	flags.StringVar(&data.Decimal, "decimal", "", "data.decimal: the decimal mark")
	flags.StringArrayVar(&data.NA, "na", nil, "data.na: a cell `TEXT` that means a missing value; may be repeated")
	cobra.CheckErr(command.MarkFlagRequired("response"))
	return command
}
