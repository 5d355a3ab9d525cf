package expr

import (
	"reflect"
	"slices"
	"strings"
	"testing"

	"metrofit/internal/problem"
)

func mustParse(t *testing.T, text string) *Node {
	t.Helper()
	node, err := Parse(text)
	if err != nil {
		t.Fatal(err)
	}
	return node
}

// bracketed shows how operators grouped.
func bracketed(n *Node) string {
	if n.Kind != Operator {
		return n.String()
	}
	last := bracketed(n.Args[len(n.Args)-1])
	if len(n.Args) == 1 {
		return "{" + n.Text + last + "}"
	}
	return "{" + bracketed(n.Args[0]) + n.Text + last + "}"
}

// The groupings are those of R's ?Syntax.
var groupings = map[string]string{
	"y ~ a * b + c:d - 1":          "{y~{{{a*b}+{c:d}}-1}}",
	"~ . + (1 + x || g)":           "{~{.+(1+x||g)}}",
	"1 + x | a/b":                  "{{1+x}|{a/b}}",
	"-x^2":                         "{-{x^2}}",
	"2^-1 * 3":                     "{{2^{-1}}*3}",
	"a^b**c":                       "{a^{b^c}}",
	"-1:2":                         "{{-1}:2}",
	"a - b - c":                    "{{a-b}-c}",
	"a * b %in% 1:3":               "{a*{b%in%{1:3}}}",
	"!a == b & c | d":              "{{{!{a==b}}&c}|d}",
	"not a or or > 1 and x in y":   "{{!a}|{{or>1}&{x%in%y}}}",
	"x<-1":                         "{x<{-1}}",
	"r_g[a, Intercept] + count[1]": "{r_g[a,Intercept]+count[1]}",
}

func TestPrecedence(t *testing.T) {
	for text, want := range groupings {
		if got := bracketed(mustParse(t, text)); got != want {
			t.Errorf("%s grouped as %s, want %s", text, got, want)
		}
	}
}

var deparsed = map[string]string{
	"I(depth ^ 2)":               "I(depth^2)",
	"lag(y, 2L)":                 "lag(y,2)",
	"`depth (m)`":                "depth (m)",
	"log(`größe.cm` + .50)":      "log(größe.cm+0.5)",
	"I(x / 100000 + 1e4 + 1e-4)": "I(x/1e+05+10000+1e-04)",
	"poly(x, 2, raw = true)":     "poly(x,2,raw=TRUE)",
	`I(site == 'a "b"')`:         `I(site=="a \"b\"")`,
	"`a\\`b` + `TRUE` + `not`":   "a`b+TRUE+not",
	"`my count`[1]":              "my count[1]",
}

func TestString(t *testing.T) {
	for text, want := range deparsed {
		if got := mustParse(t, text).String(); got != want {
			t.Errorf("%s is named %s, want %s", text, got, want)
		}
	}
}

func TestNames(t *testing.T) {
	got := mustParse(t, "y ~ log(a) + poly(b, degree=2):a + (1 | 水深)").Names()
	if want := []string{"y", "a", "b", "水深"}; !slices.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}

func TestRefusals(t *testing.T) {
	for text, want := range map[string]string{
		" ":                            "empty",
		"y ~ x +":                      "ends too soon at column 8",
		"é ~ log(x":                    "never closed at column 8",
		"y ~ x)":                       "opening (",
		"y ~ water depth":              "backticks",
		"year = 2000":                  "==",
		"1 < x < 3":                    "chained",
		"x > 1,5":                      "decimals",
		"site == “a”":                  "straight quotes",
		"site == 'a":                   "closing '",
		"f(a,,b)":                      "missing",
		"day > 2020-01-31":             "date",
		"day > 3/4/2020":               "date",
		"1e999":                        "too large",
		"count[1":                      "closing ]",
		"``":                           "empty",
		"\xff":                         "UTF-8",
		strings.Repeat("(", 1000):      "nested",
		strings.Repeat("-", 1000):      "nested",
		strings.Repeat("a+", 100_000):  "too long",
		strings.Repeat("a", 2_000_000): "bytes",
	} {
		_, err := Parse(text)
		if len(problem.In(err)) != 1 || !strings.Contains(err.Error(), want) {
			t.Errorf("%.30s: got %v, want a problem with %q", text, err, want)
		}
	}
}

func TestLongFormula(t *testing.T) {
	text := "y ~ 1" + strings.Repeat(" + log(a_long_column_name):I(another^2)", 5000)
	if mustParse(t, text).Source() != text {
		t.Error("a formula of 5,000 terms did not print as it was written")
	}
}

func FuzzParse(f *testing.F) {
	for _, seeds := range []map[string]string{groupings, deparsed} {
		for text := range seeds {
			f.Add(text)
		}
	}
	f.Fuzz(func(t *testing.T, text string) {
		node, err := Parse(text)
		if err != nil {
			if problem.In(err) == nil {
				t.Fatalf("%v is not a problem", err)
			}
			return
		}
		if again := mustParse(t, node.Source()); !reflect.DeepEqual(node, again) {
			t.Fatalf("%q printed as %q, which parses differently", text, node.Source())
		}
	})
}
