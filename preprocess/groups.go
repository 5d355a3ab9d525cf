package preprocess

import (
	"slices"
	"strings"
)

// Group is the rows of a batch that share their labels. At least one of them passes data.where.
type Group struct {
	Labels []string
	// Rows includes those that will be left out, since lags may look back at them.
	Rows []int32
	// Used counts the rows that a fit would use, and Nonzero those whose response is not zero or the first level.
	Used, Nonzero int
}

// split parts a surveyed table into its groups.
func (f *frame) split() (groups []Group, unlabelled []int32) {
	keys := distinct(f.columns[f.program.By[0]])
	for _, name := range f.program.By[1:] {
		keys = combine(keys, distinct(f.columns[name]))
	}
	groups = make([]Group, len(keys.labels))
	sizes, wanted := make([]int, len(groups)), make([]bool, len(groups))
	for row, code := range keys.codes {
		if passes := f.fates[row] != filtered; code >= 0 {
			sizes[code]++
			wanted[code] = wanted[code] || passes
		} else if passes {
			unlabelled = append(unlabelled, int32(row))
		}
	}
	for i, label := range keys.labels {
		if wanted[i] {
			groups[i] = Group{Labels: strings.SplitN(label, separator, len(f.program.By)), Rows: make([]int32, 0, sizes[i])}
		}
	}
	for row, code := range keys.codes {
		if code >= 0 && wanted[code] {
			groups[code].Rows = append(groups[code].Rows, int32(row))
		}
	}
	f.countResponses(groups, keys.codes)
	return slices.DeleteFunc(groups, func(g Group) bool { return g.Rows == nil }), unlabelled
}

func (f *frame) countResponses(groups []Group, codes []int32) {
	var response []float64
	if f.hasCategories() {
		response = f.buildResponse()
	} else {
		response = f.compute(f.program.response)
	}
	for i, y := range response {
		if row := f.rows[i]; codes[row] >= 0 && !f.isGap(row) {
			g := &groups[codes[row]]
			if g.Used++; y != 0 {
				g.Nonzero++
			}
		}
	}
}
