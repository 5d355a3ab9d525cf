package batch

import (
	"math"
	"slices"
	"sync"

	"metrofit/internal/problem"
	"metrofit/output/result"
	"metrofit/pipeline/fit"
	"metrofit/pipeline/job"
	"metrofit/pipeline/prepare"
)

// schema is the variables in the draws on each scale. Groups differ in them where they estimate different gaps.
type schema struct {
	original, fitted []string
	// rescaled says that the two scales differ.
	rescaled bool
}

func schemaOf(p *prepare.Prepared) *schema {
	s := &schema{fitted: slices.Clone(p.Model.Names()), rescaled: !p.Back.Identity}
	for _, v := range p.Back.Variables {
		s.original = append(s.original, v.Name)
	}
	unwanted := func(name string) bool { return !fit.Keeps(p.Spec.Output.Draws, name) }
	s.original, s.fitted = slices.DeleteFunc(s.original, unwanted), slices.DeleteFunc(s.fitted, unwanted)
	return s
}

func (s *schema) key() string { return job.Sum(*s) }

// schemas keeps one copy of each distinct schema.
type schemas struct{ known sync.Map }

func (all *schemas) intern(s *schema) *schema {
	kept, _ := all.known.LoadOrStore(s.key(), s)
	return kept.(*schema)
}

// mostPadding bounds the columns that a group would carry only for the others' sake.
const mostPadding = 10_000

// unite returns the schema that has every group's variables, in the order of their first appearance.
func (b *Batch) unite(shapes []*schema) (schema, error) {
	var union schema
	done, inOriginal, inFitted, widest := map[*schema]bool{nil: true}, map[string]bool{}, map[string]bool{}, 0
	for _, s := range shapes {
		if !done[s] {
			done[s], widest = true, max(widest, len(s.original))
			union = schema{appendNew(union.original, s.original, inOriginal), appendNew(union.fitted, s.fitted, inFitted), union.rescaled || s.rescaled}
		}
	}
	if len(union.original) > widest+mostPadding {
		return union, problem.At(prepare.Place(b.Spec, "by"), "the groups' variables differ so much that one table of draws would need %d columns", len(union.original)).
			Fix("keep only what they share, as in output.draws: [b_*, sigma]")
	}
	return union, nil
}

func appendNew(to, names []string, have map[string]bool) []string {
	for _, name := range names {
		if !have[name] {
			to, have[name] = append(to, name), true
		}
	}
	return to
}

// conform gives a group's tables the batch's schema, with missing values for the variables of other groups.
func (s *schema) conform(tables map[string]result.Table) {
	draws, kept := tables[result.Draws]
	if !kept {
		return
	}
	if fitted, own := tables[result.DrawsFitted]; own {
		tables[result.DrawsFitted] = widen(fitted, s.fitted)
	} else if s.rescaled {
		tables[result.DrawsFitted] = widen(draws, s.fitted)
	}
	tables[result.Draws] = widen(draws, s.original)
}

func widen(draws result.Table, variables []string) result.Table {
	const numbering = 3
	own := make(map[string]result.Column, len(draws.Columns))
	for _, c := range draws.Columns {
		own[c.Name] = c
	}
	draws.Columns = slices.Clone(draws.Columns[:numbering])
	for _, name := range variables {
		column, has := own[name]
		if !has {
			column = result.Column{Name: name, Fill: fillMissing}
		}
		draws.Columns = append(draws.Columns, column)
	}
	return draws
}

func fillMissing(values []float64) {
	for i := range values {
		values[i] = math.NaN()
	}
}

// label puts columns with one value each before a table's own. One whose name is taken gets the prefix by_.
func label(t result.Table, names, labels []string) result.Table {
	columns := make([]result.Column, len(names), len(names)+len(t.Columns))
	for i, name := range names {
		for t.Column(name) != nil || name != names[i] && slices.Contains(names, name) {
			name = "by_" + name
		}
		columns[i] = result.Column{Name: name, Strings: slices.Repeat(labels[i:i+1], t.Rows)}
	}
	t.Columns = append(columns, t.Columns...)
	return t
}
