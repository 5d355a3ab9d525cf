package stored

import (
	"context"

	"metrofit/output/result"
)

// Summary reads a fit's summary, and its effects if it has any.
func (f *Fit) Summary(ctx context.Context) (summary []result.Summary, effects []result.Effect, err error) {
	t, err := f.Table(ctx, result.Summaries)
	if err != nil {
		return nil, nil, err
	}
	if summary = result.SummariesOf(t); !f.Has(result.Effects) {
		return summary, nil, nil
	}
	t, err = f.Table(ctx, result.Effects)
	return summary, result.EffectsOf(t), err
}
