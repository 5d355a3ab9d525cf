// Package delimited splits CSV and its relatives into fields without copying them, and into
// blocks of whole records that can be parsed side by side. encoding/csv can do neither.
package delimited

import "bytes"

// Dialect is how a file separates its fields and its lines.
type Dialect struct{ Delimiter, Newline byte }

// End is what follows a field.
type End int

// A field is followed by another, or is the Last of its record, or has a quote that is not closed.
const (
	More End = iota
	Last
	Unclosed
)

// Field returns the text of the field at b[at], without quotes or padding, and where the next begins.
func (d Dialect) Field(b []byte, at int) (text []byte, next int, end End) {
	for at < len(b) && b[at] == ' ' {
		at++
	}
	stop, closing := at, -1
	if at < len(b) && b[at] == '"' {
		if closing = closingQuote(b, at); closing < 0 {
			return nil, len(b), Unclosed
		}
		stop = closing
	}
	for stop < len(b) && b[stop] != d.Delimiter && b[stop] != d.Newline {
		stop++
	}
	text, next, end = bytes.TrimSpace(b[at:stop]), min(stop+1, len(b)), Last
	if stop < len(b) && b[stop] == d.Delimiter {
		end = More
	}
	switch {
	case closing < 0:
	case at+len(text) == closing+1:
		text = bytes.TrimSpace(text[1 : len(text)-1])
		if bytes.IndexByte(text, '"') >= 0 {
			text = bytes.ReplaceAll(text, []byte(`""`), []byte(`"`))
		}
	case bytes.IndexByte(text, d.Newline) >= 0:
		// Text follows the closing quote, so that quote more likely opens a later field.
		end = Unclosed
	}
	return text, next, end
}

func closingQuote(b []byte, opening int) int {
	for at := opening + 1; ; at += 2 {
		skip := bytes.IndexByte(b[at:], '"')
		if skip < 0 {
			return -1
		}
		if at += skip; at+1 == len(b) || b[at+1] != '"' {
			return at
		}
	}
}

// MostFields is the limit on the fields of a record.
const MostFields = 100_000

// Record appends the fields of the record at b[at], up to one past the limit.
// It reports false if a quote is not closed.
func (d Dialect) Record(fields [][]byte, b []byte, at int) (_ [][]byte, next int, ok bool) {
	for {
		text, next, end := d.Field(b, at)
		if len(fields) <= MostFields {
			fields = append(fields, text)
		}
		if at = next; end != More {
			return fields, next, end == Last
		}
	}
}

// Lines counts the line ends in b.
func (d Dialect) Lines(b []byte) int { return bytes.Count(b, []byte{d.Newline}) }

// wholeRecords returns the length of the complete records that b starts with. It goes from quote
// to quote, and agrees with Field that only a quote at the start of a field opens anything.
func (d Dialect) wholeRecords(b []byte) int {
	whole := 0
	for at := 0; ; at++ {
		quote := len(b)
		if skip := bytes.IndexByte(b[at:], '"'); skip >= 0 {
			quote = at + skip
		}
		if last := bytes.LastIndexByte(b[at:quote], d.Newline); last >= 0 {
			whole = at + last + 1
		}
		if at = quote; at == len(b) {
			return whole
		}
		if d.startsField(b, at) {
			if at = closingQuote(b, at); at < 0 {
				return whole
			}
		}
	}
}

func (d Dialect) startsField(b []byte, at int) bool {
	for at > 0 && b[at-1] == ' ' && d.Delimiter != ' ' {
		at--
	}
	return at == 0 || b[at-1] == d.Delimiter || b[at-1] == d.Newline
}
