package columnar

import (
	"bufio"
	"errors"
	"io"
	"sync"

	"github.com/apache/arrow/go/v15/parquet"
	"github.com/apache/arrow/go/v15/parquet/compress"
	"github.com/apache/arrow/go/v15/parquet/file"
	"github.com/apache/arrow/go/v15/parquet/metadata"
	"github.com/apache/arrow/go/v15/parquet/schema"
)

// parquetColumn is one leaf of a file, through all its row groups.
type parquetColumn struct {
	contents *io.SectionReader
	groups   []*metadata.RowGroupMetaData
	leaf     int
	*schema.Column
}

// pager holds the buffers for reading pages. They are reused, since garbage
// would be left to grow as large as the columns before it was collected.
type pager struct {
	file.PageReader
	stream *bufio.Reader
	page   pageBuffer
	// present has a 1 for each row of a page that has a value.
	present, indices []uint32
}

var pagers = sync.Pool{New: func() any { return &pager{stream: bufio.NewReaderSize(nil, 64<<10)} }}

// pageBuffer is an allocator that gives each page the memory of the one before.
type pageBuffer struct {
	bytes []byte
	most  int64
}

func (p *pageBuffer) Allocate(size int) []byte {
	const padding = 64
	if int64(size) > p.most+padding {
		panic("a page is larger than its column")
	}
	p.bytes = sized(p.bytes, size)
	return p.bytes
}

func (p *pageBuffer) Reallocate(size int, _ []byte) []byte { return p.Allocate(size) }

func (p *pageBuffer) Free([]byte) {}

func sized[T any](buffer []T, length int) []T {
	if length > cap(buffer) {
		return make([]T, length, length+length/8)
	}
	return buffer[:length]
}

func (p *pager) open(contents *io.SectionReader, chunk *metadata.ColumnChunkMetaData) (err error) {
	codec := chunk.Compression()
	if _, err := compress.GetCodec(codec); err != nil {
		return CodecError(codec.String())
	}
	start := chunk.DataPageOffset()
	if first := chunk.DictionaryPageOffset(); chunk.HasDictionaryPage() && first > 0 {
		start = min(start, first)
	}
	p.stream.Reset(io.NewSectionReader(contents, start, chunk.TotalCompressedSize()))
	p.page.most = chunk.TotalUncompressedSize()
	if p.PageReader == nil {
		p.PageReader, err = file.NewPageReader(p.stream, chunk.NumValues(), codec, &p.page, nil)
	} else {
		p.Reset(p.stream, chunk.NumValues(), codec, nil)
	}
	return err
}

func decodeColumn[T float64 | int32](column parquetColumn, to target[T]) error {
	p := pagers.Get().(*pager)
	defer pagers.Put(p)
	d := decoder[T]{pager: p, target: to, physical: column.PhysicalType(), width: column.width(), optional: column.MaxDefinitionLevel() > 0}
	rest := to.out
	for _, group := range column.groups {
		rows := group.NumRows()
		if rows == 0 {
			continue
		}
		chunk, err := group.ColumnChunk(column.leaf)
		if err != nil {
			return err
		}
		if err := p.open(column.contents, chunk); err != nil {
			return err
		}
		if err := d.chunk(rest[:rows:len(rest)]); err != nil {
			return err
		}
		rest = rest[rows:]
	}
	return nil
}

// width is the size of a value in bytes, or 0 if that varies.
func (c parquetColumn) width() int {
	switch physical := c.PhysicalType(); physical {
	case parquet.Types.ByteArray:
		return 0
	case parquet.Types.FixedLenByteArray:
		return c.TypeLength()
	default:
		return physical.ByteSize()
	}
}

// chunk fills out, to the last row, from the pages of one row group.
func (d *decoder[T]) chunk(out []T) error {
	d.dictionary = d.dictionary[:0]
	for d.Next() {
		page := d.Page()
		count, data := int(page.NumValues()), page.Data()
		data = data[:len(data):len(data)]
		if _, ok := page.(*file.DictionaryPage); ok {
			if count > len(data) {
				return errCounts
			}
			d.dictionary = sized(d.dictionary, count)
			d.plain(data, d.dictionary)
			continue
		}
		if count > len(out) {
			return errCounts
		}
		if err := d.dataPage(page, data, out[:count]); err != nil {
			return err
		}
		out = out[count:]
	}
	if d.Err() == nil && len(out) > 0 {
		return errCounts
	}
	return d.Err()
}

func (d *decoder[T]) dataPage(page file.Page, data []byte, out []T) error {
	var levels []byte
	switch p := page.(type) {
	case *file.DataPageV2:
		data = data[p.RepetitionLevelByteLen():]
		levels, data = cut(data, int(p.DefinitionLevelByteLen()))
	case *file.DataPageV1:
		if d.optional && p.DefinitionLevelEncoding() != parquet.Encodings.RLE {
			return errors.New("its missing values are marked in an obsolete way")
		}
		if d.optional {
			levels, data = lengthPrefixed(data)
		}
	}
	values := len(out)
	if d.optional && !oneRunOfOnes(levels, values) {
		d.present, values = sized(d.present, len(out)), 0
		unpackHybrid(levels, 1, d.present)
		for _, level := range d.present {
			values += int(level & 1)
		}
	}
	if values > 0 {
		if err := d.values(parquet.Encoding(page.Encoding()), data, out[:values]); err != nil {
			return err
		}
	}
	// Spread the values over their rows, from the back, until no gap is left.
	for row := len(out) - 1; row >= values; row-- {
		if d.present[row]&1 == 0 {
			out[row] = d.missing
		} else {
			values--
			out[row] = out[values]
		}
	}
	return nil
}
