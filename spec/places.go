package spec

import (
	"maps"
	"slices"
	"strings"

	"metrofit/internal/problem"
)

// fromCommandLine stands for the file of a key that --set gave.
const fromCommandLine = "--set"

// path leads from the top of a spec to a key.
type path []string

func (p path) to(name string) path { return append(slices.Clip(p), name) }

func (p path) String() string { return strings.Join(p, ".") }

// holds reports whether another path is this one or lies under it.
func (p path) holds(other path) bool { return len(p) <= len(other) && slices.Equal(p, other[:len(p)]) }

// id tells paths apart even where names hold dots, and begins with the id of each parent.
func (p path) id() string { return strings.Join(p, "\x00") + "\x00" }

// places says where each key was written, by the id of its path.
type places map[string]problem.Place

func (p places) written(at path) bool {
	_, found := p[at.id()]
	return found
}

// forget removes a key and all under it.
func (p places) forget(at path) {
	id := at.id()
	maps.DeleteFunc(p, func(other string, _ problem.Place) bool { return strings.HasPrefix(other, id) })
}

// Locate gives the position of a key, such as ("model", "priors", "b"), or else of its nearest
// parent. The file is "--set" for an override, and the line is 0 where there is none.
func (s *Spec) Locate(keys ...string) (file string, line int) {
	for at := path(keys); len(at) > 0; at = at[:len(at)-1] {
		if place, found := s.places[at.id()]; found {
			return place.File, place.Line
		}
	}
	return s.File, 0
}

// findings collects the problems of one spec.
type findings struct {
	problems problem.List
	// refused holds the keys that have a problem already, so that one mistake gets one message.
	refused []path
}

// mostProblems bounds the work spent on a file that is not a spec at all.
const mostProblems = 100

func (f *findings) full() bool { return len(f.problems) >= mostProblems }

func (f *findings) add(found problem.Problem) {
	if !f.full() && !slices.Contains(f.problems, found) {
		f.problems = append(f.problems, found)
	}
}

func (f *findings) isRefused(at path) bool {
	return slices.ContainsFunc(f.refused, func(parent path) bool { return parent.holds(at) })
}

// refuse records a problem with a key, unless the key or a parent has one.
func (f *findings) refuse(place problem.Place, at path, found problem.Problem) {
	if f.full() || f.isRefused(at) {
		return
	}
	f.refused = append(f.refused, at)
	found.Place = place
	if len(at) > 0 {
		found.Cause = at.String() + ": " + found.Cause
	}
	f.add(found)
}
