package spec

import (
	"encoding/json"
	"os"
	"reflect"
	"slices"
	"strings"
	"testing"

	"metrofit/mcmc/model/family"
	"metrofit/mcmc/model/prior"
)

type schemaNode struct {
	Description string
	Default     any
	Enum        []any
	AnyOf       []schemaNode
	Properties  map[string]schemaNode
}

func (n schemaNode) at(keys ...string) schemaNode {
	for _, name := range keys {
		if n.Properties == nil {
			n = n.AnyOf[1]
		}
		n = n.Properties[name]
	}
	return n
}

func everyKey() (all []path) {
	eachKey(reflect.ValueOf(Spec{Predict: &Predict{Aggregate: &Aggregate{}}}), nil, func(_ key, _ reflect.Value, at path) {
		all = append(all, at)
	})
	return all
}

func TestSchema(t *testing.T) {
	text, err := Schema()
	same(t, err, nil)
	var schema schemaNode
	same(t, json.Unmarshal(text, &schema), nil)
	for _, at := range everyKey() {
		if schema.at(at...).Description == "" {
			t.Errorf("%s has no description", at)
		}
	}
	same(t, schema.at("fit", "max_rhat").Default, 1.01)
	same(t, schema.at("data", "missing").Enum, []any{"error", "drop", "estimate"})
	same(t, len(schema.at("model", "family").Enum), len(family.Names()))
}

func TestManualNamesEverything(t *testing.T) {
	var manual []byte
	for _, page := range []string{"spec", "priors", "methods"} {
		text, err := os.ReadFile("../docs/" + page + ".md")
		same(t, err, nil)
		manual = append(manual, text...)
	}
	names := slices.Concat(family.Names(), prior.Names(), keyNames(reflect.TypeFor[Axis]()))
	for _, at := range everyKey() {
		names = append(names, at[len(at)-1])
	}
	for _, name := range names {
		if !strings.Contains(string(manual), "`"+name+"`") && !strings.Contains(string(manual), "`"+name+"(") {
			t.Errorf("the manual does not mention %s", name)
		}
	}
}
