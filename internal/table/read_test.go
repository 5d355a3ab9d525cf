package table

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"github.com/apache/arrow/go/v15/parquet"
	"github.com/apache/arrow/go/v15/parquet/compress"
	"github.com/apache/arrow/go/v15/parquet/file"
	"github.com/apache/arrow/go/v15/parquet/schema"

	"metrofit/internal/problem"
)

func TestPartsAndPlaces(t *testing.T) {
	folder := t.TempDir()
	write(t, filepath.Join(folder, "year=2020/site=a%2Fb/part.csv"), "x,plot\n1,1\n\n2,2\n")
	second := write(t, filepath.Join(folder, "year=2021/site=__HIVE_DEFAULT_PARTITION__/part.csv"), "Plot;x\nA;3,5\nB;4\nC;5\n")
	for _, name := range []string{"_SUCCESS", ".part.csv.crc", "_temporary/site=c/part.csv"} {
		write(t, filepath.Join(folder, name), "junk")
	}
	for _, path := range []string{folder, filepath.Join(folder, "*", "*", "*.csv"), filepath.Join(folder, "year=*")} {
		wantTable(t, Request{Path: path, All: true, Labels: []string{"x"}},
			"x:T=1|2|3.5|4|5 plot:T=1|2|A|B|C year:N=2020|2020|2021|2021|2021 site:T=a/b|a/b|NA|NA|NA")
	}
	taken := mustRead(t, Request{Path: folder, Columns: []string{"plot"}}).Take([]int32{4, 3, 1}).Take([]int32{1, 2})
	if taken.Place(0) != (problem.Place{File: second, Line: 3}) || taken.Place(1).Line != 4 || taken.Position(0) != 3 ||
		show(taken) != "plot:T=B|2" || len(taken.Column("plot").Levels) != 5 {
		t.Errorf("got %s at %v and %v", show(taken), taken.Place(0), taken.Place(1))
	}
	write(t, filepath.Join(folder, "z.csv"), "x\n1\n")
	wantRefusal(t, Request{Path: folder, Columns: []string{"plot"}}, `z.csv:1|no column "plot"`)
	wantRefusal(t, Request{Path: filepath.Join(folder, "zz.csv")}, `does not exist|"z.csv"`)
	wantRefusal(t, Request{Path: filepath.Join(folder, "*.parquet")}, "no data file")
}

func TestPartsOfDifferentFormats(t *testing.T) {
	folder := t.TempDir()
	write(t, filepath.Join(folder, "1.parquet"), string(fixture(t, "delta.parquet")))
	write(t, filepath.Join(folder, "2.csv"), string(fixture(t, "table.csv")))
	table := mustRead(t, Request{Path: folder, All: true})
	var first, second []int32
	for row := range int32(table.Rows / 2) {
		first, second = append(first, row), append(second, row+int32(table.Rows/2))
	}
	want := show(mustRead(t, Request{Path: "testdata/table.csv", All: true}))
	if show(table.Take(first)) != want || show(table.Take(second)) != want || table.Place(299).Row != 300 {
		t.Errorf("the halves differ from the table, or row 300 is at %v", table.Place(299))
	}
}

func TestFingerprint(t *testing.T) {
	of := func(name, contents, path string) string {
		folder := t.TempDir()
		write(t, filepath.Join(folder, name), contents)
		sum, err := Fingerprint(t.Context(), filepath.Join(folder, path))
		if err != nil {
			t.Fatal(err)
		}
		return sum
	}
	// The example of FIPS 180-2.
	if sum := of("f", "abc", "f"); sum != "ba7816bf8f01cfea414140de5dae2223b00361a396177a9cb410ff61f20015ad" {
		t.Errorf("got %s", sum)
	}
	if sum := of("k=1/f", "abc", ""); sum != of("k=1/g", "abc", "") || sum == of("k=2/f", "abc", "") || sum == of("k=1/f", "abd", "") {
		t.Error("the fingerprint of parts must follow their contents and folder values alone")
	}
}

func TestParseDate(t *testing.T) {
	// as.numeric(as.Date("2020-04-25")) in R.
	for _, text := range []string{"2020-04-25", "25/04/2020", " 4/25/2020"} {
		if days, err := ParseDate(text); days != 18377 || err != nil {
			t.Errorf("%q gave %v, %v", text, days, err)
		}
	}
	for text, word := range map[string]string{"03/04/2020": "ambiguous", "2021-02-29": "not a date", "soon": "not a date"} {
		if _, err := ParseDate(text); !strings.Contains(fmt.Sprint(err), word) {
			t.Errorf("%q gave %v", text, err)
		}
	}
}

func benchmarkRead(b *testing.B, request Request) {
	b.ReportAllocs()
	for b.Loop() {
		mustRead(b, request)
	}
}

func BenchmarkCSV(b *testing.B) {
	for _, size := range [][2]int{{20, 3}, {5000, 25}, {1_000_000, 21}} {
		b.Run(fmt.Sprintf("%dx%d", size[0], size[1]), func(b *testing.B) {
			random := rand.New(rand.NewPCG(5, 6))
			var names []string
			for column := range size[1] {
				names = append(names, fmt.Sprint("x", column))
			}
			text := []byte(strings.Join(names, ",") + "\n")
			for range size[0] {
				for range names {
					text = append(strconv.AppendFloat(text, random.NormFloat64(), 'g', 15, 64), ',')
				}
				text[len(text)-1] = '\n'
			}
			benchmarkRead(b, holding(b, string(text), Request{Columns: names}))
		})
	}
}

// BenchmarkParquet reads a million rows by 21 columns, written as R's arrow writes them.
func BenchmarkParquet(b *testing.B) {
	const rows, columns = 1_000_000, 21
	var fields schema.FieldList
	for column := range columns {
		fields = append(fields, schema.NewFloat64Node(fmt.Sprint("x", column), parquet.Repetitions.Optional, -1))
	}
	out, err := os.Create(filepath.Join(b.TempDir(), "d.parquet"))
	if err != nil {
		b.Fatal(err)
	}
	w := file.NewParquetWriter(out, schema.MustGroup(schema.NewGroupNode("schema", parquet.Repetitions.Required, fields, -1)),
		file.WithWriterProps(parquet.NewWriterProperties(parquet.WithCompression(compress.Codecs.Snappy))))
	group, random := w.AppendRowGroup(), rand.New(rand.NewPCG(7, 8))
	values, present := make([]float64, rows), make([]int16, rows)
	for range columns {
		for row := range values {
			values[row], present[row] = random.NormFloat64(), 1
		}
		column, err := group.NextColumn()
		if err == nil {
			_, err = column.(*file.Float64ColumnChunkWriter).WriteBatch(values, present, nil)
		}
		if err != nil {
			b.Fatal(err)
		}
	}
	if err := errors.Join(group.Close(), w.Close()); err != nil {
		b.Fatal(err)
	}
	benchmarkRead(b, Request{Path: out.Name(), All: true})
}
