package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"metrofit/internal/bucket"
	"metrofit/internal/problem"
	"metrofit/internal/work"
	"metrofit/pipeline"
	"metrofit/spec"
)

// specFlags are shared by the commands that take specs.
type specFlags struct {
	out  string
	sets []string
}

func (f *specFlags) addSet(command *cobra.Command) {
	command.Flags().StringArrayVar(&f.sets, "set", nil, "override a key of each spec, as `key.path=value`; may be repeated")
	command.ValidArgsFunction = cobra.FixedCompletions([]string{"yaml", "yml"}, cobra.ShellCompDirectiveFilterFileExt)
}

func (f *specFlags) addOut(command *cobra.Command) {
	command.Flags().StringVar(&f.out, "out", "", "the result `DIR`, local or s3://; for a folder or several specs, DIR/NAME")
}

// item is one spec of a command line, with what went wrong.
type item struct {
	path string
	spec *spec.Spec
	err  error
}

// load reads the specs in some files and folders. A faulty spec spoils only its own item.
func (f *specFlags) load(ctx context.Context, args []string) ([]item, error) {
	var items []item
	several := len(args) > 1
	for _, arg := range args {
		paths, err := specsIn(arg)
		if err != nil {
			return nil, err
		}
		several = several || paths[0] != arg
		for _, path := range paths {
			items = append(items, item{path: path})
		}
	}
	work.Each(len(items), func(i int) {
		it := &items[i]
		if it.spec, it.err = pipeline.Load(ctx, it.path, f.sets...); f.out == "" {
			return
		}
		if it.spec.Output.Dir = f.out; several {
			it.spec.Output.Dir = strings.TrimSuffix(f.out, "/") + "/" + it.spec.Name
		}
	})
	return items, nil
}

func specsIn(arg string) (paths []string, err error) {
	if bucket.IsURL(arg) {
		return nil, problem.Problem{Cause: "specs are not read from object storage", Remedy: "copy the spec here, and name the data in it with s3://"}
	}
	if info, err := os.Stat(arg); err != nil || !info.IsDir() {
		if slices.Contains([]string{".csv", ".tsv", ".xlsx", ".parquet", ".arrow"}, strings.ToLower(filepath.Ext(arg))) {
			return nil, problem.At(problem.Place{File: arg}, "this is a data file, not a spec").Fix("metrofit init writes a spec for it")
		}
		return []string{arg}, nil
	}
	entries, err := os.ReadDir(arg)
	for _, entry := range entries {
		name := strings.ToLower(entry.Name())
		if !entry.IsDir() && name[0] != '.' && slices.Contains([]string{".yaml", ".yml"}, filepath.Ext(name)) {
			paths = append(paths, filepath.Join(arg, entry.Name()))
		}
	}
	if err == nil && paths == nil {
		err = problem.At(problem.Place{File: arg}, "this folder holds no .yaml or .yml file").Fix("name a spec, or a folder of them")
	}
	return paths, err
}

// checkApart refuses specs that would overwrite each other's results, on any file system.
func checkApart(items []item) error {
	var problems problem.List
	owners := map[string]string{}
	for _, it := range items {
		if it.err != nil || len(items) == 1 {
			continue
		}
		dir, _ := filepath.Abs(it.spec.Output.Dir)
		if owner, taken := owners[strings.ToLower(dir)]; taken {
			problems = append(problems, problem.At(problem.Place{File: it.path}, "its results would replace those of %s", owner).
				Fix("give one of them another name or output.dir"))
		}
		owners[strings.ToLower(dir)] = it.path
	}
	return problems.Err()
}

// someFailed says that some of several specs succeeded and others did not.
type someFailed struct{ failed, all int }

func (e someFailed) Error() string { return fmt.Sprintf("%d of %d specs failed", e.failed, e.all) }

// overall picks the error that speaks for several specs. One that a retry may cure comes first.
func overall(items []item) error {
	var failed []error
	for _, it := range items {
		if it.err != nil {
			failed = append(failed, it.err)
		}
	}
	if len(failed) == 0 {
		return nil
	}
	for _, code := range []int{exitEnvironment, exitLocked, exitPartial} {
		if i := slices.IndexFunc(failed, func(err error) bool { return exitCode(err) == code && !is[*problem.Bug](err) }); i >= 0 {
			return failed[i]
		}
	}
	if len(failed) < len(items) {
		return someFailed{len(failed), len(items)}
	}
	return failed[0]
}

// conclude reports each spec's error, and returns the overall one.
func conclude(cmd *cobra.Command, items []item) error {
	if err := context.Cause(cmd.Context()); err != nil && slices.ContainsFunc(items, func(it item) bool { return it.err != nil }) {
		return err
	}
	for _, it := range items {
		if it.err != nil && len(items) > 1 && !strings.HasPrefix(it.err.Error(), it.path) {
			printError(cmd.ErrOrStderr(), errors.New(it.path+": "+it.err.Error()))
		} else if it.err != nil {
			printError(cmd.ErrOrStderr(), it.err)
		}
	}
	if err := overall(items); err != nil {
		return reported{err}
	}
	return nil
}
