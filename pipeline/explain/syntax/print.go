package syntax

import (
	"cmp"
	"fmt"
	"math"
	"strconv"
	"strings"
	"unicode"

	"metrofit/internal/expr"
)

// Dialect is a way to print expressions. The zero value prints them in R's syntax.
type Dialect struct {
	// Digits rounds numbers. The default is 15.
	Digits int
	// Word prints a name, and Numeral adjusts a printed number. Either may be nil.
	Word, Numeral func(string) string
	// Spelling renames functions and operators.
	Spelling map[string]string
	// Forms print an operation through a format, whose arguments are in parentheses unless they are atoms.
	Forms map[string]string
	// TeX sets subscripts, powers and fractions as LaTeX does.
	TeX bool
}

// How tightly each operation binds.
const (
	disjunction = iota
	conjunction
	comparison
	sum
	product
	sign
	power
	atom
)

func (d Dialect) strength(n Node) int {
	switch {
	case n.Kind == expr.Number && n.Value < 0:
		return sign
	case n.Kind != expr.Operator || n.Text == Subscript || d.Forms[n.Text] != "":
		return atom
	case len(n.Args) == 1:
		return sign
	}
	switch n.Text {
	case "^", ":":
		return power
	case "*", "/", ".*", "./", "%%", "%/%":
		return product
	case "+", "-":
		return sum
	case "&", "&&":
		return conjunction
	case "|", "||":
		return disjunction
	}
	return comparison
}

// Print writes an expression on one line.
func (d Dialect) Print(n Node) string { return strings.Join(d.Terms(n), " ") }

// Terms writes an expression in the pieces between which a line may break.
func (d Dialect) Terms(n Node) []string {
	level := d.strength(n)
	if len(n.Args) != 2 || level >= sign || d.TeX && n.Text == "/" {
		return []string{d.unit(n)}
	}
	var terms []string
	switch left := n.Args[0]; {
	case d.strength(left) == level && level != comparison:
		terms = d.Terms(left)
	case level == product && Is(left, "-") && len(left.Args) == 1:
		terms = []string{d.Print(left)}
	default:
		terms = []string{d.operand(left, level+1)}
	}
	right := d.operand(n.Args[1], level+1)
	if d.strength(n.Args[1]) == sign {
		right = d.operand(n.Args[1], atom)
	} else if n.Text == "*" && n.Args[0].Kind == expr.Number && Is(n.Args[1], "*") {
		right = d.Print(n.Args[1])
	}
	return append(terms, d.spell(n.Text)+" "+right)
}

func (d Dialect) unit(n Node) string {
	switch form := d.Forms[n.Text]; {
	case n.Kind == expr.Number:
		return d.Number(n.Value)
	case n.Kind == expr.String:
		return d.word(`"` + n.Text + `"`)
	case n.Kind == expr.Name:
		return d.word(n.Text)
	case form != "":
		args := make([]any, len(n.Args))
		for i, arg := range n.Args {
			args[i] = d.operand(arg, atom)
		}
		return fmt.Sprintf(form, args...)
	case n.Kind == expr.Call:
		return d.word(d.spell(n.Text)) + d.enclose(d.List(n.Args))
	case len(n.Args) == 1:
		if operand := n.Args[0]; n.Text == "-" && d.strength(operand) == product && d.strength(operand.Args[0]) == atom {
			return "-" + d.Print(operand)
		}
		return d.spell(n.Text) + d.operand(n.Args[0], atom)
	case d.TeX:
		return d.typeset(n)
	case n.Text == Subscript:
		return d.operand(n.Args[0], atom) + "[" + d.List(n.Args[1:]) + "]"
	}
	return d.operand(n.Args[0], atom) + n.Text + d.operand(n.Args[1], atom)
}

func (d Dialect) typeset(n Node) string {
	switch n.Text {
	case Subscript:
		return "{" + d.Print(n.Args[0]) + "}_{" + d.List(n.Args[1:]) + "}"
	case "/":
		return `\frac{` + d.Print(n.Args[0]) + "}{" + d.Print(n.Args[1]) + "}"
	case "^":
		return "{" + d.operand(n.Args[0], atom) + "}^{" + d.Print(n.Args[1]) + "}"
	}
	return d.operand(n.Args[0], atom) + n.Text + d.operand(n.Args[1], atom)
}

// List writes arguments, with commas between.
func (d Dialect) List(args []Node) string {
	texts := make([]string, len(args))
	for i, arg := range args {
		if texts[i] = d.Print(arg); arg.Keyword != "" {
			texts[i] = d.word(arg.Keyword) + " = " + texts[i]
		}
	}
	return strings.Join(texts, ", ")
}

// Number writes a number.
func (d Dialect) Number(value float64) string {
	value, _ = strconv.ParseFloat(strconv.FormatFloat(value, 'g', cmp.Or(d.Digits, 15), 64), 64)
	text := strconv.FormatFloat(value, 'g', -1, 64)
	// An index must be written as an integer, and Stan's integers have 32 bits.
	if value == math.Trunc(value) && math.Abs(value) < 1e7 {
		text = strconv.Itoa(int(value))
	}
	if d.Numeral != nil {
		return d.Numeral(text)
	}
	return text
}

func (d Dialect) operand(n Node, least int) string {
	if d.strength(n) < least {
		return d.enclose(d.Print(n))
	}
	return d.Print(n)
}

func (d Dialect) enclose(text string) string {
	if d.TeX {
		return `\left(` + text + `\right)`
	}
	return "(" + text + ")"
}

func (d Dialect) spell(operation string) string {
	if spelled, ok := d.Spelling[operation]; ok {
		return spelled
	}
	return operation
}

func (d Dialect) word(text string) string {
	if d.Word != nil {
		return d.Word(text)
	}
	return text
}

// Printable replaces line breaks and other control characters, with which a name could leave its line.
func Printable(text string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsPrint(r) {
			return r
		}
		return ' '
	}, text)
}

// Wrap joins terms into lines of about a width, in bytes.
func Wrap(terms []string, width int) (lines []string) {
	for _, term := range terms {
		if last := len(lines) - 1; last >= 0 && len(lines[last])+len(term) < width {
			lines[last] += " " + term
		} else {
			lines = append(lines, term)
		}
	}
	return lines
}
