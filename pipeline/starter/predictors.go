package starter

import (
	"fmt"
	"math"
	"regexp"
	"slices"
	"strings"

	"gonum.org/v1/gonum/stat"

	"metrofit/internal/dense"
	"metrofit/internal/expr"
	"metrofit/internal/table"
)

const (
	// mostLevels is the most that an ordinary factor gets; one with more becomes a varying intercept.
	mostLevels = 12
	mostGroups = 2
	// mostSlopes and rowsPerSlope keep a first model small.
	mostSlopes, rowsPerSlope = 50, 3
	// leastKept is the share of the responses that missing predictors must leave.
	leastKept = 0.7
)

func (d *draft) choosePredictors() {
	responses := float64(len(d.rows))
	var usable []*table.Column
	for _, c := range d.table.Columns {
		if c == d.response {
			continue
		}
		rows := present(c, d.rows)
		if reason := d.unusable(c, rows); reason != "" {
			d.omit(c.Spelling, reason)
		} else if float64(len(rows)) < leastKept*responses {
			d.omit(c.Spelling, fmt.Sprintf("its missing values would leave %d of %.0f rows", len(rows), responses))
		} else {
			usable, d.rows = append(usable, c), rows
		}
	}
	taken := []string{"Intercept"}
	for _, c := range usable {
		names := coefficients(c)
		switch {
		case len(distinct(valuesOf(c, d.rows))) < 2:
			d.omit(c.Spelling, "constant in the complete rows")
		case isGroup(c) && len(d.groups) < mostGroups:
			d.groups = append(d.groups, c)
		case isGroup(c):
			d.omit(c.Spelling, "a further grouping, which could be added as a varying intercept")
		case slices.ContainsFunc(names, func(name string) bool { return slices.Contains(taken, name) }):
			d.omit(c.Spelling, "its coefficient would have the name of another")
		case len(taken)-1+len(names) > min(mostSlopes, max(len(d.rows)/rowsPerSlope, 1)):
			d.omit(c.Spelling, "more terms than a first model of these rows should have")
		default:
			d.predictors, taken = append(d.predictors, c), append(taken, names...)
		}
	}
	d.rows = d.completeRows()
}

func (d *draft) completeRows() (rows []int) {
	used := slices.Concat(d.predictors, d.groups, []*table.Column{d.response})
	for row := range d.table.Rows {
		if !slices.ContainsFunc(used, func(c *table.Column) bool { return c.Missing(row) }) {
			rows = append(rows, row)
		}
	}
	return rows
}

// unusable says why a column cannot be a predictor, if so.
func (d *draft) unusable(c *table.Column, rows []int) (reason string) {
	values := valuesOf(c, rows)
	kinds := len(distinct(values))
	parsed, err := expr.Parse(source(c.Spelling))
	switch {
	case err != nil || parsed.Kind != expr.Name || parsed.Text != c.Spelling || c.Spelling == ".":
		return "a formula cannot hold its name"
	case kinds == 0:
		return "empty"
	case kinds == 1:
		return "constant"
	case !dense.Finite(values...):
		return "it has infinite values"
	case c.Kind == table.Text && isProse(c.Levels) && (kinds > mostLevels || kinds > len(rows)/4):
		return "free text"
	case (c.Kind == table.Text || namesAnID(c.Spelling)) && 3*kinds > 2*len(rows), c.Kind == table.Number && countsRows(c):
		return "an id"
	case math.Abs(stat.Correlation(values, valuesOf(d.response, rows), nil)) > 1-1e-9 && len(rows) > 2:
		return "a copy of the response"
	}
	return ""
}

func isProse(levels []string) bool {
	spaces := 0
	for _, level := range levels {
		spaces += strings.Count(level, " ")
	}
	return spaces >= 2*len(levels)
}

func namesAnID(name string) bool {
	return regexp.MustCompile(`(?i:(^|[ ._-])(id|uuid|key|code|rownames|row)$|^id[ ._-])|[a-z]I[dD]$`).MatchString(name)
}

// countsRows reports whether a column numbers the rows, unless its name says that the order means something.
func countsRows(c *table.Column) bool {
	for row, value := range c.Numbers {
		if value != c.Numbers[0]+float64(row) || c.Numbers[0] != 0 && c.Numbers[0] != 1 {
			return false
		}
	}
	return !regexp.MustCompile(`(?i:year|month|week|day|hour|time|^age|dose|depth)|^[tx]$`).MatchString(c.Spelling)
}

func isGroup(c *table.Column) bool {
	return c.Kind == table.Text && len(c.Levels) > mostLevels || c.Kind == table.Number && namesAnID(c.Spelling)
}

// mayBeCodes reports whether a column repeats the numbers 1, 2, 3 and so on, as coded treatments and subjects do.
func (d *draft) mayBeCodes(c *table.Column) bool {
	values := distinct(valuesOf(c, d.rows))
	for i, value := range values {
		if value != float64(i+1) {
			return false
		}
	}
	return c.Kind == table.Number && len(values) > 2 && 2*len(values) <= len(d.rows)
}

// coefficients names those that a column adds to a formula.
func coefficients(c *table.Column) (names []string) {
	if c.Kind != table.Text {
		return []string{c.Spelling}
	}
	for _, level := range c.Levels[1:] {
		names = append(names, c.Spelling+level)
	}
	return names
}
