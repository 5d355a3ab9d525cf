package spec

import (
	"fmt"
	"hash/fnv"
	"maps"
	"slices"
	"strings"

	"metrofit/internal/problem"
)

const (
	mostCombinations = 10_000
	mostMatrixKeys   = 32
)

// Combination is one fit of a matrix.
type Combination struct {
	// Label, such as family-poisson_seed-2, is safe as a folder's name and depends on this combination alone.
	Label string
	// Settings holds the value chosen for each key of the matrix.
	Settings Map[string]
	// Spec has no matrix, and its output folder is Label inside the original's.
	Spec *Spec
}

// Combinations expands the matrix into validated specs, with the last key varying fastest.
// Without a matrix there is one combination: the spec itself, with no label.
func (s *Spec) Combinations() ([]Combination, error) {
	if len(s.Matrix) == 0 {
		return []Combination{{Spec: s}}, nil
	}
	found := &findings{}
	combinations := s.expand(found)
	return combinations, found.problems.Err()
}

func (s *Spec) expand(found *findings) []Combination {
	c := checker{s, found}
	count := c.matrix()
	if count == 0 {
		c.apartFromMatrix()
	}
	combinations, labels := make([]Combination, 0, count), map[string]bool{}
	for i := 0; i < count && !found.full(); i++ {
		combination := c.combination(i)
		if labels[combination.Label] {
			c.fail(path{"matrix"}, problem.New("two combinations would share the folder %s", combination.Label).Fix("change or remove one of their values"))
		}
		labels[combination.Label] = true
		combinations = append(combinations, combination)
	}
	return combinations
}

// matrix checks the keys of the matrix and counts its combinations, of which a faulty one has none.
func (c checker) matrix() int {
	if len(c.Matrix) > mostMatrixKeys {
		c.fail(path{"matrix"}, problem.New("it has more than %d keys", mostMatrixKeys).Fix("move those with one value out of it"))
		return 0
	}
	count := 1
	for _, axis := range c.Matrix {
		at, target := path{"matrix", axis.Name}, path(strings.Split(axis.Name, "."))
		switch {
		case target[0] == "matrix" || slices.Contains([]string{"name", "output", "output.dir"}, axis.Name):
			c.fail(at, problem.New("a matrix cannot vary it").Fix("remove it: each combination gets a folder of its own"))
		case len(axis.Value) == 0:
			c.fail(at, problem.New("it has no values").Fix("list at least one"))
		}
		if c.distinct(at, axis.Value); c.isRefused(at) {
			count = 0
		}
		if count *= len(axis.Value); count > mostCombinations {
			c.fail(path{"matrix"}, problem.New("it has more than %d combinations", mostCombinations).Fix("split it among several specs, or use by for groups of rows"))
			return 0
		}
	}
	return count
}

// apartFromMatrix checks the keys that a faulty matrix would not have touched.
func (c checker) apartFromMatrix() {
	for _, axis := range c.Matrix {
		c.refused = append(c.refused, strings.Split(axis.Name, "."))
	}
	rest := *c.Spec
	rest.Matrix = nil
	rest.validate(c.findings)
}

// keepsOverrides refuses a combination that has replaced something given by --set.
func (c checker) keepsOverrides(one *Spec, dotted string) {
	for id, place := range c.places {
		if place.File == fromCommandLine && one.places[id] != place {
			c.fail(path{"matrix", dotted}, problem.New("the matrix would undo --set").Fix("write --set 'matrix.%s=[VALUE]' instead", dotted))
		}
	}
}

func (c checker) combination(index int) Combination {
	settings := make(Map[string], len(c.Matrix))
	for i, axis := range slices.Backward(c.Matrix) {
		settings[i] = Entry[string]{axis.Name, axis.Value[index%len(axis.Value)]}
		index /= len(axis.Value)
	}
	one := *c.Spec
	one.Matrix, one.places = nil, places{}
	maps.Copy(one.places, c.places)
	one.clearImplied()
	found := &findings{refused: slices.Clone(c.refused)}
	for _, setting := range settings {
		one.override(setting.Name, setting.Value, c.source(c.place(path{"matrix", setting.Name})), found)
		c.keepsOverrides(&one, setting.Name)
	}
	one.ApplyDefaults()
	one.validate(found)
	for _, p := range found.problems {
		c.add(p)
	}
	name := label(settings)
	one.Output.Dir = strings.TrimSuffix(one.Output.Dir, "/") + "/" + name
	return Combination{Label: name, Settings: settings, Spec: &one}
}

// label keeps to lower-case ASCII, which every file system stores unchanged, and has no "=", which
// readers of Parquet folders take for a partition. A hash tells apart what that leaves alike.
func label(settings Map[string]) string {
	const longest = 80
	parts := make([]string, len(settings))
	for i, setting := range settings {
		parts[i] = setting.Name[strings.LastIndex(setting.Name, ".")+1:] + "-" + setting.Value
	}
	exact := strings.Join(parts, "_")
	words := strings.FieldsFunc(strings.ToLower(exact), func(r rune) bool {
		return !strings.ContainsRune("abcdefghijklmnopqrstuvwxyz0123456789_-.", r)
	})
	plain := strings.Join(words, "-")
	plain = strings.Trim(plain[:min(len(plain), longest)], ".-")
	if plain == exact && isFolderName(plain) {
		return plain
	}
	hash := fnv.New32a()
	hash.Write([]byte(exact))
	return fmt.Sprintf("%s-%08x", plain, hash.Sum32())
}

// Single reports whether the spec is one fit: it has neither groups nor a matrix.
func (s *Spec) Single() bool { return len(s.By) == 0 && len(s.Matrix) == 0 }
