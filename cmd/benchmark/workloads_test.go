package main

import (
	"testing"

	"metrofit/pipeline/prepare"
	"metrofit/spec"
)

func TestEveryWorkloadIsAValidModel(t *testing.T) {
	for _, w := range workloads {
		w.Rows = min(w.Rows, 1000)
		path, err := w.Write(t.TempDir(), 1)
		if err != nil {
			t.Fatal(err)
		}
		s, err := spec.Load(path)
		if err == nil {
			_, err = prepare.FromSpec(t.Context(), s)
		}
		if err != nil {
			t.Errorf("%s: %v", w.Name, err)
		}
	}
}
