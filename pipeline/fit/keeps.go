package fit

import (
	"slices"

	"metrofit/spec"
)

// Keeps reports whether output.draws asks for a variable.
func Keeps(wanted spec.Selection, name string) bool {
	return wanted.All || slices.ContainsFunc(wanted.Names, func(pattern string) bool { return matches(pattern, name) })
}
