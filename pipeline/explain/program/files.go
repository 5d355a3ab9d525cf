package program

import (
	"bytes"
	"encoding/csv"
	"slices"
	"strconv"
	"strings"

	sx "metrofit/pipeline/explain/syntax"
)

// File is one file of an export.
type File struct {
	Name string
	Text []byte
}

// Names is the table from the program's names to metrofit's.
func (p *Program) Names() File {
	var text bytes.Buffer
	rows := [][]string{{"program", "metrofit"}}
	for _, v := range p.Variables {
		name := v.Metrofit
		// A spreadsheet would take such a cell for a formula.
		if strings.IndexAny(name, "=+-@\t\r") == 0 {
			name = "'" + name
		}
		rows = append(rows, []string{v.Program, name})
	}
	_ = csv.NewWriter(&text).WriteAll(rows) // A buffer takes any write.
	return File{"names.csv", text.Bytes()}
}

// AppendValues writes an array's numbers exactly, with commas between.
func (a Array) AppendValues(text []byte) []byte {
	format := byte('g')
	if a.Whole {
		format = 'f'
	}
	for i, value := range a.Values {
		if i > 0 {
			text = append(text, ", "...)
		}
		text = strconv.AppendFloat(text, value, format, -1, 64)
	}
	return text
}

// Text is a program being written.
type Text struct {
	// Marker starts a comment.
	Marker string

	lines []string
	depth int
}

const (
	lineWidth    = 90
	commentWidth = 200
)

// Line adds a statement, which may break between its terms, and a comment unless that is empty.
func (t *Text) Line(comment string, terms ...string) {
	indent := strings.Repeat("  ", t.depth)
	if slices.ContainsFunc(terms, func(term string) bool { return len(term) > lineWidth }) {
		terms = strings.Split(strings.Join(terms, " "), " ")
	}
	line := strings.Join(sx.Wrap(terms, lineWidth), "\n    "+indent)
	if runes := []rune(sx.Printable(comment)); len(runes) > commentWidth {
		comment = string(runes[:commentWidth]) + "..."
	}
	if comment != "" {
		line = strings.TrimLeft(line+"  "+t.Marker+" "+sx.Printable(comment), " ")
	}
	t.lines = append(t.lines, strings.TrimRight(indent+line, " "))
}

// Block puts what body writes in braces. If that is nothing, so is the block.
func (t *Text) Block(head string, body func()) {
	t.Line("", head+" {")
	start := len(t.lines)
	t.depth++
	body()
	if t.depth--; len(t.lines) == start {
		t.lines = t.lines[:start-1]
	} else {
		t.Line("", "}")
	}
}

// Each repeats what body writes for the counter up to a size, unless that is empty.
func (t *Text) Each(size string, body func()) {
	if size == "" {
		body()
		return
	}
	t.Block("for ("+Counter+" in 1:"+size+")", body)
}

func (t *Text) String() string { return strings.Join(t.lines, "\n") + "\n" }

// Element is a name, with the counter if it has a size.
func Element(name, size string) string {
	if size == "" {
		return name
	}
	return name + "[" + Counter + "]"
}
