package main

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"metrofit/internal/bucket"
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
leaving out ids, constants and free text, with the family that suits the response best.

A relative path to the data stays relative if the spec is redirected to a file in the working folder.`,
		Example: "  metrofit init toads.csv --response count > toads.yaml\n  metrofit init survey.xlsx --sheet 2024 --response 'mass (g)' > mass.yaml",
		Args:    cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			path, err := pathForSpec(args[0])
			if err != nil {
				return err
			}
			data.Path = path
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

// pathForSpec keeps a relative path only where it will hold, since a spec's paths start from its own folder.
func pathForSpec(path string) (string, error) {
	if bucket.IsURL(path) || strings.HasPrefix(path, "~/") || stdoutIsInWorkingFolder() {
		return path, nil
	}
	return filepath.Abs(path)
}

func stdoutIsInWorkingFolder() bool {
	stdout, err := os.Stdout.Stat()
	if err != nil || !stdout.Mode().IsRegular() {
		return false
	}
	entries, _ := os.ReadDir(".")
	return slices.ContainsFunc(entries, func(entry os.DirEntry) bool {
		info, err := entry.Info()
		return err == nil && os.SameFile(info, stdout)
	})
}
