package spec

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"reflect"
	"strings"

	"metrofit/internal/problem"
)

// Load reads the spec in a file, as Parse does.
func Load(path string, sets ...string) (*Spec, error) {
	file, err := os.Open(path)
	if errors.Is(err, fs.ErrNotExist) {
		return &Spec{File: path}, problem.List{problem.At(problem.Place{File: path}, "there is no such spec").Fix("check the path")}
	}
	var text []byte
	if err == nil {
		defer file.Close()
		text, err = io.ReadAll(io.LimitReader(file, mostBytes+1))
	}
	if err != nil {
		return &Spec{File: path}, fmt.Errorf("reading the spec: %w", err)
	}
	return Parse(text, path, sets...)
}

// Parse decodes a spec, applies overrides such as "fit.seed=2" and the defaults, and validates it.
// Paths in the text are joined to the folder of path; those in overrides are left as they are.
//
// The error lists every problem found. The Spec is never nil: beside an error it holds
// what could be read, so that the data can still be checked.
func Parse(text []byte, path string, sets ...string) (*Spec, error) {
	s, found := &Spec{File: path, places: places{}}, &findings{}
	d := decoder{findings: found, source: s.source(problem.Place{File: path}), places: s.places}
	if root := readYAML(text, d.source, found); !isNull(root) {
		d.value(reflect.ValueOf(s).Elem(), root, nil)
	}
	commandLine := s.source(problem.Place{File: fromCommandLine})
	for _, set := range sets {
		if dotted, value, assigned := strings.Cut(set, "="); assigned {
			s.override(strings.TrimSpace(dotted), value, commandLine, found)
		} else {
			found.add(problem.At(commandLine.Place, "%q has no value", set).Fix("write key.path=value, as in fit.seed=2"))
		}
	}
	s.ApplyDefaults()
	s.validate(found)
	return s, found.problems.Err()
}

// source describes text that was written at a place.
func (s *Spec) source(place problem.Place) source {
	if place.File == fromCommandLine {
		return source{Place: place}
	}
	return source{Place: place, dir: filepath.Dir(s.File)}
}
