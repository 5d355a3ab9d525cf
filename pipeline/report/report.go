// Package report gathers what a report shows, from a fit that was just made or from a stored result.
// Rows and draws are subsampled, so that neither its size nor its time grows with the data.
package report

import (
	"context"
	"slices"

	"metrofit/internal/problem"
	"metrofit/internal/version"
	html "metrofit/output/report"
	"metrofit/output/result"
	"metrofit/pipeline/effects"
	"metrofit/pipeline/fit"
	"metrofit/pipeline/prepare"
	"metrofit/preprocess"
	"metrofit/spec"
)

// source is one fit, as far as it is still known.
type source struct {
	title   string
	run     result.Run
	spec    *spec.Spec
	plan    *preprocess.Plan
	summary []result.Summary
	effects []result.Effect
	grid    result.Table
	// prepared is nil where the data could not be read again.
	prepared *prepare.Prepared
	// original and fitted read draws on the two scales. They are nil where there are none.
	original, fitted reader
	// omitted says what the report lacks, and why.
	omitted []string
}

// reader returns so many evenly spaced draws of each of some variables. Its error is a problem if they were not kept.
type reader func(names []string, count int) (map[string][]float64, error)

// Of returns the report of a fit that was just made.
func Of(ctx context.Context, f *fit.Fit) ([]byte, error) {
	s := &source{
		title: f.Spec.Name, spec: f.Spec, plan: f.Plan, summary: f.Summary, grid: f.Tables[result.Grid], prepared: f.Prepared,
		run: result.Run{Version: version.Number, Failure: f.Failure, Warnings: f.Warnings, Notes: slices.Concat(f.Plan.Notes, f.Notes), Seed: f.Seed},
	}
	if f.Draws != nil {
		s.fitted = readerOf(f.Lookup())
		s.original = readerOf(func(name string) []float64 { return f.Back.Find(name).Values(f.Draws, make([]float64, f.Count())) })
	}
	if f.Failure == "" {
		var err error
		if s.effects, err = effects.Of(f); err != nil {
			return nil, err
		}
	}
	return s.render(ctx)
}

func readerOf(lookup func(name string) []float64) reader {
	return func(names []string, count int) (map[string][]float64, error) {
		draws := make(map[string][]float64, len(names))
		for _, name := range names {
			draws[name] = thin(lookup(name), count)
		}
		return draws, nil
	}
}

func (s *source) render(ctx context.Context) ([]byte, error) {
	page := html.Page{Title: s.title, Subtitle: describe(s.spec), Verdict: s.verdict(), Footer: footer(s.run)}
	page.Sections = []html.Section{s.model()}
	if len(s.summary) > 0 {
		page.Sections = append(page.Sections, s.effectsInWords(), s.estimates(), s.varying(), s.updating())
		for _, panel := range []func() (html.Section, error){s.densities, s.chains, s.curves, s.predictive} {
			section, err := panel()
			if found := problem.In(err); found != nil {
				section = html.Section{Title: section.Title, Text: "Left out: " + found[0].Cause + "; " + found[0].Remedy + "."}
			} else if err != nil {
				return nil, err
			}
			if ctx.Err() != nil {
				return nil, context.Cause(ctx)
			}
			page.Sections = append(page.Sections, section)
		}
	}
	return html.Render(page)
}

func footer(run result.Run) string { return "Fitted by metrofit " + run.Version + "." }

// count is the number of draws in all chains.
func (s *source) count() int { return s.spec.Fit.Chains * s.spec.Fit.Draws }

func (s *source) is(methods ...string) bool { return slices.Contains(methods, s.spec.Fit.Method) }

// thin returns up to so many evenly spaced values.
func thin[T any](values []T, most int) []T {
	if len(values) <= most {
		return values
	}
	kept := make([]T, most)
	for i := range kept {
		kept[i] = values[i*len(values)/most]
	}
	return kept
}
