package xlsx

import (
	"math"
	"regexp"
	"strings"
	"time"

	"metrofit/internal/table/cell"
)

// shown is how a cell's format presents a number. Nothing else tells a date from one.
type shown int

const (
	asNumber shown = iota
	asDate
	asClock
)

func (w *Workbook) readStyles(part string) error {
	type format struct {
		ID   int    `xml:"numFmtId,attr"`
		Code string `xml:"formatCode,attr"`
	}
	var styles struct {
		Custom []format `xml:"numFmts>numFmt"`
		Cells  []format `xml:"cellXfs>xf"`
	}
	err := w.unmarshal(part, &styles)
	literals := regexp.MustCompile(`"[^"]*"|[\\_*].|\[[^\]]*\]|general`)
	custom := map[int]shown{}
	for _, f := range styles.Custom {
		custom[f.ID] = shownByCode(literals.ReplaceAllString(strings.ToLower(f.Code), ""))
	}
	for _, f := range styles.Cells {
		style, ok := custom[f.ID]
		if !ok {
			style = shownByID(f.ID)
		}
		w.styles = append(w.styles, style)
	}
	return err
}

func shownByCode(code string) shown {
	switch {
	case strings.ContainsAny(code, "yd"):
		return asDate
	case strings.ContainsAny(code, "hs:"):
		return asClock
	case strings.Contains(code, "m"):
		return asDate
	}
	return asNumber
}

// shownByID knows the formats that are built in; those from 27 and from 50 are East Asian.
func shownByID(id int) shown {
	switch {
	case id >= 18 && id <= 21, id == 32, id == 33, id >= 45 && id <= 47:
		return asClock
	case id >= 14 && id <= 22, id >= 27 && id <= 36, id >= 50 && id <= 58:
		return asDate
	}
	return asNumber
}

// moment writes a serial number as the date or the time of day that its style shows, if it can be one.
func (w *Workbook) moment(serial float64, style shown) (string, bool) {
	const year10000 = 2958466
	switch {
	case style == asNumber || serial < 0 || serial >= year10000:
		return "", false
	case style == asClock && serial < 1:
		return time.Unix(int64(math.Round(serial*86400)), 0).UTC().Format(time.TimeOnly), true
	case w.from1904:
		return cell.FormatDate(serial - 24107), true
	case serial < 61:
		// Excel counts a 29 February 1900 that never was.
		return cell.FormatDate(serial - 25568), true
	}
	return cell.FormatDate(serial - 25569), true
}
