package report

import (
	"cmp"
	"fmt"
	"math"
	"slices"

	html "metrofit/output/report"
	"metrofit/output/result"
	"metrofit/pipeline/explain"
	"metrofit/spec"
)

var headlines = map[string]string{
	"metropolis": "The draws passed their checks",
	"prior":      "The prior alone: the responses were not used",
	"grid":       "The posterior, computed on a grid",
	"mle":        "The maximum likelihood estimate",
	"map":        "The mode of the posterior",
}

func (s *source) verdict() html.Verdict {
	v := html.Verdict{Grade: html.Good, Headline: headlines[s.spec.Fit.Method], Warnings: s.run.Warnings, Notes: slices.Concat(s.omitted, s.run.Notes)}
	switch {
	case s.run.Status == result.StatusSkipped:
		v.Grade, v.Headline, v.Facts = html.Doubted, "The fit was skipped", []string{s.run.Failure}
	case s.run.Failure != "":
		v.Grade, v.Headline, v.Facts = html.Bad, "The fit failed: do not use these estimates", []string{s.run.Failure}
	case len(v.Warnings) > 0:
		v.Grade, v.Headline = html.Doubted, v.Headline+", with warnings"
	}
	if s.plan == nil {
		return v
	}
	facts := fmt.Sprintf("%d rows were used of %d read.", s.plan.Rows.Used, s.plan.Rows.Read)
	if rhat, ess := s.worst(); s.is("metropolis") && rhat != nil {
		facts += fmt.Sprintf(" In %d chains of %d draws, the largest R-hat is %.3f (%s; at most %g passes) and the smallest effective sample size is %.0f (%s; at least %d passes).",
			s.spec.Fit.Chains, s.spec.Fit.Draws, rhat.Rhat, rhat.Variable, s.spec.Fit.MaxRhat, leastESS(ess), ess.Variable, s.spec.Fit.MinESS)
	}
	v.Facts = append(v.Facts, facts)
	return v
}

// worst returns the variables with the largest R-hat and the smallest effective sample size, or nil.
func (s *source) worst() (rhat, ess *result.Summary) {
	for i := range s.summary {
		switch v := &s.summary[i]; {
		case math.IsNaN(v.Rhat + leastESS(v)):
		case rhat == nil:
			rhat, ess = v, v
		default:
			if v.Rhat > rhat.Rhat {
				rhat = v
			}
			if leastESS(v) < leastESS(ess) {
				ess = v
			}
		}
	}
	return rhat, ess
}

func leastESS(v *result.Summary) float64 {
	if v.ESSTail < v.ESSBulk {
		return v.ESSTail
	}
	return v.ESSBulk
}

// describe is a model in one line.
func describe(s *spec.Spec) string {
	m := s.Model
	text := cmp.Or(m.Formula, m.Response+" ~ "+m.Mean) + " · " + m.Family
	if m.Link != "" {
		text += ", " + m.Link + " link"
	}
	return text
}

func (s *source) model() html.Section {
	section := html.Section{Title: "Model"}
	if s.prepared != nil {
		section.Code = explain.Math(s.prepared)
		return section
	}
	section.Code = describe(s.spec)
	for _, submodel := range s.spec.Model.Submodels {
		section.Code += "\n" + submodel.Name + " " + submodel.Value
	}
	for _, prior := range s.run.Priors {
		section.Code += "\n" + cmp.Or(prior.On, prior.Parameter) + " ~ " + prior.Distribution
	}
	return section
}
