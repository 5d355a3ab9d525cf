package preprocess

import (
	"math"
	"slices"
	"time"

	"metrofit/internal/table"
	"metrofit/internal/table/cell"
)

const secondsPerDay = 24 * 60 * 60

// Clock turns the values of the time column into whole steps.
type Clock struct {
	// Unit is "" for numbers, whose step is 1, and otherwise a unit of the calendar, such as "month".
	Unit string `json:"unit,omitempty"`
	// Origin is the time of step zero.
	Origin float64 `json:"origin"`
}

// calendar lists the steps of dates, longest first.
var calendar = []struct {
	unit            string
	months, seconds float64
}{
	{"year", 12, 0}, {"quarter", 3, 0}, {"month", 1, 0},
	{"week", 0, 7 * secondsPerDay}, {"day", 0, secondsPerDay}, {"hour", 0, 3600},
	{"half hour", 0, 1800}, {"quarter hour", 0, 900}, {"ten minutes", 0, 600}, {"five minutes", 0, 300},
	{"minute", 0, 60}, {"second", 0, 1},
}

// learnClock takes, for dates, the longest unit on which all of them fall.
func learnClock(column *table.Column) *Clock {
	clock := &Clock{Origin: summarize(column.Numbers, nil).Min}
	if column.Kind != table.Date {
		return clock
	}
	for _, step := range calendar {
		clock.Unit = step.unit
		if !slices.ContainsFunc(column.Numbers, func(value float64) bool {
			_, whole := clock.step(value)
			return !whole && !math.IsNaN(value)
		}) {
			break
		}
	}
	return clock
}

func (c *Clock) length() (months, seconds float64) {
	for _, step := range calendar {
		if step.unit == c.Unit {
			return step.months, step.seconds
		}
	}
	return 0, 0
}

// step returns the step of a time, and whether it falls on one.
func (c *Clock) step(value float64) (int64, bool) {
	steps := value - c.Origin
	switch months, seconds := c.length(); {
	case seconds > 0:
		steps = math.Round(steps*secondsPerDay) / seconds
	case months > 0:
		from, to := instant(c.Origin), instant(value)
		if from.Day() != to.Day() && (!endsMonth(from) || !endsMonth(to)) || (to.Unix()-from.Unix())%secondsPerDay != 0 {
			return 0, false
		}
		steps = float64(12*(to.Year()-from.Year())+int(to.Month()-from.Month())) / months
	}
	whole := math.Round(steps)
	return int64(whole), math.Abs(steps-whole) < 1e-9 && math.Abs(whole) < 1<<53
}

// time is the inverse of step.
func (c *Clock) time(step int64) float64 {
	switch months, seconds := c.length(); {
	case seconds > 0:
		return c.Origin + float64(step)*seconds/secondsPerDay
	case months > 0:
		origin, ahead := instant(c.Origin), int(step)*int(months)
		if endsMonth(origin) {
			return cell.Days(origin.AddDate(0, 0, 1).AddDate(0, ahead, -1))
		}
		return cell.Days(origin.AddDate(0, ahead, 0))
	}
	return c.Origin + float64(step)
}

func instant(days float64) time.Time {
	return time.Unix(int64(math.Round(days*secondsPerDay)), 0).UTC()
}

func endsMonth(t time.Time) bool { return t.AddDate(0, 0, 1).Day() == 1 }
