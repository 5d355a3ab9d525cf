package report

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"metrofit/pipeline/fit"
	"metrofit/pipeline/fit/fittest"
	"metrofit/preprocess/design"
)

func fitted(t testing.TB, rows int, yaml string) *fit.Fit {
	t.Helper()
	var data strings.Builder
	data.WriteString("y,n,x,<script>,site\n")
	rng := rand.New(rand.NewPCG(1, 2))
	for i := range rows {
		x := rng.Float64()
		y := math.Exp(1 + x + 0.3*rng.NormFloat64())
		fmt.Fprintf(&data, "%.3f,%.0f,%.3f,<b>%d,s%d\n", y, y, x, i%2, i%(rows/4))
	}
	f, err := fittest.Try(t, data.String(), yaml)
	if err != nil {
		t.Fatal(err)
	}
	return f
}

func TestEachKindOfFitGetsItsPanels(t *testing.T) {
	for _, c := range []struct{ yaml, has, lacks string }{
		{"model: {family: poisson, formula: n ~ x * `<script>`}", "passed their checks|Effects|Prior and posterior|b_x: ranks|n against &lt;script&gt;|predictive check", "<script|<b>"},
		{"model: {formula: y ~ x, priors: {b_x: flat}}", "Its prior is flat|</i>prior<", "Varying"},
		{"model: {formula: y ~ x + (1 | site)}", "Intercept by site|for a typical site|(lowest)", "r_site[s1,Intercept]</td>"},
		{"model: {formula: y ~ lag(y)}", "y against lag(y)", "Left out"},
		{"model: {formula: y ~ x, censored: {right: y > 6}}", "beyond its bound", "Left out"},
		{"model: {formula: y ~ x}\nfit: {max_time: 1ns}", "The fit failed|fit.max_time", "<svg"},
		{"model: {formula: y ~ x}\nbacktransform: {derived: {bad: log(-sigma)}}", "The fit failed|b_x: trace", "Effects"},
		{"model: {formula: y ~ x}\nfit: {method: mle}\npreprocess: {standardize: all}", "standard error|y against x", "trace</"},
		{"model: {family: poisson, formula: n ~ x, priors: {b: 'normal(0, 1000)'}}\nfit: {method: prior}", "Distribution of the mean of n|prior allows", "trace</"},
		{"model: {formula: y ~ 1, priors: {sigma: constant(2)}}\nfit: {method: grid, sequential: true, grid: {b_Intercept: {from: 0, to: 9, by: 0.1}}}", "Updating|after row 120", "trace</"},
	} {
		t.Run(c.yaml, func(t *testing.T) {
			page, err := Of(t.Context(), fitted(t, 120, c.yaml))
			if err != nil {
				t.Fatal(err)
			}
			for text := range strings.SplitSeq(c.has+"|"+c.lacks, "|") {
				if want := slices.Contains(strings.Split(c.has, "|"), text); strings.Contains(string(page), text) != want {
					t.Errorf("%q should be in the page: %t", text, want)
				}
			}
		})
	}
}

func TestSizeDoesNotGrowWithRows(t *testing.T) {
	var sizes []int
	for _, rows := range []int{2000, 40_000} {
		page, err := Of(t.Context(), fitted(t, rows, "model: {formula: y ~ x}"))
		if err != nil {
			t.Fatal(err)
		}
		sizes = append(sizes, len(page))
	}
	if sizes[1] > sizes[0]*11/10 {
		t.Errorf("the sizes are %v", sizes)
	}
}

func TestTheCurveOfAMaximumIsInOriginalUnits(t *testing.T) {
	f := fitted(t, 120, "model: {family: poisson, formula: n ~ x}\nfit: {method: mle}\npreprocess: {standardize: all}")
	section, err := (&source{spec: f.Spec, plan: f.Plan, summary: f.Summary, prepared: f.Prepared}).curves()
	if err != nil {
		t.Fatal(err)
	}
	layers := section.Figures[0].Layers
	dots, line := layers[0], layers[len(layers)-1]
	if !slices.Equal(dots.X, f.Table.Column("x").Numbers) || !slices.Equal(dots.Y, f.Table.Column("n").Numbers) {
		t.Error("the dots are not the data")
	}
	for i, x := range line.X {
		if want := math.Exp(f.Summary[0].Mean + f.Summary[1].Mean*x); math.Abs(line.Y[i]-want) > 1e-9 {
			t.Fatalf("at %v the curve is %v, want %v", x, line.Y[i], want)
		}
	}
}

func TestRowsAreSampledByWeight(t *testing.T) {
	d := &design.Design{Rows: make([]int32, 4), Weights: []float64{2, 1, 1, 3}, Gaps: []design.Gap{{Row: 1}}}
	if got := sampleRows(d, 100, 1); !slices.Equal(got, []int{0, 0, 2, 3, 3, 3}) {
		t.Errorf("got %v", got)
	}
}

func TestDensityHoldsUpAtABound(t *testing.T) {
	draws := make([]float64, 4000)
	for i := range draws {
		draws[i] = -math.Log((float64(i) + 0.5) / 4000)
	}
	xs := spaced(0, 4, 9)
	for i, got := range density(draws, xs) {
		if want := math.Exp(-xs[i]); math.Abs(got/want-1) > 0.15 {
			t.Errorf("the exponential density at %v is %v, want %v", xs[i], got, want)
		}
	}
}

func TestDensityKeepsANarrowModeInItsPlace(t *testing.T) {
	rng, draws := rand.New(rand.NewPCG(1, 1)), make([]float64, 4000)
	for i := range draws {
		draws[i] = []float64{0.3, 2.5}[i%2] + []float64{0.07, 0.4}[i%2]*rng.NormFloat64()
	}
	heights := density(draws, spaced(0, 3, 11))
	if want := 0.5 / (0.07 * math.Sqrt(2*math.Pi)); math.Abs(heights[1]/want-1) > 0.25 || heights[0] > want/20 {
		t.Errorf("the density is %.2f at 0 and %.2f at the mode, want 0 and %.2f", heights[0], heights[1], want)
	}
}

func BenchmarkOf(b *testing.B) {
	f := fitted(b, 1_000_000, "model: {family: poisson, formula: n ~ x * `<script>`}")
	for b.Loop() {
		if _, err := Of(b.Context(), f); err != nil {
			b.Fatal(err)
		}
	}
}
