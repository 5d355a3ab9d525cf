package preprocess

import (
	"encoding/json"
	"math"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"

	"metrofit/internal/problem"
	"metrofit/internal/table"
	"metrofit/preprocess/design"
)

// read gives the table that a request finds in CSV text, whose rows are parted by spaces or newlines.
func read(t *testing.T, request table.Request, csv string) (*table.Table, error) {
	t.Helper()
	request.Path = filepath.Join(t.TempDir(), "data.csv")
	text := strings.ReplaceAll(strings.Join(strings.Fields(csv), "\n"), "~", " ")
	if err := os.WriteFile(request.Path, []byte(text+"\n"), 0o600); err != nil {
		t.Fatal(err)
	}
	return table.Read(t.Context(), request)
}

func tryLearn(t *testing.T, recipe Recipe, csv string) (*Plan, *design.Design, error) {
	t.Helper()
	request, err := Needs(recipe)
	if err != nil {
		return nil, nil, err
	}
	data, err := read(t, request, csv)
	if err != nil {
		return nil, nil, err
	}
	return Learn(data, recipe)
}

// learn returns the plan as it comes back from JSON, which must be as it went in.
func learn(t *testing.T, recipe Recipe, csv string) (*Plan, *design.Design) {
	t.Helper()
	plan, d, err := tryLearn(t, recipe, csv)
	if err != nil {
		t.Fatalf("%s%s: %v", recipe.Formula, recipe.Mean, err)
	}
	text, err := json.Marshal(plan)
	stored := &Plan{}
	if err != nil || json.Unmarshal(text, stored) != nil {
		t.Fatalf("the plan does not pass through JSON: %v", err)
	}
	if again, _ := json.Marshal(stored); !slices.Equal(text, again) || !reflect.DeepEqual(plan.Response, stored.Response) {
		t.Fatalf("JSON changed the plan:\n%s\n%s", text, again)
	}
	return stored, d
}

func tryApply(t *testing.T, plan *Plan, options Options, csv string) (*design.Design, error) {
	t.Helper()
	data, err := read(t, plan.Needs(options), csv)
	if err != nil {
		return nil, err
	}
	return plan.Apply(data, options)
}

func apply(t *testing.T, plan *Plan, csv string) *design.Design {
	t.Helper()
	d, err := tryApply(t, plan, Options{}, csv)
	if err != nil {
		t.Fatal(err)
	}
	return d
}

// dense writes out a predictor's sparse columns too.
func dense(p design.Predictor, rows int) [][]float64 {
	columns := slices.Clone(p.Columns)
	for k := range columns {
		if columns[k] == nil {
			columns[k] = make([]float64, rows)
		}
	}
	for _, sparse := range p.Sparse {
		for row, k := range sparse.Coefficient {
			if k >= 0 && sparse.Values == nil {
				columns[k][row] = 1
			} else if k >= 0 {
				columns[k][row] = sparse.Values[row]
			}
		}
	}
	return columns
}

func same[T any](t *testing.T, what string, got, want T) {
	t.Helper()
	if !reflect.DeepEqual(got, want) {
		t.Errorf("%s: got %+v, want %+v", what, got, want)
	}
}

func near(t *testing.T, what string, got []float64, want ...float64) {
	t.Helper()
	if !slices.EqualFunc(got, want, func(a, b float64) bool { return math.Abs(a-b) <= 1e-10*(1+math.Abs(b)) }) {
		t.Errorf("%s: got %v, want %v", what, got, want)
	}
}

func refused(t *testing.T, err error, phrases ...string) {
	t.Helper()
	for _, phrase := range phrases {
		if problem.In(err) == nil || !strings.Contains(err.Error(), phrase) {
			t.Errorf("want a refusal with %q, got: %v", phrase, err)
		}
	}
}
