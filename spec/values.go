package spec

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"strconv"
	"strings"
	"time"
)

// Entry is one name in a Map, with its value.
type Entry[T any] struct {
	Name  string
	Value T
}

// Map keeps names in the order in which the user wrote them. Its JSON is an object.
type Map[T any] []Entry[T]

// Get returns the value of a name.
func (m Map[T]) Get(name string) (value T, found bool) {
	for _, entry := range m {
		if entry.Name == name {
			return entry.Value, true
		}
	}
	return value, false
}

func (Map[T]) ordered() {}

// MarshalJSON writes the entries in order.
func (m Map[T]) MarshalJSON() ([]byte, error) {
	members := make([][]byte, len(m))
	for i, entry := range m {
		object, err := json.Marshal(map[string]T{entry.Name: entry.Value})
		if err != nil {
			return nil, err
		}
		members[i] = object[1 : len(object)-1]
	}
	return fmt.Appendf(nil, "{%s}", bytes.Join(members, []byte(","))), nil
}

// UnmarshalJSON reads the entries in order.
func (m *Map[T]) UnmarshalJSON(text []byte) error {
	*m = nil
	decoder := json.NewDecoder(bytes.NewReader(text))
	if opening, err := decoder.Token(); err != nil || opening != json.Delim('{') {
		return fmt.Errorf("%.20s is not a JSON object", text)
	}
	for decoder.More() {
		name, err := decoder.Token()
		if err != nil {
			return err
		}
		entry := Entry[T]{Name: fmt.Sprint(name)}
		if err := decoder.Decode(&entry.Value); err != nil {
			return err
		}
		*m = append(*m, entry)
	}
	return nil
}

// Levels orders a factor's levels as they were written. It is empty for the default order.
type Levels []string

// Choices are the values that a matrix gives one key, each written as it would be after --set.
type Choices []string

// Selection is everything, nothing, or some names. The zero value leaves it to the default.
type Selection struct {
	All, None bool
	Names     []string
}

// Any reports whether anything is selected.
func (s Selection) Any() bool { return s.All || len(s.Names) > 0 }

// MarshalJSON writes true, false or the names.
func (s Selection) MarshalJSON() ([]byte, error) {
	if len(s.Names) > 0 {
		return json.Marshal(s.Names)
	}
	return json.Marshal(s.All)
}

// UnmarshalJSON reads true, false or the names.
func (s *Selection) UnmarshalJSON(text []byte) error {
	*s = Selection{All: string(text) == "true", None: string(text) == "false"}
	if s.All || s.None {
		return nil
	}
	return json.Unmarshal(text, &s.Names)
}

// Duration is a time.Duration that is written as text, such as 1h30m.
type Duration time.Duration

// MarshalText writes the duration with its units.
func (d Duration) MarshalText() ([]byte, error) { return []byte(time.Duration(d).String()), nil }

// UnmarshalText reads a positive duration.
func (d *Duration) UnmarshalText(text []byte) error {
	parsed, err := time.ParseDuration(strings.ReplaceAll(string(text), " ", ""))
	if err != nil || parsed <= 0 {
		return errors.New("write a time with the units s, m or h, such as 90s or 2h30m")
	}
	*d = Duration(parsed)
	return nil
}

// Allowance is a count of fits, or a percentage of them.
type Allowance struct {
	Count   int
	Percent float64
}

// Of returns how many of a total number of fits are allowed.
func (a Allowance) Of(total int) int {
	return a.Count + int(math.Floor(a.Percent*float64(total)/100+slack))
}

// MarshalText writes 3 or 2%.
func (a Allowance) MarshalText() ([]byte, error) {
	if a.Percent > 0 {
		return fmt.Appendf(nil, "%g%%", a.Percent), nil
	}
	return fmt.Append(nil, a.Count), nil
}

// UnmarshalText reads 3 or 2%.
func (a *Allowance) UnmarshalText(text []byte) (err error) {
	var read Allowance
	if share, isShare := strings.CutSuffix(string(text), "%"); isShare {
		read.Percent, err = strconv.ParseFloat(strings.TrimSpace(share), 64)
	} else {
		read.Count, err = strconv.Atoi(share)
	}
	if err != nil || read.Count < 0 || !(0 <= read.Percent && read.Percent <= 100) {
		return errors.New("write a count such as 3, or a share such as 2%")
	}
	*a = read
	return nil
}

// slack keeps a quotient such as 0.3/0.1 from being rounded down a whole step.
const slack = 1e-9

// size is a float because the range of an unchecked axis can hold any number of points.
func (a Axis) size() float64 {
	if a.Values != nil {
		return float64(len(a.Values))
	}
	return math.Floor((a.To-a.From)/a.By+slack) + 1
}

// Points lists the points of an axis that has been validated.
func (a Axis) Points() []float64 {
	if a.Values != nil {
		return a.Values
	}
	points := make([]float64, int(a.size()))
	for i := range points {
		points[i] = min(a.From+float64(i)*a.By, a.To)
	}
	return points
}
