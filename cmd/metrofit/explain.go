package main

import (
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"metrofit/internal/problem"
	"metrofit/pipeline/explain"
	"metrofit/pipeline/explain/syntax"
	"metrofit/spec"
)

type explainFlags struct {
	as, out, group, combination string
	sets                        []string
}

func explainCommand() *cobra.Command {
	var f explainFlags
	command := &cobra.Command{
		Use:   "explain SPEC",
		Short: "Write the model out as mathematics, a graph, or a JAGS or Stan program",
		Long: `Write the model out as it will be fitted, with its resolved priors.

With --out, a JAGS or Stan program comes with its data and initial values, so that anyone can rerun the fit.`,
		Example: `  metrofit explain toads.yaml
  metrofit explain toads.yaml --as dag | dot -Tpdf -o toads.pdf
  metrofit explain toads.yaml --as jags --out review && cd review && jags run.jags`,
		Args: cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error { return f.run(cmd, args[0]) },
	}
	flags := command.Flags()
	flags.StringVar(&f.as, "as", "math", "the form: "+strings.Join(explain.Forms, ", "))
	flags.StringVar(&f.out, "out", "", "write files into this folder and list them, in place of printing the model")
	flags.StringArrayVar(&f.sets, "set", nil, "override a key of the spec, as in model.family=poisson")
	flags.StringVar(&f.group, "group", "", "with by, the group's labels, joined by commas (default: the first)")
	flags.StringVar(&f.combination, "combination", "", "with a matrix, the name of the combination's folder (default: the first)")
	_ = command.RegisterFlagCompletionFunc("as", cobra.FixedCompletions(explain.Forms, cobra.ShellCompDirectiveNoFileComp)) // The flag exists.
	return command
}

func (f *explainFlags) run(cmd *cobra.Command, path string) error {
	as := strings.ToLower(f.as)
	if !slices.Contains(explain.Forms, as) {
		return problem.Problem{Cause: "--as has no form " + f.as, Remedy: "use one of " + strings.Join(explain.Forms, ", ")}
	}
	s, err := spec.Load(path, f.sets...)
	if err != nil {
		return err
	}
	p, notes, err := explain.Choose(cmd.Context(), s, f.combination, f.group)
	if err != nil {
		return err
	}
	form, err := explain.As(as, p)
	if err != nil {
		return err
	}
	for _, note := range slices.Concat(notes, p.Table.Warnings) {
		cmd.PrintErrln("note:", syntax.Printable(note))
	}
	text := form.Source()
	if f.out != "" {
		files := form.Files(cmd.Context())
		if err := explain.Export(cmd.Context(), f.out, files); err != nil {
			return err
		}
		text = ""
		for _, file := range files {
			text += strings.TrimSuffix(f.out, "/") + "/" + file.Name + "\n"
		}
	}
	_, err = fmt.Fprint(cmd.OutOrStdout(), text)
	return err
}
