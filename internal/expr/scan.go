package expr

import (
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	"metrofit/internal/problem"
)

// end is the kind of the token after the last. Punctuation is scanned as an Operator.
const end Kind = -1

type token struct {
	kind  Kind
	text  string
	value float64
	// bare marks a name without backticks, which may be a word such as and.
	bare     bool
	from, to int
}

func (t token) is(symbol string) bool { return t.kind == Operator && t.text == symbol }

// Longer symbols stand before their prefixes.
var symbols = []string{
	"%in%", "%/%", "%%", "**", "==", "!=", "<=", ">=", "&&", "||",
	"<", ">", "&", "|", "!", "~", "+", "-", "*", "/", "^", ":", "(", ")", ",", "=",
}

// source is the text being read; it words the problems found in it.
type source string

func (s source) problem(at int, cause, remedy string) error {
	const context = 30
	before, after := []rune(s[:at]), []rune(s[at:])
	excerpt := string(before[max(0, len(before)-context):]) + string(after[:min(len(after), context)])
	if len(before) > context {
		excerpt = "..." + excerpt
	}
	if len(after) > context {
		excerpt += "..."
	}
	return problem.New("%s at column %d of %q", cause, len(before)+1, excerpt).Fix("%s", remedy)
}

// scan returns the first token at or after a position.
func (s source) scan(at int) (token, error) {
	rest := strings.TrimLeftFunc(string(s[at:]), unicode.IsSpace)
	at = len(s) - len(rest)
	first, _ := utf8.DecodeRuneInString(rest)
	switch {
	case rest == "":
		return token{kind: end, from: at, to: at}, nil
	case startsNumber(rest):
		return s.number(at)
	case first == '"' || first == '\'':
		return s.quoted(at, String)
	case first == '`':
		name, err := s.quoted(at, Name)
		if err != nil {
			return name, err
		}
		return s.indexed(name)
	case startsName(first):
		text := rest[:len(rest)-len(strings.TrimLeftFunc(rest, continuesName))]
		return s.indexed(token{kind: Name, text: text, bare: true, from: at, to: at + len(text)})
	}
	for _, symbol := range symbols {
		if strings.HasPrefix(rest, symbol) {
			return token{kind: Operator, text: symbol, from: at, to: at + len(symbol)}, nil
		}
	}
	return token{}, s.problem(at, "unexpected "+strconv.QuoteRune(first), strayRemedy(first))
}

func strayRemedy(stray rune) string {
	switch stray {
	case '“', '”', '‘', '’':
		return "use straight quotes"
	case '−', '–', '—':
		return "use the plain minus sign, -"
	case '$':
		return "write the column's name alone"
	case '[':
		return "write a set of values as c(1, 2)"
	}
	return "remove it, or put a name that holds it in backticks"
}

func startsName(r rune) bool { return unicode.IsLetter(r) || r == '.' || r == '_' }

func continuesName(r rune) bool { return startsName(r) || unicode.IsNumber(r) || unicode.IsMark(r) }

func startsNumber(text string) bool { return digits(strings.TrimPrefix(text, ".")) > 0 }

// digits counts the digits with which a text begins.
func digits(text string) int { return len(text) - len(strings.TrimLeft(text, "0123456789")) }

func (s source) number(at int) (token, error) {
	rest := string(s[at:])
	if startsDate(rest) {
		return token{}, s.problem(at, "a date without quotes would be read as arithmetic",
			`write it as "2020-01-31", or put spaces around the operators`)
	}
	length := digits(rest)
	if strings.HasPrefix(rest[length:], ".") {
		length += 1 + digits(rest[length+1:])
	}
	if exponent := rest[length:]; len(exponent) > 1 && (exponent[0] == 'e' || exponent[0] == 'E') {
		marks := 1
		if exponent[1] == '+' || exponent[1] == '-' {
			marks++
		}
		if n := digits(exponent[marks:]); n > 0 {
			length += marks + n
		}
	}
	value, err := strconv.ParseFloat(rest[:length], 64)
	if err != nil {
		return token{}, s.problem(at, "the number is too large", "keep it under 1e308")
	}
	if strings.HasPrefix(rest[length:], "L") { // R's mark of an integer
		length++
	}
	return token{kind: Number, value: value, from: at, to: at + length}, nil
}

// startsDate recognises three runs of digits around one separator, with a year first or last.
func startsDate(text string) bool {
	first := digits(text)
	if first == 0 || first == len(text) || (text[first] != '-' && text[first] != '/') {
		return false
	}
	second := digits(text[first+1:])
	rest, separated := strings.CutPrefix(text[first+1+second:], text[first:first+1])
	third := digits(rest)
	short := func(n int) bool { return n == 1 || n == 2 }
	return separated && short(second) && (first == 4 && short(third) || short(first) && third == 4)
}

// quoted reads up to the closing quote. A backslash escapes the quote or itself.
func (s source) quoted(at int, kind Kind) (token, error) {
	quote := s[at]
	var text strings.Builder
	for i := at + 1; i < len(s); i++ {
		switch {
		case s[i] == quote && kind == Name && text.Len() == 0:
			return token{}, s.problem(at, "the name is empty", "write it between the backticks")
		case s[i] == quote:
			return token{kind: kind, text: text.String(), from: at, to: i + 1}, nil
		case s[i] == '\\' && i+1 < len(s) && (s[i+1] == quote || s[i+1] == '\\'):
			i++
		}
		text.WriteByte(s[i])
	}
	return token{}, s.problem(at, "the quote is never closed", "add the closing "+string(quote))
}

// indexed joins a name to the brackets after it, as in r_site[north, Intercept].
func (s source) indexed(name token) (token, error) {
	rest, opened := strings.CutPrefix(string(s[name.to:]), "[")
	if !opened {
		return name, nil
	}
	inside, _, closed := strings.Cut(rest, "]")
	if !closed {
		return name, s.problem(name.to, "the bracket is never closed", "add the closing ]")
	}
	indices := strings.Split(inside, ",")
	for i := range indices {
		indices[i] = strings.TrimSpace(indices[i])
	}
	name.text += "[" + strings.Join(indices, ",") + "]"
	name.to += len(inside) + len("[]")
	return name, nil
}
