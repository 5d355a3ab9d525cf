package predict

import (
	"encoding/binary"
	"math"
	"strconv"

	"metrofit/internal/table"
	"metrofit/output/result"
)

func columnsOf(t *table.Table, names []string) []*table.Column {
	columns := make([]*table.Column, len(names))
	for i, name := range names {
		columns[i] = t.Column(name)
	}
	return columns
}

// appendKey appends a row's values, in a form that the other rows of the file have no bearing on.
func appendKey(key []byte, columns []*table.Column, row int) []byte {
	for _, c := range columns {
		switch {
		case c.Missing(row):
			key = append(key, 0)
		case c.Kind == table.Text:
			label := c.Label(row)
			key = append(binary.AppendUvarint(key, uint64(1+len(label))), label...)
		default:
			// Adding zero turns -0 into 0.
			key = binary.LittleEndian.AppendUint64(append(key, 1), math.Float64bits(c.Numbers[row]+0))
		}
	}
	return key
}

// carried is a column that is copied into the predictions.
type carried struct {
	*table.Column
	// numbers has the value of each level where all are plain whole numbers, such as the years of a factor.
	numbers []float64
}

func newCarried(c *table.Column) carried {
	var numbers []float64
	for _, level := range c.Levels {
		value, err := strconv.ParseInt(level, 10, 54)
		if err != nil || strconv.FormatInt(value, 10) != level {
			return carried{Column: c}
		}
		numbers = append(numbers, float64(value))
	}
	return carried{c, numbers}
}

func (c carried) at(rows []int32) result.Column {
	if c.Kind != table.Number && c.numbers == nil {
		return labelsAt(c.Column, rows)
	}
	values := make([]float64, len(rows))
	for i, row := range rows {
		switch {
		case c.Missing(int(row)):
			values[i] = math.NaN()
		case c.Kind == table.Number:
			values[i] = c.Numbers[row]
		default:
			values[i] = c.numbers[c.Codes[row]]
		}
	}
	return result.Column{Name: c.Name, Floats: values}
}

func labelsAt(c *table.Column, rows []int32) result.Column {
	labels := make([]string, len(rows))
	for i, row := range rows {
		if !c.Missing(int(row)) {
			labels[i] = c.Label(int(row))
		}
	}
	return result.Column{Name: c.Name, Strings: labels}
}

// keyColumns name some predictions, each by its first row and the number of rows that it combines.
func (d *Data) keyColumns(firsts, sizes []int32) (columns []result.Column) {
	for _, c := range columnsOf(d.keys, d.by) {
		columns = append(columns, labelsAt(c, firsts))
	}
	if d.options.Aggregate == nil {
		numbers := make([]int32, len(firsts))
		for i, row := range firsts {
			numbers[i] = row + 1
		}
		columns = append(columns, result.Column{Name: ".row", Ints: numbers})
	}
	for _, c := range d.carried {
		columns = append(columns, c.at(firsts))
	}
	if d.options.Aggregate != nil {
		columns = append(columns, result.Column{Name: ".rows", Ints: append([]int32{}, sizes...)})
	}
	return columns
}
