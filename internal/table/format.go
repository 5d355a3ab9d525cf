package table

import (
	"context"
	"errors"
	"io"
	"io/fs"
	"path/filepath"
	"strings"

	"metrofit/internal/problem"
	"metrofit/internal/table/columnar"
)

// readFile goes by a file's first bytes, since names mislead.
func (l *loader) readFile(ctx context.Context) error {
	contents, err := l.file.Open(ctx)
	if err != nil {
		return err
	}
	defer contents.Close()
	file := io.NewSectionReader(contents, 0, l.file.Size)
	var magic [8]byte
	if _, err := file.ReadAt(magic[:], 0); err != nil && !errors.Is(err, io.EOF) {
		return err
	}
	starts := func(prefix string) bool { return strings.HasPrefix(string(magic[:]), prefix) }
	switch extension := strings.ToLower(filepath.Ext(l.file.Name)); {
	case starts("PAR1\x15") || starts("PAR1") && extension == ".parquet":
		return l.damaged("Parquet", l.readTyped(ctx, file, columnar.OpenParquet))
	case starts("ARROW1\x00"):
		return l.damaged("Arrow", l.readTyped(ctx, file, columnar.OpenArrow))
	case starts("\xff\xff\xff\xff"):
		return l.damaged("Arrow", l.readTyped(ctx, file, columnar.OpenArrowStream))
	case starts("PK\x03\x04"):
		return l.readWorkbook(ctx, file)
	case starts("\x1f\x8b"):
		return l.damaged("gzip", l.readDelimited(ctx, file, true))
	case starts("\xd0\xcf\x11\xe0"):
		return l.refuse("this is an .xls workbook, or one with a password").Fix("save it as .xlsx or CSV, without a password")
	case starts("FEA1\x00"):
		return l.refuse("this is version 1 of Feather").Fix("save it as version 2, or as Parquet")
	case extension == ".parquet" || extension == ".arrow" || extension == ".feather" || extension == ".xlsx":
		return l.damaged(extension[1:], errors.New("it does not start as one"))
	}
	return l.readDelimited(ctx, file, false)
}

// damaged blames the file for a decoder's error, unless the disk caused it.
func (l *loader) damaged(format string, err error) error {
	if _, ofDisk := errors.AsType[*fs.PathError](err); err == nil || ofDisk || errors.Is(err, errOverBudget) || problem.In(err) != nil {
		return err
	}
	return l.refuse("this %s file is damaged or incomplete (%v)", format, err).Fix("write or copy it again")
}
