package output

import (
	"fmt"
	"io"
	"math"

	"metrofit/output/result"
)

// Source is a file that can be read in any order.
type Source interface {
	io.ReadSeeker
	io.ReaderAt
}

// Selection picks part of a table. The zero value picks all of it.
type Selection struct {
	// Columns are returned in this order. Nil means all.
	Columns []string
	// Rows are read from row From, which counts from zero. No Rows means to the end.
	From, Rows int
}

// decoder reads a file in chunks, which are row groups or record batches.
type decoder interface {
	chunks() int
	seek(chunk int) (rows int, err error)
	// read appends rows from..to of one column of the current chunk.
	read(into *result.Column, index, from, to int) error
}

// Decode reads a Parquet or Arrow file that this package wrote.
func Decode(source Source, format Format, selection Selection) (table result.Table, err error) {
	defer func() {
		if cause := recover(); cause != nil { // The library panics on some damaged files.
			table, err = result.Table{}, fmt.Errorf("the table is damaged: %v", cause)
		}
	}()
	var file decoder
	var fields []field
	switch format {
	case Parquet:
		file, fields, err = newParquetDecoder(source)
	case Arrow:
		file, fields, err = newArrowDecoder(source)
	default:
		err = fmt.Errorf("tables are not read back from %s", format)
	}
	if err != nil {
		return table, err
	}
	return selection.read(file, fields)
}

func (s Selection) read(file decoder, fields []field) (result.Table, error) {
	chosen, indexes, err := s.choose(fields)
	if err != nil {
		return result.Table{}, err
	}
	table, end := emptyTable(chosen), math.MaxInt
	if s.Rows > 0 {
		end = s.From + s.Rows
	}
	for chunk, start := 0, 0; chunk < file.chunks() && start < end; chunk++ {
		rows, err := file.seek(chunk)
		if err != nil {
			return result.Table{}, err
		}
		from, to := max(s.From-start, 0), min(end-start, rows)
		if start += rows; from >= to {
			continue
		}
		for i, index := range indexes {
			if err := file.read(&table.Columns[i], index, from, to); err != nil {
				return result.Table{}, err
			}
		}
		table.Rows += to - from
	}
	if table.Rows < s.Rows {
		return result.Table{}, fmt.Errorf("the table ends before row %d", end)
	}
	return table, nil
}

func (s Selection) choose(fields []field) (chosen []field, indexes []int, err error) {
	known := make(map[string]int, len(fields))
	for i, f := range fields {
		known[f.name] = i
		if s.Columns == nil {
			chosen, indexes = append(chosen, f), append(indexes, i)
		}
	}
	for _, name := range s.Columns {
		i, ok := known[name]
		if !ok {
			return nil, nil, fmt.Errorf("the table has no column %s", name)
		}
		chosen, indexes = append(chosen, fields[i]), append(indexes, i)
	}
	return chosen, indexes, nil
}
