package stored_test

import (
	"context"
	"fmt"
	"log"
	"os"

	"metrofit/output/result"
	"metrofit/pipeline"
	"metrofit/pipeline/stored"
	"metrofit/spec"
)

func ExampleOpen() {
	ctx := context.Background()
	dir, err := os.MkdirTemp("", "toads")
	if err != nil {
		log.Fatal(err)
	}
	defer os.RemoveAll(dir)
	s, err := spec.Load("../../configs/toads.yaml", "output.dir="+dir)
	if err != nil {
		log.Fatal(err)
	}
	if _, err := pipeline.Run(ctx, s); err != nil {
		log.Fatal(err)
	}

	r, err := stored.Open(ctx, dir)
	if err != nil {
		log.Fatal(err)
	}
	defer r.Close()
	// The same loop visits the groups of a batch and the combinations of a matrix.
	for fit, err := range r.Fits(ctx) {
		if err != nil {
			log.Fatal(err)
		}
		draws, err := fit.Table(ctx, result.Draws, "b_uvb")
		if err != nil {
			log.Fatal(err)
		}
		fmt.Println(len(draws.Column("b_uvb").Floats), "draws of b_uvb")
	}
	// Output: 4000 draws of b_uvb
}
