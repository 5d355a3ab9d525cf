// Package fittest fits specs that tests write inline.
package fittest

import (
	"os"
	"path/filepath"
	"testing"

	"metrofit/output/result"
	"metrofit/pipeline/fit"
	"metrofit/pipeline/prepare"
	"metrofit/spec"
)

// Prepare readies a spec, which has no data.path, for the text of a CSV file.
func Prepare(t testing.TB, csv, yaml string, sets ...string) (*prepare.Prepared, error) {
	t.Helper()
	path := filepath.Join(t.TempDir(), "data.csv")
	if err := os.WriteFile(path, []byte(csv), 0o644); err != nil {
		t.Fatal(err)
	}
	s, err := spec.Parse([]byte(yaml), "spec.yaml", append(sets, "data.path="+path)...)
	if err != nil {
		return nil, err
	}
	return prepare.FromSpec(t.Context(), s)
}

// Try prepares and fits.
func Try(t testing.TB, csv, yaml string, sets ...string) (*fit.Fit, error) {
	t.Helper()
	p, err := Prepare(t, csv, yaml, sets...)
	if err != nil {
		return nil, err
	}
	return fit.Run(t.Context(), p, uint64(p.Spec.Fit.Seed), nil)
}

// Run is Try for a fit that must succeed.
func Run(t testing.TB, csv, yaml string, sets ...string) *fit.Fit {
	t.Helper()
	f, err := Try(t, csv, yaml, sets...)
	if err != nil {
		t.Fatalf("%s: %v", yaml, err)
	}
	if f.Failure != "" {
		t.Fatalf("%s: %s", yaml, f.Failure)
	}
	return f
}

// Summary returns the summary of one variable.
func Summary(t testing.TB, f *fit.Fit, variable string) result.Summary {
	t.Helper()
	for _, s := range f.Summary {
		if s.Variable == variable {
			return s
		}
	}
	t.Fatalf("there is no %s among %v", variable, f.Back.Names())
	return result.Summary{}
}
