package pipeline_test

import (
	"context"
	"fmt"
	"log"
	"os"

	"metrofit/pipeline"
	"metrofit/spec"
)

func ExampleRun() {
	dir, err := os.MkdirTemp("", "toads")
	if err != nil {
		log.Fatal(err)
	}
	defer os.RemoveAll(dir)

	outcome, err := pipeline.Run(context.Background(), &spec.Spec{
		Data:   spec.Data{Path: "../configs/data/toads.csv"},
		Model:  spec.Model{Family: "poisson", Formula: "count ~ uvb + offset(log(hours))"},
		Output: spec.Output{Dir: dir},
	})
	if err != nil {
		log.Fatal(err)
	}
	for _, row := range outcome.Summary {
		fmt.Printf("%s is positive with probability %.2f\n", row.Variable, row.PPositive)
	}
	// Output:
	// b_Intercept is positive with probability 1.00
	// b_uvb is positive with probability 0.00
}
