package main

import (
	"cmp"
	"encoding/json"
	"fmt"
	"slices"
	"strconv"

	"github.com/spf13/cobra"

	"metrofit/internal/problem"
	"metrofit/internal/work"
	"metrofit/pipeline"
)

const mostShards = 10_000

type planFlags struct {
	specFlags
	shards        int
	asJSON, check bool
}

// planReport is what --json prints. Fields may be added, and none changes its meaning.
type planReport struct {
	Complete bool   `json:"complete"`
	Units    []unit `json:"units"`
}

// unit is one shard of one spec.
type unit struct {
	Spec     string `json:"spec"`
	Name     string `json:"name"`
	Dir      string `json:"dir,omitempty"`
	Shard    string `json:"shard,omitempty"`
	Fits     int    `json:"fits"`
	UpToDate bool   `json:"up_to_date"`
	// Args are those that make metrofit run the unit.
	Args  []string `json:"args"`
	Error string   `json:"error,omitempty"`
}

func planCommand() *cobra.Command {
	var f planFlags
	command := &cobra.Command{
		Use:   "plan SPEC...",
		Short: "List the units of work and which are up to date",
		Long: `List the units of work that a scheduler can fan out: each shard of each spec that has fits.
Nothing is written. A faulty spec is a unit too, which fails when it is run.

With --check the exit code is 0 only if every result is complete and current. It is 1 if work
remains, and otherwise what a run without shards would give.`,
		Example: `  metrofit plan specs/
  metrofit plan species.yaml --shards 4 --json
  metrofit plan species.yaml --check`,
		Args: cobra.MinimumNArgs(1),
		RunE: f.run,
	}
	f.addOut(command)
	f.addSet(command)
	flags := command.Flags()
	flags.IntVar(&f.shards, "shards", 1, "divide each spec's fits among `N` shards")
	flags.BoolVar(&f.asJSON, "json", false, "print one line of JSON")
	flags.BoolVar(&f.check, "check", false, "fail unless every result is complete and current")
	return command
}

func (f *planFlags) run(cmd *cobra.Command, args []string) error {
	if f.shards < 1 || f.shards > mostShards {
		return problem.Problem{Cause: fmt.Sprintf("--shards cannot be %d", f.shards), Remedy: fmt.Sprintf("give 1 to %d", mostShards)}
	}
	items, err := f.load(cmd.Context(), args)
	if err = cmp.Or(err, checkApart(items)); err != nil {
		return err
	}
	schedules := make([]*pipeline.Schedule, len(items))
	work.Each(len(items), func(i int) {
		if it := &items[i]; it.err == nil {
			schedules[i], it.err = pipeline.Plan(cmd.Context(), it.spec, f.shards)
		}
	})
	report := planReport{Complete: true}
	for i, schedule := range schedules {
		it := &items[i]
		report.Units = append(report.Units, f.unitsOf(*it, schedule)...)
		report.Complete = report.Complete && it.err == nil && schedule.Complete
		if it.err == nil && f.check {
			if it.err = schedule.Verdict; !schedule.Complete {
				it.err = fmt.Errorf("%s is not complete, or not current; run the units that are not up to date", it.spec.Output.Dir)
			}
		}
	}
	if err = f.print(cmd, report); err == nil {
		err = conclude(cmd, items)
	}
	if is[someFailed](err) && !f.check {
		return nil
	}
	return err
}

func (f *planFlags) unitsOf(it item, schedule *pipeline.Schedule) (units []unit) {
	whole := unit{Spec: it.path, Name: it.spec.Name, Args: []string{"run", it.path}, Error: textOf(it.err)}
	for _, set := range f.sets {
		whole.Args = append(whole.Args, "--set", set)
	}
	if f.out != "" {
		whole.Args = append(whole.Args, "--out", it.spec.Output.Dir)
	}
	if it.err != nil {
		return []unit{whole}
	}
	for i, share := range schedule.Shards {
		u := whole
		u.Dir, u.Shard, u.Fits, u.UpToDate = it.spec.Output.Dir, fmt.Sprintf("%d/%d", i+1, f.shards), share.Fits, !share.Pending
		if u.Args = append(slices.Clip(u.Args), "--shard", u.Shard); u.Fits > 0 {
			units = append(units, u)
		}
	}
	return units
}

func (f *planFlags) print(cmd *cobra.Command, report planReport) error {
	if f.asJSON {
		return json.NewEncoder(cmd.OutOrStdout()).Encode(report)
	}
	rows := [][]string{{"spec", "shard", "state", "fits"}}
	for _, u := range report.Units {
		state := "to run"
		if u.Error != "" {
			state = "faulty"
		} else if u.UpToDate {
			state = "up to date"
		}
		rows = append(rows, []string{u.Spec, u.Shard, state, strconv.Itoa(u.Fits)})
	}
	var text page
	text.table(3, rows)
	return text.print(cmd.OutOrStdout())
}
