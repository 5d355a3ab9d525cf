// Package pipeline runs a spec from its data to published results.
package pipeline

import (
	"context"
	"encoding/json"
	"fmt"
	"time"

	"metrofit/internal/table"
	"metrofit/internal/version"
	"metrofit/output"
	"metrofit/output/result"
	"metrofit/pipeline/fit"
	"metrofit/pipeline/prepare"
	"metrofit/spec"
)

// Outcome is what a run published.
type Outcome struct {
	Dir     string
	Run     result.Run
	Summary []result.Summary
}

// FailedError says that the draws failed their checks.
type FailedError struct{ Reason, Dir string }

func (e *FailedError) Error() string {
	return fmt.Sprintf("the fit failed its checks and is in %s: %s", e.Dir, e.Reason)
}

// Run fits a spec and publishes its results.
func Run(ctx context.Context, s *spec.Spec) (*Outcome, error) {
	started := time.Now()
	destination, err := output.Open(ctx, s.Output.Dir)
	if err != nil {
		return nil, err
	}
	defer destination.Close()
	ctx, release, err := destination.Lock(ctx, output.Shard{})
	if err != nil {
		return nil, err
	}
	defer release()
	prepared, err := prepare.FromSpec(ctx, s)
	if err != nil {
		return nil, err
	}
	hash, err := table.Fingerprint(ctx, s.Data.Path)
	if err != nil {
		return nil, err
	}
	ready := time.Now()
	f, err := fit.Run(ctx, prepared, uint64(s.Fit.Seed), nil)
	if err != nil {
		return nil, err
	}
	run := result.Run{
		FormatVersion: result.FormatVersion, Version: version.Number, Name: s.Name, Status: result.StatusOK, Failure: f.Failure,
		Warnings: append([]string{}, f.Warnings...), Notes: f.Plan.Notes, RowsRead: f.Plan.Rows.Read, RowsUsed: f.Plan.Rows.Used,
		Seed: f.Seed, Priors: f.Priors, Sampler: f.Sampler, Inputs: map[string]string{"data": hash},
		Seconds: map[string]float64{"prepare": ready.Sub(started).Seconds(), "fit": time.Since(ready).Seconds()},
	}
	if run.Spec, err = json.Marshal(s); err != nil {
		return nil, err
	}
	if run.Plan, err = json.Marshal(f.Plan); err != nil {
		return nil, err
	}
	record := func(outputs map[string]output.Digest) ([]byte, error) {
		run.Outputs = outputs
		return json.MarshalIndent(run, "", "  ")
	}
	if f.Failure != "" {
		run.Status = result.StatusFailed
		dir, err := destination.PublishFailed(ctx, files(f), record)
		if err != nil {
			return nil, err
		}
		return nil, &FailedError{f.Failure, dir}
	}
	if err := destination.Publish(ctx, files(f), record); err != nil {
		return nil, err
	}
	return &Outcome{destination.String(), run, f.Summary}, nil
}

func files(f *fit.Fit) []output.File {
	var all []output.File
	add := func(name string, t result.Table) {
		all = append(all, output.TableFile(name+"."+f.Spec.Output.Format, t))
	}
	if f.Draws != nil && f.Spec.Output.Draws.Any() {
		add("draws", f.DrawsTable())
		if !f.Back.Identity {
			add("draws_fitted", f.FittedTable())
		}
	}
	add("summary", result.SummaryTable(f.Summary))
	return all
}
