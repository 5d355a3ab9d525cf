package stored

import (
	"context"

	"metrofit/internal/problem"
	"metrofit/output/result"
)

// Usable refuses a fit whose draws failed their checks, since nothing should be built on them.
func (f *Fit) Usable() error {
	if f.Run.Status != result.StatusFailed {
		return nil
	}
	return problem.At(problem.Place{File: f.Dir}, "this fit failed its checks: %s", f.Run.Failure).Fix("mend the model and run it again")
}

// Lookup reads the draws on the fitted scale, and returns a function that finds them by name, for model.NewRowwise.
func (f *Fit) Lookup(ctx context.Context) (func(name string) []float64, error) {
	draws, err := f.FittedDraws(ctx)
	byName := make(map[string][]float64, len(draws.Columns))
	for _, column := range draws.Columns {
		byName[column.Name] = column.Floats
	}
	return func(name string) []float64 { return byName[name] }, err
}
