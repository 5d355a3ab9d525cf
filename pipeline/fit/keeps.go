package fit

import (
	"path"
	"slices"
	"strings"

	"metrofit/spec"
)

// Keeps reports whether output.draws asks for a variable.
func Keeps(wanted spec.Selection, name string) bool {
	return wanted.All || slices.ContainsFunc(wanted.Names, func(pattern string) bool { return matches(pattern, name) })
}

// Only * is special in a pattern, since names hold brackets; and it matches a slash too.
var (
	literal = strings.NewReplacer(`\`, `\\`, "[", `\[`, "?", `\?`, "/", "\x00")
	slashes = strings.NewReplacer("/", "\x00")
)

func matches(pattern, name string) bool {
	ok, _ := path.Match(literal.Replace(pattern), slashes.Replace(name))
	return ok
}
