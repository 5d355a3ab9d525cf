package table

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"metrofit/internal/problem"
)

func write(t testing.TB, path, contents string) string {
	t.Helper()
	if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
		t.Fatal(err)
	}
	if err := os.WriteFile(path, []byte(contents), 0o644); err != nil {
		t.Fatal(err)
	}
	return path
}

// holding points a request at a new file. It asks for every column if it names none.
func holding(t testing.TB, contents string, request Request) Request {
	t.Helper()
	request.Path = write(t, filepath.Join(t.TempDir(), "d.csv"), contents)
	request.All = request.All || request.Columns == nil
	return request
}

func mustRead(t testing.TB, request Request) *Table {
	t.Helper()
	table, err := Read(t.Context(), request)
	if err != nil {
		t.Fatal(err)
	}
	return table
}

// show writes a table as "name:kind=a|b name:kind=c|d".
func show(table *Table) string {
	var columns []string
	for _, c := range table.Columns {
		labels := make([]string, table.Rows)
		for row := range labels {
			labels[row] = c.Label(row)
		}
		columns = append(columns, fmt.Sprintf("%s:%c=%s", c.Name, "NLDT"[c.Kind], strings.Join(labels, "|")))
	}
	return strings.Join(columns, " ")
}

func wantTable(t *testing.T, request Request, want string) {
	t.Helper()
	if got := show(mustRead(t, request)); got != want {
		t.Errorf("got  %.300s\nwant %.300s", got, want)
	}
}

// wantRefusal expects a problem whose message has each of the |-separated words.
func wantRefusal(t *testing.T, request Request, words string) {
	t.Helper()
	_, err := Read(t.Context(), request)
	if problem.In(err) == nil {
		t.Fatalf("got %v, want a problem", err)
	}
	for word := range strings.SplitSeq(words, "|") {
		if !strings.Contains(err.Error(), word) {
			t.Errorf("%q lacks %q", err, word)
		}
	}
}
