package cell

import (
	"math"
	"math/rand/v2"
	"strconv"
	"strings"
	"testing"
)

func agreesWithStrconv(t *testing.T, text string) {
	t.Helper()
	want, err := strconv.ParseFloat(strings.Replace(text, ",", ".", 1), 64)
	valid := err == nil && strings.Trim(text, "0123456789+-.,eE") == "" && !strings.Contains(text, "_")
	if got, _, ok := Number([]byte(text)); ok != valid || ok && math.Float64bits(got) != math.Float64bits(want) {
		t.Fatalf("%q gave %v, %v; want %v, %v", text, got, ok, want, valid)
	}
}

func TestNumbersRoundAsStrconvDoes(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for range 50_000 {
		value := random.NormFloat64() * math.Pow(10, float64(random.IntN(24)-10))
		agreesWithStrconv(t, strconv.FormatFloat(value, "fge"[random.IntN(3)], random.IntN(22)-1, 64))
	}
}

func FuzzNumber(f *testing.F) {
	for _, seed := range strings.Fields("-0 +.5 5. . - 1,5 1e 1e999 1E-3 9007199254740993 18446744073709551617 0.1234567:9 0.1234567/9 Inf 0x10 1_0") {
		f.Add(seed)
	}
	f.Fuzz(agreesWithStrconv)
}

func TestMarks(t *testing.T) {
	for text, want := range map[string]Marks{
		"12": 0, "1.234": Point, "-123,456": Comma, "0,234": Comma | SureComma,
		"1234.567": Point | SurePoint, "1,23": Comma | SureComma, "1,234e3": Comma | SureComma,
	} {
		if _, got, _ := Number([]byte(text)); got != want {
			t.Errorf("%q has marks %04b, want %04b", text, got, want)
		}
	}
}

func TestFormatted(t *testing.T) {
	for text, want := range map[string]float64{"1,234.5": 1234.5, "−1 234": -1234, "1'234": 1234, "12,34,567": 1234567, "1,23": 0, "1.234,5": 0, "1_000": 0} {
		if got, ok := Formatted(text, Point); ok != (want != 0) || ok && got != want {
			t.Errorf("%q gave %v, %v", text, got, ok)
		}
	}
}

func TestDates(t *testing.T) {
	for want, texts := range map[string][]string{
		"2020-04-03":            {"2020-04-03", "2020/4/3", "3.4.2020", "3 April 2020", "03-APR-2020", "Apr 3, 2020", "2020-04-03T02:00:00+02:00"},
		"2020-04-03 18:30:00.5": {"2020-04-03 18:30:00.5", "3.4.2020 6:30:00.5 pm", "2020-04-03 18:30:00.500 UTC", "2020-04-03 17:30:00.5-01"},
		"no date":               {"1-2-10", "plot 3 2020", "10 20 2020", "2020-04", "1.2.10", "meadow"},
	} {
		for _, text := range texts {
			got := "no date"
			if dayFirst, monthFirst, shaped := Date(text); shaped && dayFirst == monthFirst {
				got = FormatDate(dayFirst)
			} else if shaped {
				got = "unclear"
			}
			if got != want {
				t.Errorf("%q gave %s, want %s", text, got, want)
			}
		}
	}
}

func FuzzDate(f *testing.F) {
	for _, seed := range []string{"2020-04-03T02:00:00+02:00", "Apr 3, 2020", "3/4/2020 6:30 PM"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		days, _, shaped := Date(text)
		if !shaped || math.IsNaN(days) || math.Abs(days) > 300_000 {
			return
		}
		if again, _, _ := Date(FormatDate(days)); !(math.Abs(again-days) < 1e-7) {
			t.Errorf("%q is %v, but comes back as %v", text, days, again)
		}
	})
}
