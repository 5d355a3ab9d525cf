// Package table reads users' data files into plain columns.
package table

// Kind is what a column holds.
type Kind int

// Logical columns hold 0 and 1. Dates hold days since 1970-01-01, with the time of day as a fraction.
const (
	Number Kind = iota
	Logical
	Date
	Text
)

// Column is one variable. Its slices may be shared, so they are never changed.
type Column struct {
	// Name is spelled as it was asked for, whatever the case and padding in the file.
	Name string
	Kind Kind
	// Numbers holds every kind but Text, with NaN for a missing value.
	Numbers []float64
	// Codes index Levels for Text, with -1 for a missing value. Levels are sorted by code point.
	Codes  []int32
	Levels []string
}
