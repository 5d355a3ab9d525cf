package spec

import (
	"fmt"
	"path/filepath"
	"strings"
	"testing"
)

func mustCombine(t *testing.T, s *Spec) []Combination {
	t.Helper()
	combinations, err := s.Combinations()
	if err != nil {
		t.Fatal(err)
	}
	return combinations
}

func TestDefaultsFollowEachCombination(t *testing.T) {
	s := mustParse(t, least+"matrix: {model.family: [poisson, gaussian], fit.draws: [400, 2000]}")
	s.Output.Dir = "s3://bucket/out/"
	var got []string
	for _, c := range mustCombine(t, s) {
		same(t, c.Spec.Validate(), nil)
		got = append(got, fmt.Sprintln(c.Spec.Output.Dir, c.Spec.Model.Link, c.Spec.Fit.MinESS))
	}
	same(t, got, []string{
		"s3://bucket/out/family-poisson_draws-400 log 400\n",
		"s3://bucket/out/family-poisson_draws-2000 log 2000\n",
		"s3://bucket/out/family-gaussian_draws-400 identity 400\n",
		"s3://bucket/out/family-gaussian_draws-2000 identity 2000\n",
	})
}

func TestCombinationsShareNothingThatTheyChange(t *testing.T) {
	s := mustParse(t, least+`  priors: {b: flat}
predict: new.csv
matrix:
  model.priors.b: ["normal(0, 1)", ~]
  predict.data: [a.csv]
  preprocess:
    - center:
        - lag(y, 2)
`)
	before := asJSON(t, s)
	combinations := mustCombine(t, s)
	same(t, asJSON(t, s), before)
	first := combinations[0].Spec
	same(t, first.Model.Priors, Map[string]{{"b", "normal(0, 1)"}})
	same(t, first.Predict.Data, filepath.FromSlash("specs/a.csv"))
	same(t, first.Preprocess.Center.Names, []string{"lag(y, 2)"})
	same(t, len(combinations[1].Spec.Model.Priors), 0)
}

func TestLabelsAreDistinctFolders(t *testing.T) {
	s := &Spec{
		Model:  Model{Formula: "y ~ x"},
		Matrix: Map[Choices]{{"data", Choices{"../../a", `..\..\a`, "a", "A", "a.", "a.failed", "é", "è", strings.Repeat("x", 999)}}},
	}
	s.ApplyDefaults()
	seen := map[string]bool{}
	for _, c := range mustCombine(t, s) {
		if !isFolderName(c.Label) || !filepath.IsLocal(c.Label) || seen[strings.ToLower(c.Label)] {
			t.Errorf("%v has the label %q", c.Settings, c.Label)
		}
		seen[strings.ToLower(c.Label)] = true
	}
	same(t, len(seen), 9)
}
