// Package report renders plain data as one HTML file that needs no network and runs no script.
package report

import (
	"bytes"
	_ "embed"
	"fmt"
	"html/template"
	"slices"
	"unicode/utf8"
)

// Name is that of a report within a result.
const Name = "report.html"

// IsReport reports whether metrofit wrote a page.
func IsReport(page []byte) bool {
	return bytes.Contains(page, []byte(`<meta name="generator" content="metrofit">`))
}

// Page is a whole report.
type Page struct {
	Title, Subtitle string
	Verdict         Verdict
	Sections        []Section
	Footer          string
}

// Grade says how far a result can be trusted.
type Grade string

// The grades.
const (
	Good    Grade = "good"
	Doubted Grade = "doubted"
	Bad     Grade = "bad"
)

// Verdict comes first on the page.
type Verdict struct {
	Grade                  Grade
	Headline               string
	Facts, Warnings, Notes []string
}

// Section shows its parts in this order. One with only a title is left out.
type Section struct {
	Title, Text string
	// Code is set in a font of fixed width.
	Code    string
	List    []string
	Figures []Figure
	Tables  []Table
}

// Table has text in its first Texts columns, and numbers in the rest.
type Table struct {
	Header []string
	Texts  int
	Rows   [][]string
}

// These limits, with the callers' on figures and points, bound the size of a page.
const (
	mostRows    = 100
	mostLetters = 600
	mostCode    = 30_000
)

//go:embed report.html
var layout string

// Render returns the HTML of a page.
func Render(page Page) ([]byte, error) {
	t, err := template.New(Name).Funcs(template.FuncMap{
		"svg":   svg,
		"short": func(text string) string { return shorten(text, mostLetters) },
		"code":  func(text string) string { return shorten(text, mostCode) },
		"items": func(items []string) []string { return firstOf(items, func(more string) string { return more }) },
		"rows": func(rows [][]string) [][]string {
			return firstOf(rows, func(more string) []string { return []string{more} })
		},
	}).Parse(layout)
	if err != nil {
		return nil, err
	}
	page.Sections = slices.DeleteFunc(slices.Clone(page.Sections), func(s Section) bool {
		return len(s.Text)+len(s.Code)+len(s.List)+len(s.Figures)+len(s.Tables) == 0
	})
	var html bytes.Buffer
	err = t.Execute(&html, page)
	return html.Bytes(), err
}

// firstOf cuts a long list, and ends it with an item that says so.
func firstOf[T any](all []T, item func(string) T) []T {
	if len(all) <= mostRows {
		return all
	}
	return append(all[:mostRows:mostRows], item(fmt.Sprintf("… and %d more", len(all)-mostRows)))
}

// shorten cuts out the middle, since long names tend to differ at their ends.
func shorten(text string, most int) string {
	if utf8.RuneCountInString(text) <= most {
		return text
	}
	letters := []rune(text)
	return string(letters[:most/2]) + "…" + string(letters[len(letters)-(most-1)/2:])
}
