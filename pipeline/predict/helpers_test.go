package predict

import (
	"math"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"metrofit/internal/problem"
	"metrofit/output/result"
	"metrofit/pipeline/prepare"
	"metrofit/spec"
)

const drawCount = 4000

const ponds = `pond,year,habitat,depth,hours,count,mass,stage
a,1,bog,1,1,2,1.5,egg
a,2,fen,2,2,0,2.5,larva
a,3,mere,3,1,5,2,adult
b,1,bog,4,2,3,4,egg
b,2,fen,5,1,1,3,adult
b,3,mere,9,2,7,8,larva
`

// posterior stands in for a fit, so that every prediction has a closed form.
type posterior map[string][]float64

func fixed(value float64) []float64 { return slices.Repeat([]float64{value}, drawCount) }

func normal(mean, sd float64) []float64 {
	rng, draws := rand.New(rand.NewPCG(math.Float64bits(mean), math.Float64bits(sd))), make([]float64, drawCount)
	for i := range draws {
		draws[i] = mean + sd*rng.NormFloat64()
	}
	return draws
}

func save(t testing.TB, text string) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), "rows.csv")
	if err := os.WriteFile(path, []byte(text), 0o644); err != nil {
		t.Fatal(err)
	}
	return path
}

// fitted prepares a spec on the ponds, which it then deletes.
func fitted(t testing.TB, text string, draws posterior, sets ...string) Source {
	t.Helper()
	path := save(t, ponds)
	defer os.Remove(path)
	s, err := spec.Parse([]byte("data: {path: rows.csv}\n"+text), filepath.Join(filepath.Dir(path), "s.yaml"), sets...)
	if err != nil {
		t.Fatal(err)
	}
	p, err := prepare.FromSpec(t.Context(), s)
	if err != nil {
		t.Fatal(err)
	}
	return Source{Spec: s, Plan: p.Plan, Lookup: func(name string) []float64 { return draws[name] }}
}

// answer is all the tables of a run as one.
type answer struct {
	result.Table
	warnings []string
	err      error
}

func predicted(t testing.TB, source Source, rows string, changes ...func(*Options)) (a answer) {
	t.Helper()
	options := Options{Predict: spec.Predict{Data: save(t, rows), Intervals: []float64{0.95}}}
	for _, change := range changes {
		change(&options)
	}
	a.warnings, a.err = Run(t.Context(), source, options, func(part result.Table) error {
		if a.Columns == nil {
			a.Columns = make([]result.Column, len(part.Columns))
		}
		for i, c := range part.Columns {
			all := a.Columns[i]
			a.Columns[i] = result.Column{Name: c.Name, Floats: append(all.Floats, c.Floats...), Ints: append(all.Ints, c.Ints...), Strings: append(all.Strings, c.Strings...)}
		}
		a.Rows += part.Rows
		return nil
	})
	return a
}

func aggregating(fn string, by ...string) func(*Options) {
	return func(o *Options) { o.Aggregate = &spec.Aggregate{Fn: fn, By: by} }
}

func (a answer) want(t *testing.T, column string, tolerance float64, want ...float64) {
	t.Helper()
	if a.err != nil {
		t.Fatal(a.err)
	}
	got := a.Column(column).Floats
	if !slices.EqualFunc(got, want, func(x, y float64) bool { return math.Abs(x-y) <= tolerance || math.IsNaN(x) && math.IsNaN(y) }) {
		t.Errorf("%s is %v, want %v", column, got, want)
	}
}

func (a answer) wantRefusal(t *testing.T, words string) {
	t.Helper()
	if problem.In(a.err) == nil || !strings.Contains(a.err.Error(), words) {
		t.Errorf("got %v, want a problem that says %q", a.err, words)
	}
}

func (a answer) wantWarning(t *testing.T, words string) {
	t.Helper()
	if len(a.warnings) != 1 || !strings.Contains(a.warnings[0], words) {
		t.Errorf("got %q, want a warning that says %q", a.warnings, words)
	}
}
