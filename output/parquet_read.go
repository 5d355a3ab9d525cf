package output

import (
	"fmt"
	"io"
	"math"
	"slices"

	"github.com/apache/arrow/go/v15/parquet"
	"github.com/apache/arrow/go/v15/parquet/file"

	"metrofit/output/result"
)

type parquetDecoder struct {
	file   *file.Reader
	group  *file.RowGroupReader
	levels []int16
}

func newParquetDecoder(source Source) (decoder, []field, error) {
	reader, err := file.NewParquetReader(source)
	if err != nil {
		return nil, nil, err
	}
	kinds := map[parquet.Type]kind{
		parquet.Types.Double: floatKind, parquet.Types.Int32: intKind, parquet.Types.ByteArray: stringKind,
	}
	fields := make([]field, reader.MetaData().Schema.NumColumns())
	for i := range fields {
		column := reader.MetaData().Schema.Column(i)
		kind, ok := kinds[column.PhysicalType()]
		if !ok {
			return nil, nil, fmt.Errorf("column %s has type %s", column.Name(), column.PhysicalType())
		}
		fields[i] = field{column.Name(), kind}
	}
	return &parquetDecoder{file: reader}, fields, nil
}

func (d *parquetDecoder) chunks() int { return d.file.NumRowGroups() }

func (d *parquetDecoder) seek(chunk int) (int, error) {
	d.group = d.file.RowGroup(chunk)
	return int(d.group.NumRows()), nil
}

func (d *parquetDecoder) read(into *result.Column, index, from, to int) error {
	reader, err := d.group.Column(index)
	if err != nil {
		return err
	}
	d.levels = slices.Grow(d.levels[:0], to)[:to]
	var rows int64
	var present int
	switch reader := reader.(type) {
	case *file.Float64ColumnChunkReader:
		values := make([]float64, to)
		rows, present, err = reader.ReadBatch(int64(to), values, d.levels, nil)
		if err == nil && int(rows) == to {
			spread(values, d.levels, present)
			present = to
		}
		into.Floats = extend(into.Floats, values, from)
	case *file.Int32ColumnChunkReader:
		values := make([]int32, to)
		_, present, err = reader.ReadBatch(int64(to), values, d.levels, nil)
		into.Ints = extend(into.Ints, values, from)
	case *file.ByteArrayColumnChunkReader:
		present, err = d.readStrings(reader, into, from, to)
	}
	if err == nil && present != to {
		err = io.ErrUnexpectedEOF
	}
	return err
}

// readStrings takes one value at a time, because the library reuses a page's memory for the next page.
func (d *parquetDecoder) readStrings(reader *file.ByteArrayColumnChunkReader, into *result.Column, from, to int) (int, error) {
	value, text := make([]parquet.ByteArray, 1), ""
	for row := range to {
		if _, n, err := reader.ReadBatch(1, value, d.levels, nil); err != nil || n == 0 {
			return row, err
		}
		if text != string(value[0]) {
			text = string(value[0])
		}
		if row >= from {
			into.Strings = append(into.Strings, text)
		}
	}
	return to, nil
}

// spread moves the present values, which come packed at the front, to their rows.
func spread(values []float64, levels []int16, present int) {
	for row := len(values) - 1; row >= present; row-- {
		if levels[row] == 0 {
			values[row] = math.NaN()
		} else {
			present--
			values[row] = values[present]
		}
	}
}

// extend appends values[from:], without a copy where they are all there is.
func extend[T any](column, values []T, from int) []T {
	if len(column) == 0 && from == 0 {
		return values
	}
	return append(column, values[from:]...)
}
