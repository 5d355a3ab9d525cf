// Package xlsx reads the values in an Excel workbook as rows of text.
package xlsx

import (
	"archive/zip"
	"encoding/xml"
	"errors"
	"fmt"
	"io"
	"path"
	"strings"
)

// LargestPart is the limit on one unpacked part of a workbook, in bytes.
const LargestPart = 1 << 30

// Reasons why a sound ZIP archive is not read.
var (
	ErrNoWorkbook = errors.New("no workbook")
	ErrTooLarge   = errors.New("part too large")
)

// Sheet is one worksheet.
type Sheet struct {
	Name   string
	Hidden bool
	part   string
}

// Workbook is an open file.
type Workbook struct {
	Sheets []Sheet

	parts   map[string]*zip.File
	strings []string
	// styles tell how each cell format shows a number.
	styles   []shown
	from1904 bool
}

// Open reads what the sheets of a workbook share.
func Open(contents io.ReaderAt, size int64) (*Workbook, error) {
	archive, err := zip.NewReader(contents, size)
	if err != nil && !errors.Is(err, zip.ErrInsecurePath) {
		return nil, err
	}
	w := &Workbook{parts: map[string]*zip.File{}}
	for _, file := range archive.File {
		w.parts[strings.ToLower(strings.ReplaceAll(file.Name, `\`, "/"))] = file
	}
	if w.parts["xl/workbook.xml"] == nil {
		return nil, ErrNoWorkbook
	}
	var links struct {
		Relationship []struct {
			ID     string `xml:"Id,attr"`
			Type   string `xml:",attr"`
			Target string `xml:",attr"`
		}
	}
	if err := w.unmarshal("xl/_rels/workbook.xml.rels", &links); err != nil {
		return nil, err
	}
	sheetParts := map[string]string{}
	for _, link := range links.Relationship {
		part, absolute := strings.CutPrefix(link.Target, "/")
		if !absolute {
			part = path.Join("xl", part)
		}
		switch path.Base(link.Type) {
		case "worksheet":
			sheetParts[link.ID] = part
		case "sharedStrings":
			err = w.decode(part, w.readStrings)
		case "styles":
			err = w.readStyles(part)
		}
		if err != nil {
			return nil, err
		}
	}
	return w, w.readSheetList(sheetParts)
}

func (w *Workbook) decode(part string, use func(*xml.Decoder) error) error {
	file := w.parts[strings.ToLower(part)]
	if file == nil {
		return fmt.Errorf("%s is missing", part)
	}
	if file.UncompressedSize64 > LargestPart {
		return ErrTooLarge
	}
	contents, err := file.Open()
	if err != nil {
		return err
	}
	defer contents.Close()
	return use(xml.NewDecoder(contents))
}

func (w *Workbook) unmarshal(part string, into any) error {
	return w.decode(part, func(d *xml.Decoder) error { return d.Decode(into) })
}

func (w *Workbook) readSheetList(parts map[string]string) error {
	var book struct {
		Properties struct {
			From1904 bool `xml:"date1904,attr"`
		} `xml:"workbookPr"`
		Sheets []struct {
			Name  string `xml:"name,attr"`
			State string `xml:"state,attr"`
			ID    string `xml:"id,attr"`
		} `xml:"sheets>sheet"`
	}
	err := w.unmarshal("xl/workbook.xml", &book)
	w.from1904 = book.Properties.From1904
	for _, sheet := range book.Sheets {
		if part, ok := parts[sheet.ID]; ok {
			w.Sheets = append(w.Sheets, Sheet{sheet.Name, sheet.State != "" && sheet.State != "visible", part})
		}
	}
	return err
}

func (w *Workbook) readStrings(d *xml.Decoder) error {
	return eachElement(d, func(element xml.StartElement) error {
		if element.Name.Local != "si" {
			return nil
		}
		text, _, err := valueWithin(d)
		w.strings = append(w.strings, text)
		return err
	})
}

// eachElement visits every opening tag. visit may consume the element's contents.
func eachElement(d *xml.Decoder, visit func(xml.StartElement) error) error {
	for {
		token, err := d.RawToken()
		if errors.Is(err, io.EOF) {
			return nil
		}
		if element, ok := token.(xml.StartElement); ok {
			err = visit(element)
		}
		if err != nil {
			return err
		}
	}
}

// valueWithin consumes a cell or a string, and joins its text apart from formulas and phonetic guides.
// pending reports a formula whose result was never stored.
func valueWithin(d *xml.Decoder) (text string, pending bool, err error) {
	var joined []byte
	wanted, phonetic := false, false
	for depth := 1; depth > 0; {
		token, err := d.RawToken()
		if err != nil {
			return "", false, err
		}
		switch t := token.(type) {
		case xml.StartElement:
			name := t.Name.Local
			depth, phonetic, pending = depth+1, phonetic || name == "rPh", pending || name == "f"
			wanted = !phonetic && (name == "v" || name == "t")
		case xml.EndElement:
			depth, wanted, phonetic = depth-1, false, phonetic && t.Name.Local != "rPh"
		case xml.CharData:
			if wanted {
				joined = append(joined, t...)
			}
		}
	}
	// Excel escapes a carriage return in this way.
	return strings.TrimSpace(strings.ReplaceAll(string(joined), "_x000D_", "\r")), pending && len(joined) == 0, nil
}
