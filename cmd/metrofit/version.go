package main

import (
	"fmt"
	"runtime"

	"github.com/spf13/cobra"

	"metrofit/internal/vec"
	"metrofit/internal/version"
)

func versionCommand() *cobra.Command {
	return &cobra.Command{
		Use:     "version",
		Short:   "Print the version, the build and the kernels in use",
		Example: "  metrofit version",
		Args:    cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			_, err := fmt.Fprintf(cmd.OutOrStdout(), "metrofit %s (build %s, %s, %s/%s, %s kernels)\n",
				version.Number, version.Build(), runtime.Version(), runtime.GOOS, runtime.GOARCH, vec.Name())
			return err
		},
	}
}
