package batch

import (
	"context"
	"maps"
	"slices"
	"strings"

	"metrofit/internal/problem"
	"metrofit/output/result"
	"metrofit/pipeline/job"
	"metrofit/pipeline/predict"
	"metrofit/pipeline/stored"
)

// outcome is what became of a group, whether it was sampled now or by an earlier run.
type outcome struct {
	run    result.Run
	tables map[string]result.Table
	// source is set if predictions are still to be made.
	source *predict.Source
}

// write adds one group to its part. Earlier is the last run's fit of it, if any. An error is the environment's.
func (w *partWriter) write(ctx context.Context, g *group, earlier *stored.Fit) (err error) {
	var o outcome
	switch {
	case g.skipped != "":
		o = w.unfitted(g, result.StatusSkipped, g.skipped)
	case g.refused != nil:
		o = w.unfitted(g, result.StatusFailed, g.refused.Error())
	case w.reusable(g, earlier):
		o, err = w.recall(ctx, earlier)
		w.Advance(0, 1)
	default:
		o, err = w.sample(ctx, g), context.Cause(ctx)
	}
	if err != nil {
		return err
	}
	w.schema.conform(o.tables)
	for name, t := range o.tables {
		if err := w.add(ctx, &o.run, name, label(t, w.Spec.By, g.Labels)); err != nil {
			return err
		}
	}
	if o.source != nil {
		warnings, err := w.newRows.Predict(ctx, *o.source, func(t result.Table) error { return w.add(ctx, &o.run, result.Predictions, t) })
		if err != nil {
			return err
		}
		o.run.SetPredictWarnings(warnings)
	}
	if o.run.Status == result.StatusFailed {
		w.Logger().Warn("group failed", "name", w.Spec.Name, "group", w.title(g), "reason", o.run.Failure)
	}
	return w.list(ctx, g, &o.run)
}

func (b *Batch) unfitted(g *group, status, reason string) outcome {
	run := b.Record(status)
	run.Failure, run.RowsRead, run.RowsUsed, run.Seed = strings.ReplaceAll(reason, "\n", "; "), len(g.Rows), g.Used, b.seedOf(g)
	return outcome{run: run}
}

// reusable reports whether a group's earlier fit still holds, with the draws for any new predictions.
func (b *Batch) reusable(g *group, earlier *stored.Fit) bool {
	return earlier != nil && earlier.Run.Fingerprint.Fit == g.fingerprint && (earlier.Plan == nil || b.CanPredictFrom(earlier))
}

func (b *Batch) recall(ctx context.Context, earlier *stored.Fit) (o outcome, err error) {
	o = outcome{run: earlier.Run, tables: map[string]result.Table{}}
	o.run.Rows, o.run.Fingerprint.Predict = nil, b.Fingerprint.Predict
	names := slices.Collect(maps.Keys(earlier.Run.Rows))
	if earlier.Plan != nil && earlier.Run.Fingerprint.Predict != b.Fingerprint.Predict {
		names = slices.DeleteFunc(names, func(name string) bool { return name == result.Predictions })
		if o.run.SetPredictWarnings(nil); b.newRows != nil {
			o.source = new(predict.Source)
			if *o.source, err = predict.FromStored(ctx, earlier); err != nil {
				return o, err
			}
		}
	}
	for _, name := range names {
		if o.tables[name], err = earlier.Table(ctx, name); err != nil {
			return o, err
		}
	}
	return o, nil
}

// sample fits a group. Whatever goes wrong, even a panic, is that group's failure alone.
func (w *partWriter) sample(ctx context.Context, g *group) outcome {
	w.sampled.Add(1)
	made, err := w.fit(ctx, g)
	var o outcome
	lasting := true
	switch {
	case err != nil:
		o, lasting = w.unfitted(g, result.StatusFailed, err.Error()), problem.In(err) != nil
	case made.Failure != "":
		// A fit that ran out of time has no summary.
		o, lasting = w.unfitted(g, result.StatusFailed, made.Failure), made.Summary != nil
		o.run.Sampler = made.Sampler
	default:
		o = outcome{run: made.Run, tables: made.Outputs}
		if w.newRows != nil {
			o.source = new(predict.FromFit(made.Fit, g.Labels...))
		}
	}
	if lasting {
		o.run.Fingerprint = result.Fingerprint{Fit: g.fingerprint, Predict: w.Fingerprint.Predict}
	} else {
		w.entry.Fits.Retry++
	}
	return o
}

func (b *Batch) fit(ctx context.Context, g *group) (made *job.Product, err error) {
	defer problem.Recover(&err)
	p, err := b.prepare(g)
	if err != nil {
		return nil, err
	}
	return b.Fit(ctx, p, b.seedOf(g))
}
