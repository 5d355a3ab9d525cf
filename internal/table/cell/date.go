package cell

import (
	"math"
	"regexp"
	"strconv"
	"strings"
	"sync"
	"time"
)

const secondsPerDay = 86400

// Days counts from 1970-01-01. Every reader goes through it, so that one instant is one number.
func Days(t time.Time) float64 {
	t = t.Round(time.Microsecond)
	return (float64(t.Unix()) + float64(t.Nanosecond())/1e9) / secondsPerDay
}

// FormatDate writes days as YYYY-MM-DD, followed by the time of day if there is one.
func FormatDate(days float64) string {
	t := time.UnixMilli(int64(math.Round(days * secondsPerDay * 1000))).UTC()
	if days == math.Floor(days) {
		return t.Format(time.DateOnly)
	}
	return t.Format("2006-01-02 15:04:05.999")
}

var datePattern = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`^(\d{1,4}|[A-Za-z]{3,9})(\.? |[-/.])(\d{1,2}|[A-Za-z]{3,9})([,.]? |[-/.])(\d{1,4})(?:(?:T|,? +)(\d\d?:\d\d.*))?$`)
})

// Date reads text that has the shape of a date, once with the day before the month and once after
// it. A reading that is impossible is NaN, as both are when the year has two digits. Where the
// spelling settles the order, the two are equal.
func Date(text string) (dayFirst, monthFirst float64, shaped bool) {
	if len(text) < len("1/1/20") || len(text) > 48 || !strings.ContainsAny(text, "0123456789") {
		return 0, 0, false
	}
	for _, layout := range []string{time.DateOnly, time.RFC3339, time.DateTime} {
		if text[4] != '-' {
			break
		}
		if t, err := time.Parse(layout, text); err == nil {
			return Days(t), Days(t), true
		}
	}
	parts := datePattern().FindStringSubmatch(text)
	if parts == nil {
		return 0, 0, false
	}
	return spelledDate(parts[1], parts[3], parts[5], parts[2], parts[6])
}

func spelledDate(a, b, c, separator, clock string) (dayFirst, monthFirst float64, shaped bool) {
	named := monthNamed(a) > 0 || monthNamed(b) > 0
	var days float64
	switch {
	case !named && (a[0] > '9' || b[0] > '9' || separator == " "):
		return 0, 0, false
	case len(a) == 4 && a[0] <= '9':
		days = civil(a, b, c, clock)
		return days, days, len(c) <= 2 && (a[0] == '1' || a[0] == '2')
	case len(c) != 4:
		return math.NaN(), math.NaN(), len(c) == 2 && (named || separator == "/" || separator == "." && len(a+b) == 4)
	case monthNamed(a) > 0:
		days = civil(c, a, b, clock)
	case named || separator[0] == '.':
		days = civil(c, b, a, clock)
	default:
		return civil(c, b, a, clock), civil(c, a, b, clock), len(a) <= 2
	}
	return days, days, true
}

func monthNamed(text string) time.Month {
	for month := time.January; month <= time.December; month++ {
		if name := month.String(); len(text) >= 3 && len(text) <= len(name) && strings.EqualFold(name[:len(text)], text) {
			return month
		}
	}
	return 0
}

func civil(year, month, day, clock string) float64 {
	y, _ := strconv.Atoi(year) // a word gives 0, which no day or month can be
	m, _ := strconv.Atoi(month)
	d, _ := strconv.Atoi(day)
	inYear := max(time.Month(m), monthNamed(month))
	at, ok := timeOfDay(clock)
	t := time.Date(y, inYear, d, at.Hour(), at.Minute(), at.Second(), at.Nanosecond(), at.Location())
	if !ok || t.Day() != d || t.Month() != inYear {
		return math.NaN()
	}
	return Days(t)
}

func timeOfDay(clock string) (time.Time, bool) {
	clock = strings.TrimSuffix(strings.ToUpper(strings.ReplaceAll(clock, " ", "")), "UTC")
	if clock == "" {
		return time.Time{}, true
	}
	for _, zone := range []string{"", "Z07:00", "Z0700", "Z07"} {
		for _, layout := range []string{"15:04:05", "15:04", "3:04:05PM", "3:04PM"} {
			if t, err := time.ParseInLocation(layout+zone, clock, time.UTC); err == nil {
				return t, true
			}
		}
	}
	return time.Time{}, false
}
