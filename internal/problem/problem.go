// Package problem describes input that metrofit refuses. A retry cannot cure a
// problem, which is what sets it apart from a failure of the environment.
package problem

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"
)

// Place is where in a user's file something stands. Zero fields are unknown.
type Place struct {
	File string `json:"file,omitempty"`
	Line int    `json:"line,omitempty"`
	// Row counts from 1 in files that have no lines, such as Parquet.
	Row int `json:"row,omitempty"`
}

func (p Place) String() string {
	switch {
	case p.Line > 0:
		return fmt.Sprintf("%s:%d", p.File, p.Line)
	case p.Row > 0:
		return fmt.Sprintf("%s: row %d", p.File, p.Row)
	}
	return p.File
}

// Problem is one fault in the input, with what to do about it.
type Problem struct {
	Place
	Cause  string `json:"cause"`
	Remedy string `json:"remedy,omitempty"`
}

// At starts a problem at a place; Fix completes it.
func At(place Place, format string, args ...any) Problem {
	return Problem{Place: place, Cause: fmt.Sprintf(format, args...)}
}

// New starts a problem that has no place, or gets it later.
func New(format string, args ...any) Problem { return At(Place{}, format, args...) }

// Fix returns the problem with its remedy.
func (p Problem) Fix(format string, args ...any) Problem {
	p.Remedy = fmt.Sprintf(format, args...)
	return p
}

func (p Problem) Error() string {
	text := p.Cause
	if place := p.String(); place != "" {
		text = place + ": " + text
	}
	if p.Remedy != "" {
		text += "; " + p.Remedy
	}
	return text
}

// List collects problems so that a user sees all of them in one pass.
type List []Problem

const mostShown = 25

// Err returns nil for an empty list, and otherwise the list in file order.
func (l List) Err() error {
	if len(l) == 0 {
		return nil
	}
	sorted := slices.Clone(l)
	slices.SortStableFunc(sorted, func(a, b Problem) int {
		return cmp.Or(cmp.Compare(a.File, b.File), cmp.Compare(a.Line, b.Line), cmp.Compare(a.Row, b.Row))
	})
	return slices.Compact(sorted)
}

func (l List) Error() string {
	var lines []string
	for _, p := range l[:min(len(l), mostShown)] {
		lines = append(lines, p.Error())
	}
	if len(l) > mostShown {
		lines = append(lines, fmt.Sprintf("and %d more problems", len(l)-mostShown))
	}
	return strings.Join(lines, "\n")
}

// In returns the problems that err holds, or nil if it is another kind of error.
func In(err error) List {
	if list, ok := errors.AsType[List](err); ok {
		return list
	}
	if one, ok := errors.AsType[Problem](err); ok {
		return List{one}
	}
	return nil
}
