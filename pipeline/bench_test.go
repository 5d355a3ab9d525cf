package pipeline_test

import (
	"fmt"
	"math"
	"math/rand/v2"
	"os"
	"path/filepath"
	"testing"

	"metrofit/pipeline"
	"metrofit/spec"
)

// BenchmarkBatch fits 1,000 logistic regressions of 200 rows, and then finds them up to date.
func BenchmarkBatch(b *testing.B) {
	dir, rng, text := b.TempDir(), rand.New(rand.NewPCG(1, 2)), []byte("g,x,z,y\n")
	for row := range 200_000 {
		x, z := rng.NormFloat64(), rng.NormFloat64()
		text = fmt.Appendf(text, "g%d,%.4f,%.4f,%t\n", row%1000, x, z, rng.Float64() < 1/(1+math.Exp(z-x)))
	}
	if err := os.WriteFile(filepath.Join(dir, "d.csv"), text, 0o666); err != nil {
		b.Fatal(err)
	}
	s, err := spec.Parse([]byte("{data: d.csv, model: {family: bernoulli, formula: y ~ x + z}, by: [g]}"), filepath.Join(dir, "s.yaml"))
	if err != nil {
		b.Fatal(err)
	}
	for _, force := range []bool{true, false} {
		b.Run(fmt.Sprint("force=", force), func(b *testing.B) {
			for b.Loop() {
				if _, err := pipeline.RunWith(b.Context(), s, pipeline.Options{Force: force}); err != nil {
					b.Fatal(err)
				}
			}
		})
	}
}
