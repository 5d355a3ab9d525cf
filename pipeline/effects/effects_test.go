package effects_test

import (
	"fmt"
	"math"
	"math/rand/v2"
	"reflect"
	"slices"
	"strings"
	"testing"

	"metrofit/mcmc/diagnose"
	"metrofit/output/result"
	"metrofit/pipeline/effects"
	"metrofit/pipeline/fit"
	"metrofit/pipeline/fit/fittest"
)

// fitted fits a model, given as the lines under `model:`, to simulated data.
func fitted(t testing.TB, model string, sets ...string) *fit.Fit {
	t.Helper()
	rng, data := rand.New(rand.NewPCG(1, 2)), "x,z,g,wet,site,y,n,hit,share,rank,some,tries\n"
	for i := range 120 {
		x, z := 1+4*rng.Float64(), 10+rng.NormFloat64()
		y := math.Exp(0.3*x + 0.1*float64(i%3) + 0.4*rng.NormFloat64())
		data += fmt.Sprintf("%g,%g,%c,%t,s%d,%g,%d,%d,%g,%d,%g,2\n", x, z, 'a'+i%3, i%2 == 0, i%8, y, int(y), min(int(y/3), 1), y/(3+y), min(int(y/2), 2), y*float64(min(i%5, 1)))
	}
	f, err := fittest.Try(t, data, "model:\n  "+strings.ReplaceAll(model, "; ", "\n  "), sets...)
	if err != nil {
		t.Fatal(err)
	}
	return f
}

func find(t *testing.T, f *fit.Fit, words string) result.Effect {
	t.Helper()
	all, err := effects.Of(f)
	if err != nil {
		t.Fatal(err)
	}
	parts := strings.Split(words, "...")
	for _, e := range all {
		if !slices.ContainsFunc(parts, func(part string) bool { return !strings.Contains(e.Sentence, part) }) {
			return e
		}
	}
	t.Fatalf("no effect says %q among %+v", words, all)
	return result.Effect{}
}

// draw holds one draw on the original scale, with the means of x and z and the sd of x.
type draw map[string]float64

func TestEffectsFollowFromTheOriginalCoefficients(t *testing.T) {
	const scaled = "\npreprocess: {standardize: all}"
	ratio := func(b draw) float64 { return math.Exp(b["b_x"]) }
	phi := func(x float64) float64 { return math.Erfc(-x/math.Sqrt2) / 2 }
	for _, c := range []struct {
		model, words, measure string
		want                  func(draw) float64
	}{
		{"formula: y ~ x" + scaled, "mean y changes by...per sd", "difference", func(b draw) float64 { return b["b_x"] * b["sd"] }},
		{"family: student; formula: y ~ wet", "for wet = true against false", "difference", func(b draw) float64 { return b["b_wet"] }},
		{"family: poisson; formula: n ~ x + g", "mean n is multiplied by...per unit of x", "rate ratio", ratio},
		{"family: negbinomial; formula: n ~ x + g", "for g = c against a", "rate ratio", func(b draw) float64 { return math.Exp(b["b_gc"]) }},
		{"formula: y ~ 0 + g", "for g = c against a", "difference", func(b draw) float64 { return b["b_gc"] - b["b_ga"] }},
		{"family: lognormal; formula: y ~ x + offset(log(x))", "median y...offset held fixed", "ratio of medians", ratio},
		{"family: gamma; formula: y ~ log(x)" + scaled, "per doubling of x", "ratio of means", func(b draw) float64 { return math.Pow(2, b["b_log(x)"]) }},
		{"family: gamma_sd; formula: y ~ log(x)", "per unit of x from", "ratio of means", func(b draw) float64 { return math.Pow(1+1/b["x"], b["b_log(x)"]) }},
		{"family: bernoulli; formula: hit ~ x", "the odds of hit", "odds ratio", ratio},
		{"family: binomial; trials: tries; link: cloglog; formula: hit ~ x", "the hazard", "hazard ratio", ratio},
		{"family: bernoulli; link: probit; formula: hit ~ x + z" + scaled, "the probability of hit changes...per unit of x from...at z = ", "difference", func(b draw) float64 {
			eta := b["b_Intercept"] + b["b_x"]*b["x"] + b["b_z"]*b["z"]
			return phi(eta+b["b_x"]) - phi(eta)
		}},
		{"family: beta; formula: share ~ x", "m/(1 - m), of mean share", "odds ratio", ratio},
		{"family: zero_one_inflated_beta; formula: share ~ x", "strictly between 0 and 1", "odds ratio", ratio},
		{"family: zero_inflated_poisson; formula: n ~ x", "mean n (apart from the extra zeros)", "rate ratio", ratio},
		{"family: zero_inflated_negbinomial; formula: n ~ x", "mean n (apart from the extra zeros)", "rate ratio", ratio},
		{"family: hurdle_lognormal; formula: some ~ x", "median some (where above zero)", "ratio of medians", ratio},
		{"family: hurdle_gamma; formula: some ~ 1; submodels: {hu: ~ x}", "the odds of a zero in some", "odds ratio", func(b draw) float64 { return math.Exp(b["b_hu_x"]) }},
		{"formula: y ~ 1; submodels: {sigma: ~ x}", "sigma is multiplied", "ratio", func(b draw) float64 { return math.Exp(b["b_sigma_x"]) }},
		{"family: cumulative; formula: rank ~ x", "odds of a higher category", "odds ratio", ratio},
		{"family: cumulative; link: cloglog; formula: rank ~ x", "the hazard", "hazard ratio", func(b draw) float64 { return 1 / ratio(b) }},
		{"formula: y ~ x * z" + scaled, "per unit of x, at z = ", "difference", func(b draw) float64 { return b["b_x"] + b["b_x:z"]*b["z"] }},
		{"formula: y ~ x * g" + scaled, "per unit of x, at g = b", "difference", func(b draw) float64 { return b["b_x"] + b["b_x:gb"] }},
		{"formula: y ~ x * g", "g = b against a, at x = ", "difference", func(b draw) float64 { return b["b_gb"] + b["b_x:gb"]*b["x"] }},
		{"formula: y ~ x + I(x^2)" + scaled, "per unit of x from", "difference", func(b draw) float64 { return b["b_x"] + b["b_I(x^2)"]*(2*b["x"]+1) }},
		{"family: poisson; formula: n ~ x + (1 | site)", "per unit of x, for a typical site", "rate ratio", ratio},
		{"se: x; link: sqrt; formula: y ~ wet", "mean y changes...wet = true", "difference", func(b draw) float64 {
			return b["b_wet"] * (2*b["b_Intercept"] + b["b_wet"])
		}},
		{"formula: y ~ I(x > 3)", "for I(x>3) = ", "difference", func(b draw) float64 { return b["b_I(x>3)"] }},
		{"response: y; mean: a * x^k; priors:;   a: lognormal(0, 1);   k: normal(1, 1)", "mean y changes...per unit of x from", "difference", func(b draw) float64 {
			return b["a"] * (math.Pow(b["x"]+1, b["k"]) - math.Pow(b["x"], b["k"]))
		}},
	} {
		t.Run(c.model, func(t *testing.T) {
			f := fitted(t, c.model)
			got, want := find(t, f, c.words), diagnose.Summarize(overDraws(f, c.want), 1)
			// Interpolating between two draws before or after exp differs by this much at most.
			tolerance := 1e-5 * (want.Upper - want.Lower)
			if got.Measure != c.measure || max(math.Abs(got.Estimate-want.Median), math.Abs(got.Lower-want.Lower), math.Abs(got.Upper-want.Upper)) > tolerance {
				t.Errorf("got %+v, want the %s %v (%v to %v)", got, c.measure, want.Median, want.Lower, want.Upper)
			}
		})
	}
}

func overDraws(f *fit.Fit, of func(draw) float64) []float64 {
	b, columns := draw{}, map[string][]float64{}
	for _, v := range f.Plan.Variables {
		if b[v.Name] = v.Mean; v.Name == "x" {
			b["sd"] = v.SD
		}
	}
	for _, v := range f.Back.Variables {
		columns[v.Name] = v.Values(f.Draws, make([]float64, f.Count()))
	}
	values := make([]float64, f.Count())
	for i := range values {
		for name, column := range columns {
			b[name] = column[i]
		}
		values[i] = of(b)
	}
	return values
}

func TestAStepOutOfTheDomainIsLeftOut(t *testing.T) {
	// x is at most 5, its mean about 3 and its sd about 1.2: only the step of one unit lands in the hole.
	f := fitted(t, "formula: y ~ z + log(abs(x - mean(x) - 1) - 1e-6)")
	all, err := effects.Of(f)
	if err != nil || len(all) != 3 || all[2].Variable != "x" || all[2].Per != "sd" {
		t.Errorf("got %+v, %v; want both effects of z and that of x per sd", all, err)
	}
}

func TestAMaximumGivesOnlyTheEffectsThatItsSummaryHolds(t *testing.T) {
	f := fitted(t, "family: poisson; formula: n ~ x * g", "fit.method=mle")
	slope, got := fittest.Summary(t, f, "b_x"), find(t, f, "per unit of x, at g = a")
	if math.Abs(got.Estimate-math.Exp(slope.Mean)) > 1e-12 || math.Abs(got.Upper-math.Exp(slope.Upper)) > 1e-12 {
		t.Errorf("got %+v from %+v", got, slope)
	}
	if all, _ := effects.Of(f); len(all) != 2 {
		t.Errorf("got %+v, want only the slope at the baseline, per unit and per sd", all)
	}
}

func TestThePriorHasNoEffects(t *testing.T) {
	if all, err := effects.Of(fitted(t, "formula: y ~ x", "fit.method=prior")); all != nil || err != nil {
		t.Errorf("got %+v, %v", all, err)
	}
}

func TestComputedEffectsAreBounded(t *testing.T) {
	data := "y,g\n"
	for i := range 900 {
		data += fmt.Sprintf("%d,l%d\n", i%7, i%300)
	}
	for formula, want := range map[string]int{"g": 299, "0 + g": 200} {
		f, err := fittest.Try(t, data, "model: {formula: y ~ "+formula+"}\nfit: {chains: 1, draws: 50, min_ess: 1, max_rhat: 9}")
		if err != nil {
			t.Fatal(err)
		}
		if all, err := effects.Of(f); len(all) != want || err != nil {
			t.Errorf("%s gave %d effects and %v, want %d", formula, len(all), err, want)
		}
		if noted := strings.Contains(fmt.Sprint(f.Notes), "stop at 200"); noted != (want == 200) {
			t.Errorf("%s has the notes %q", formula, f.Notes)
		}
	}
}

func TestEffectsSurviveTheirTable(t *testing.T) {
	all, err := effects.Of(fitted(t, "formula: y ~ x * g"))
	if back := result.EffectsOf(result.EffectsTable(all)); err != nil || len(all) != 8 || !reflect.DeepEqual(all, back) {
		t.Errorf("got %+v from %+v, %v", back, all, err)
	}
}

func BenchmarkOf(b *testing.B) {
	for _, formula := range []string{"x + z + g", "x * z + I(x^2)"} {
		f := fitted(b, "formula: y ~ "+formula)
		b.Run(formula, func(b *testing.B) {
			for b.Loop() {
				if _, err := effects.Of(f); err != nil {
					b.Fatal(err)
				}
			}
		})
	}
}
