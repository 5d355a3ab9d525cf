package report

import (
	"math"
	"slices"
	"strings"
	"testing"
)

func render(t *testing.T, page Page) string {
	t.Helper()
	html, err := Render(page)
	if err != nil {
		t.Fatal(err)
	}
	return string(html)
}

func TestTextStaysText(t *testing.T) {
	const text = `"><script>`
	texts := []string{text}
	figure := Figure{Title: text, Caption: text, X: Axis{Name: text}, Y: Axis{Labels: texts}, Layers: []Layer{{Mark: Dots, Label: text, X: []float64{1}, Y: []float64{0}}}}
	html := render(t, Page{Title: text, Subtitle: text, Footer: text, Verdict: Verdict{Good, text, texts, texts, texts}, Sections: []Section{
		{text, text, text, texts, []Figure{figure}, []Table{{texts, 1, [][]string{texts}}}}}})
	if shown := strings.Count(html, "&lt;script&gt;"); strings.Contains(html, "<script") || shown != 19 {
		t.Errorf("the text is shown %d times in\n%s", shown, html)
	}
}

func TestAnyNumbersCanBeDrawn(t *testing.T) {
	for _, values := range [][]float64{nil, {0}, {5, 5}, {math.NaN(), math.Inf(1)}, {-math.MaxFloat64, math.MaxFloat64}, {1e15, 1e15 + 1}, {0, 5e-324}, {-1e299, 1e299}} {
		for _, mark := range []Mark{Line, Dots, Band, Spans} {
			html := render(t, Page{Sections: []Section{{Figures: []Figure{{Layers: []Layer{{Mark: mark, X: values, Y: values}}}}}}})
			if !strings.Contains(html, "</svg>") || strings.Contains(html, "NaN") || len(html) > 10_000 {
				t.Errorf("%s of %v gave\n%s", mark, values, html)
			}
		}
	}
}

func TestTicksAreRound(t *testing.T) {
	for want, limits := range map[string][2]float64{"0 0.2 0.4 0.6 0.8 1.0": {-0.03, 1.03}, "1990 2000 2010 2020": {1984, 2023}, "1e-06 2e-06 3e-06 4e-06": {0.5e-6, 4.5e-6}} {
		var labels []string
		for _, tick := range (Axis{}).ticks(limits[0], limits[1]) {
			labels = append(labels, tick.Label)
		}
		if got := strings.Join(labels, " "); got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}

func TestDatesGetTicksOfTheirOwn(t *testing.T) {
	for days, want := range map[float64]string{10: "1970-01-04", 400: "1970-04", 4000: "1973"} {
		if ticks := dateTicks(0, days); len(ticks) < 3 || len(ticks) > 5 || ticks[1].Label != want {
			t.Errorf("%v days got %v, want %s second", days, ticks, want)
		}
	}
}

func TestLongListsAreCut(t *testing.T) {
	html := render(t, Page{Sections: []Section{{List: slices.Repeat([]string{strings.Repeat("é", 5000)}, 5000)}}})
	if !strings.Contains(html, "and 4900 more") || len(html) > 150_000 {
		t.Errorf("the page has %d bytes", len(html))
	}
}
