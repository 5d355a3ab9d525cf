package table

import (
	"bytes"
	"compress/gzip"
	"encoding/csv"
	"fmt"
	"math/rand/v2"
	"runtime"
	"strconv"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"

	"metrofit/internal/problem"
	"metrofit/internal/table/delimited"
)

const clean = "n,depth (m),site\n3,1.5,forêt\n4,-2,wet meadow\n"

func gzipped(text string) string {
	var packed bytes.Buffer
	w := gzip.NewWriter(&packed)
	fmt.Fprint(w, text)
	w.Close()
	return packed.String()
}

func TestFormsOfOneTable(t *testing.T) {
	utf16, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(strings.ReplaceAll(clean, ",", "\t"))
	for name, text := range map[string]string{
		"clean":               clean,
		"no last line end":    strings.TrimSpace(clean),
		"Excel":               "\ufeff" + strings.ReplaceAll(clean, "\n", "\r\n"),
		"old Mac":             strings.ReplaceAll(clean, "\n", "\r"),
		"UTF-16":              utf16,
		"gzip":                gzipped(clean),
		"semicolons":          "sep=;\nn;depth (m);site\n3;1,5;forêt\n4;-2;wet meadow\n",
		"title, empty rows":   "Toads,,\nn,2 ponds\n,,\nn,depth (m),site\n3,1.5,forêt\n\n,,\n4,-2,wet meadow\n,,\n",
		"case and padding":    " N , Depth  (m)\u00a0,SITE\n 3 , 1.5 , forêt\n4,-2, \"wet meadow \" \n",
		"decomposed accent":   strings.ReplaceAll(clean, "ê", "e\u0302"),
		"write.csv":           "\"\",\"n\",\"depth (m)\",\"site\"\n\"1\",3,1.5,\"forêt\"\n\"2\",4,-2,\"wet meadow\"\n",
		"write.table":         "\"n\" \"depth (m)\" \"site\"\n\"1\" 3 1.5 \"forêt\"\n\"2\" 4 -2 \"wet meadow\"\n",
		"trailing delimiters": "n,depth (m),site\n3,1.5,forêt,\n4,-2,wet meadow,\n",
		"odd unused column":   "n,depth (m),site,x,x\n3,1.5,forêt,5\" pipe,<1\n4,-2,wet meadow,\"a,\n\"\"b\"\"\",2\n",
	} {
		t.Run(name, func(t *testing.T) {
			wantTable(t, holding(t, text, Request{Columns: []string{"site", "n", "depth (m)"}}), "n:N=3|4 depth (m):N=1.5|-2 site:T=forêt|wet meadow")
		})
	}
}

func TestWhatColumnsHold(t *testing.T) {
	labels := Request{Labels: []string{"a"}}
	for _, c := range []struct {
		text    string
		request Request
		want    string
	}{
		{"a,b\nTRUE,yes\nfalse,No\n,NA\n", Request{}, "a:L=TRUE|FALSE|NA b:L=TRUE|FALSE|NA"},
		{"a,b\nT,F\nF,F\n", Request{}, "a:L=TRUE|FALSE b:T=F|F"},
		{"a\nyes\nno\n", labels, "a:T=yes|no"},
		{"a\n007\n7\n7.0\n1e+05\n9007199254740993\n1.10\n", labels, "a:T=007|7|7|100000|9007199254740993|1.10"},
		{"a\n03\nB\nC\n", Request{}, "a:T=03|B|C"},
		{"a\n<5\n5-10\n>10\n", Request{}, "a:T=<5|5-10|>10"},
		{"a\n1\n\"\"\n\n2\n", Request{}, "a:N=1|NA|2"},
		{"a\n1,5\n2,25\n", Request{}, "a:N=1.5|2.25"},
		{"a;b\n1,234;0,5\n", Request{}, "a:N=1.234 b:N=0.5"},
		{"a,b\n\"1,234.5\",1.234\n\"2,000\",−1\n", Request{}, "a:N=1234.5|2000 b:N=1.234|-1"},
		{"a;b\n1.234;1,234\n", Request{Decimal: ","}, "a:N=1234 b:N=1.234"},
		{"a;b\n1.234;1,234\n", Request{Decimal: "."}, "a:N=1.234 b:N=1234"},
		{"a,b\n-999.0,?\n1,x\n?,NA\n", Request{NA: []string{"-999", "?"}}, "a:N=NA|1|NA b:T=NA|x|NA"},
		{"a,b\n03/04/2020,03/04/2020\n13/04/2020,4/13/2020 6:00 PM\n", Request{}, "a:D=2020-04-03|2020-04-13 b:D=2020-03-04|2020-04-13 18:00:00"},
		{"a:b\n1:for\xeat\n", Request{Delimiter: ":", Encoding: "latin1"}, "a:N=1 b:T=forêt"},
		{"Title\n\n,a,b\n0,1,2\n", Request{}, "a:N=1 b:N=2"},
		{"a,A\n1,2\n", Request{Columns: []string{"A"}}, "A:N=2"},
		{"a,b\n1,2\n", Request{Columns: []string{"A", "a"}}, "A:N=1 a:N=1"},
		{"y,k,Alpha,R\n1,2,3,4\n", Request{Columns: []string{"y"}, Optional: []string{"K", "k", "alpha", "Y", "beta"}}, "y:N=1 k:N=2 alpha:N=3"},
	} {
		t.Run(c.text, func(t *testing.T) { wantTable(t, holding(t, c.text, c.request), c.want) })
	}
}

func TestRefusals(t *testing.T) {
	packed := gzipped(strings.Repeat(clean, 9))
	for _, c := range []struct {
		text    string
		request Request
		words   string
	}{
		{"depth,b\n1,2\n<1,2\n", Request{Columns: []string{"dept", "b", "depth"}}, `d.csv:1|did you mean "depth"|d.csv:3|"<1"|data.factors|data.na`},
		{"a\n<1\n<1\n<1\n#DIV/0!\n2\n", Request{}, `d.csv:2|"<1"|d.csv:5|#DIV/0!`},
		{"a\n1%\n2%\n3%\n4%\n5%\n6%\n7%\n8%\n9%\n10%\n11%\n", Request{}, "not a number"},
		{"a\nwet\nWet\nwet\n", Request{}, `d.csv:3|"Wet"|only in case`},
		{"a,b\n\"1,234\",1.5\n", Request{}, "d.csv:2|ambiguous|data.decimal"},
		{"a;b\n1.234;1\n", Request{}, "ambiguous|1234"},
		{"a;b\n1.5;1\n2,5;1\n3.5;1\n", Request{}, `d.csv:3|decimal mark`},
		{"a\n03/04/2020\n05/06/2020\n", Request{}, "ambiguous|YYYY-MM-DD"},
		{"a\n13/04/20\n", Request{}, "four-digit year"},
		{"a\n2021-02-29\n2021-01-01\nlater\n", Request{}, "d.csv:2|valid date|d.csv:4|otherwise dates"},
		{"a,b,a\n1,2,3\n", Request{Columns: []string{"a"}}, "columns 1 and 3"},
		{"a,b\n1,\"x\ny\"\n\n2\n3,4,5\n6,7\n", Request{}, "d.csv:5|has 1|d.csv:6|has 3"},
		{"a,b\n1,x\n2,\"y\n3,z\n", Request{}, "d.csv:3|quote"},
		{"a,b\n1,x\n2,\"\n3,\"\n4,y\n", Request{}, "d.csv:3|quote"},
		{"a,b\n1,x\n2,for\xeat\n", Request{}, "d.csv:3|data.encoding"},
		{"a\n\x81\n", Request{Encoding: "shift_jis"}, "d.csv:2|shift_jis"},
		{"a,b\nx,1\ny,2\nTotal,3\n", Request{}, "d.csv:4|total"},
		{"a\n1\n2\n3\n4\n5\n6\n7\n8\n36\n", Request{}, "d.csv:10|total"},
		{"a,b\n", Request{}, "no rows"},
		{"", Request{}, "empty"},
		{packed[:len(packed)-5], Request{}, "gzip|incomplete"},
		{"\xd0\xcf\x11\xe0", Request{}, ".xls"},
		{clean, Request{Encoding: "klingon", Delimiter: "ab", Decimal: ";"}, "data.encoding|data.delimiter|data.decimal"},
		{strings.Repeat("x", delimited.LongestRecord+1), Request{}, "d.csv:1|limit of 8 MiB"},
		{"a\n1\n\"" + strings.Repeat("x\n", delimited.LongestRecord), Request{}, "d.csv:3|limit of 8 MiB"},
		{strings.Repeat("a,", mostColumns) + "b\n", Request{Columns: []string{"b"}}, "limit of 100000"},
	} {
		t.Run(c.words, func(t *testing.T) { wantRefusal(t, holding(t, c.text, c.request), c.words) })
	}
}

func TestSpellingWarningsAndOwnNA(t *testing.T) {
	table := mustRead(t, holding(t, " Site \nwet\nNA\nWet\n", Request{All: true, Labels: []string{"site"}, NA: []string{""}}))
	site := table.Column("site")
	if site.Spelling != "Site" || fmt.Sprint(site.Levels) != "[NA Wet wet]" || !strings.Contains(fmt.Sprint(table.Warnings), "only in case") {
		t.Errorf("got %+v with warnings %q", site, table.Warnings)
	}
}

// The reference is what encoding/csv was given to write, over many blocks and batches.
func TestLongFileOnAnyNumberOfCores(t *testing.T) {
	const rows = 40_000
	random := rand.New(rand.NewPCG(1, 2))
	var text bytes.Buffer
	text.WriteString("x,note,late\n")
	w := csv.NewWriter(&text)
	records, lines, line := make([][]string, rows), make([]int, rows), 2
	for row := range records {
		if random.IntN(500) == 0 {
			text.WriteString("\n")
			line++
		}
		note, late := []string{"plain", "a, b", "two\nlines", `say "x"`}[random.IntN(4)], "01"
		if row > 200 {
			late = "plot" + strconv.Itoa(row%7)
		}
		records[row], lines[row] = []string{strconv.FormatFloat(random.NormFloat64(), 'f', -1, 64), note, late}, line
		if err := w.WriteAll(records[row : row+1]); err != nil {
			t.Fatal(err)
		}
		line += 1 + strings.Count(note, "\n")
	}
	request := holding(t, text.String(), Request{})
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(0))
	for _, cores := range []int{1, 3} {
		runtime.GOMAXPROCS(cores)
		table := mustRead(t, request)
		if table.Rows != rows {
			t.Fatalf("got %d rows", table.Rows)
		}
		for row, record := range records {
			for i, c := range table.Columns {
				if c.Label(row) != record[i] || table.Place(row).Line != lines[row] {
					t.Fatalf("row %d: got %q at %v, want %q on line %d", row, c.Label(row), table.Place(row), record[i], lines[row])
				}
			}
		}
	}
}

func TestCellsAreNotAllocated(t *testing.T) {
	const rows = 50_000
	request := holding(t, "x,y,site\n"+strings.Repeat("0.12345678901234567,NA,\"wet\"\n", rows), Request{})
	if count := testing.AllocsPerRun(1, func() { mustRead(t, request) }); count > rows/10 {
		t.Errorf("%v allocations for %d rows", count, rows)
	}
}

func FuzzText(f *testing.F) {
	for _, seed := range []string{clean, "a;b\r\n1,5;\"x\"\"\"\r\n", "t\n\na\tb\n3 Jan 2020\tyes\n", "a b\n\"1\" 2 3\n\"2\" 4 5\n", "a,b,\n1,2\n"} {
		f.Add(seed, true)
	}
	path := holding(f, "", Request{}).Path
	f.Fuzz(func(t *testing.T, text string, all bool) {
		table, err := Read(t.Context(), Request{Path: write(t, path, text), Columns: []string{"a"}, All: all, Labels: []string{"b"}})
		checkOutcome(t, table, err)
	})
}

// checkOutcome accepts a problem, or a table whose every cell can be shown.
func checkOutcome(t *testing.T, table *Table, err error) {
	t.Helper()
	if err != nil {
		if problem.In(err) == nil {
			t.Fatalf("%v is not a problem", err)
		}
		return
	}
	for _, c := range table.Columns {
		if len(c.Numbers)+len(c.Codes) != table.Rows {
			t.Fatalf("%+v does not have %d rows", c, table.Rows)
		}
	}
	show(table)
}
