package report

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"slices"
	"strings"

	html "metrofit/output/report"
	"metrofit/output/result"
	"metrofit/pipeline/stored"
)

// overview reports on the fits of a batch or a matrix together.
func overview(ctx context.Context, r *stored.Result) ([]byte, error) {
	statuses, across := html.Table{Header: []string{"fit", "status", "remark", "rows"}, Texts: 3}, groups{}
	counts := map[string]int{}
	for f, err := range r.All(ctx) {
		if err != nil {
			return nil, err
		}
		status, name := f.Run.Status, strings.Join(f.Labels, ", ")
		if status == result.StatusOK && len(f.Run.Warnings) > 0 {
			status = warned
		}
		counts[status]++
		statuses.Rows = append(statuses.Rows, []string{name, status, cmp.Or(f.Run.Failure, strings.Join(f.Run.Warnings, "; ")), fmt.Sprint(f.Run.RowsUsed)})
		if f.Run.Status != result.StatusOK {
			continue
		}
		t, err := f.Table(ctx, result.Summaries)
		if err != nil {
			return nil, err
		}
		for _, v := range withoutVarying(result.SummariesOf(t), f.Plan) {
			if len(across.titles) < mostFigures || across.rows[v.Variable] != nil {
				across.add(v.Variable, intervalOf(name, &v))
			}
		}
	}
	order := []string{result.StatusFailed, warned, result.StatusSkipped, result.StatusOK}
	slices.SortFunc(statuses.Rows, func(a, b []string) int {
		return cmp.Or(slices.Index(order, a[1])-slices.Index(order, b[1]), strings.Compare(a[0], b[0]))
	})
	for _, rows := range across.rows {
		slices.SortFunc(rows, func(a, b interval) int { return strings.Compare(a.name, b.name) })
	}
	return html.Render(html.Page{
		Title: r.Run.Name, Subtitle: describe(r.Spec), Verdict: batchVerdict(r.Run, counts, len(statuses.Rows)), Footer: footer(r.Run),
		Sections: []html.Section{
			{Title: "Estimates across fits", Figures: across.plots(zeroForSlopes)},
			{Title: "Fits", Text: "For the full report of one: metrofit report DIR --group LABEL --out FILE", Tables: []html.Table{statuses}},
		},
	})
}

const warned = "warnings"

func zeroForSlopes(variable string) float64 {
	if isSlope(variable) {
		return 0
	}
	return math.NaN()
}

func batchVerdict(run result.Run, counts map[string]int, total int) html.Verdict {
	passed, failed := counts[result.StatusOK]+counts[warned], counts[result.StatusFailed]
	v := html.Verdict{Grade: html.Good, Headline: fmt.Sprintf("%d of %d fits passed their checks", passed, total), Warnings: run.Warnings, Notes: run.Notes,
		Facts: []string{fmt.Sprintf("Failed: %d. Skipped as too thin: %d. Passed with warnings: %d.", failed, counts[result.StatusSkipped], counts[warned])}}
	if run.Status != result.StatusOK {
		v.Grade = html.Bad
	} else if failed+counts[warned]+len(run.Warnings) > 0 {
		v.Grade = html.Doubted
	}
	return v
}
