package main

import (
	"bytes"
	"fmt"

	"github.com/spf13/cobra"

	"metrofit/spec"
)

func schemaCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "schema",
		Short: "Print the JSON Schema of a spec, for editors",
		Example: `  metrofit schema > metrofit.schema.json

  Then start a spec with this line:
  # yaml-language-server: $schema=metrofit.schema.json`,
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			schema, err := spec.Schema()
			if err == nil {
				_, err = fmt.Fprintf(cmd.OutOrStdout(), "%s\n", bytes.TrimSpace(schema))
			}
			return err
		},
	}
}
