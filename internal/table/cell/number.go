// Package cell reads and writes the text of single values: numbers, dates and labels.
package cell

import (
	"bytes"
	"encoding/binary"
	"regexp"
	"strconv"
	"strings"
	"sync"
)

// Marks records the decimal marks seen in numbers. A mark is sure unless it could
// as well separate thousands, as in 1,234.
type Marks uint8

// The marks.
const (
	Point Marks = 1 << iota
	SurePoint
	Comma
	SureComma
)

var powersOfTen = [...]float64{
	1, 1e1, 1e2, 1e3, 1e4, 1e5, 1e6, 1e7, 1e8, 1e9, 1e10, 1e11,
	1e12, 1e13, 1e14, 1e15, 1e16, 1e17, 1e18, 1e19,
}

// Number reads text that is one number, with either decimal mark and no grouping.
func Number(text []byte) (value float64, marks Marks, ok bool) {
	value, end, marks := ScanNumber(text, 0, true)
	return value, marks, end == len(text) && end > 0
}

// ScanNumber reads the finite number that starts at b[start], rounded as strconv rounds it, and
// returns where it ends: at start if there is none. comma allows a decimal comma.
func ScanNumber(b []byte, start int, comma bool) (value float64, end int, marks Marks) {
	if start >= len(b) {
		return 0, start, 0
	}
	// The sign is as good as random, so it is handled without a branch.
	first, sign := start, 1.0
	negative := 0
	if b[start] == '-' {
		negative = 1
	}
	first, sign = first+negative, sign-float64(2*negative)
	if b[start] == '+' {
		first++
	}
	mantissa, end := scanDigits(b, first, 0)
	whole, decimals := end-first, 0
	if end < len(b) && (b[end] == '.' || comma && b[end] == ',') {
		mark := end
		for end++; end+8 <= len(b); end += 8 {
			eight, ok := eightDigits(binary.LittleEndian.Uint64(b[end:]))
			if !ok {
				break
			}
			mantissa = mantissa*1e8 + eight
		}
		mantissa, end = scanDigits(b, end, mantissa)
		decimals, marks = end-mark-1, Point
		if decimals != 3 || whole == 0 || whole > 3 || b[first] == '0' {
			marks |= SurePoint
		}
		if b[mark] == ',' {
			marks *= Comma
		}
	}
	switch {
	case whole+decimals == 0:
		return 0, start, 0
	case end < len(b) && b[end]|0x20 == 'e':
		return scanExactly(b, start, endOfExponent(b, end), marks|marks&(Point|Comma)<<1)
	case whole+decimals >= len(powersOfTen) || mantissa > 1<<53:
		return scanExactly(b, start, end, marks)
	}
	// Both operands are exact, so the quotient is correctly rounded.
	return sign * float64(int64(mantissa)) / powersOfTen[decimals], end, marks
}

func scanDigits(b []byte, at int, value uint64) (uint64, int) {
	for ; at < len(b) && b[at]-'0' <= 9; at++ {
		value = value*10 + uint64(b[at]-'0')
	}
	return value, at
}

// eightDigits converts eight bytes at once, by merging neighbours into pairs, fours and the whole.
func eightDigits(word uint64) (uint64, bool) {
	digits := word - 0x3030303030303030
	ok := (digits|(digits+0x7676767676767676))&0x8080808080808080 == 0
	digits = (digits*10 + digits>>8) & 0x00ff00ff00ff00ff
	digits = (digits*100 + digits>>16) & 0x0000ffff0000ffff
	return (digits*10000 + digits>>32) & 0xffffffff, ok
}

func endOfExponent(b []byte, letter int) int {
	first := letter + 1
	if first < len(b) && (b[first] == '-' || b[first] == '+') {
		first++
	}
	if _, end := scanDigits(b, first, 0); end > first {
		return end
	}
	return letter
}

func scanExactly(b []byte, start, end int, marks Marks) (float64, int, Marks) {
	var scratch [32]byte
	text := append(scratch[:0], b[start:end]...)
	if marks&Comma != 0 {
		text[bytes.IndexByte(text, ',')] = '.'
	}
	value, err := strconv.ParseFloat(string(text), 64)
	if err != nil {
		return 0, start, 0
	}
	return value, end, marks
}

var grouped = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`^[-+]?[1-9]\d{0,2}((_\d{3})+|(_\d\d)+_\d{3})([.,]\d*)?$`)
})

// Formatted reads a number as a spreadsheet shows it, given its decimal mark: the
// thousands may be grouped, and the minus sign may be the typographic one.
func Formatted(text string, decimal Marks) (float64, bool) {
	separators, other := ", '’\u00a0\u202f\u2009", Comma
	if decimal == Comma {
		separators, other = "."+separators[1:], Point
	}
	if strings.Contains(text, "_") {
		return 0, false
	}
	text = strings.Map(func(r rune) rune {
		switch {
		case r == '−':
			return '-'
		case strings.ContainsRune(separators, r):
			return '_'
		}
		return r
	}, text)
	value, marks, ok := Number([]byte(strings.ReplaceAll(text, "_", "")))
	return value, ok && marks&other == 0 && (!strings.Contains(text, "_") || grouped().MatchString(text))
}
