package expr

import (
	"fmt"
	"strings"
	"unicode/utf8"

	"metrofit/internal/problem"
)

const (
	mostBytes   = 1 << 20
	mostTokens  = 100_000
	mostNesting = 200
)

// Binding strengths, weakest first, as in R's ?Syntax.
const (
	bindsTilde = iota + 1
	bindsOr
	bindsAnd
	bindsNot
	bindsComparison
	bindsSum
	bindsProduct
	bindsPercent
	bindsColon
	bindsSign
	bindsPower
)

// Parse reads an expression with R's precedence. The words and, or, not and in become
// the operators &, |, ! and %in%, and ** becomes ^. Its error is a problem.Problem
// whose place the caller fills in.
func Parse(text string) (*Node, error) {
	switch {
	case len(text) > mostBytes:
		return nil, problem.New("the expression has %d bytes", len(text)).Fix("keep it under %d", mostBytes)
	case !utf8.ValidString(text):
		return nil, problem.New("the expression is not UTF-8 text").Fix("save it as UTF-8")
	case strings.TrimSpace(text) == "":
		return nil, problem.New("the expression is empty").Fix("write one, or remove the key")
	}
	p := parser{source: source(text)}
	if err := p.advance(); err != nil {
		return nil, err
	}
	node, err := p.expression(bindsTilde)
	if err != nil {
		return nil, err
	}
	if p.next.kind != end {
		return nil, p.unexpected()
	}
	return node, nil
}

type parser struct {
	source
	next          token
	tokens, depth int
}

func (p *parser) advance() (err error) {
	if p.tokens++; p.tokens > mostTokens {
		return p.problem(p.next.to, "the expression is too long", fmt.Sprintf("keep it under %d names and operators", mostTokens))
	}
	p.next, err = p.scan(p.next.to)
	return err
}

// infix returns the binary operator that a token spells and its strength, or zero.
func infix(t token) (string, int) {
	if t.kind != Operator && !t.bare {
		return "", 0
	}
	switch t.text {
	case "~":
		return t.text, bindsTilde
	case "|", "||":
		return t.text, bindsOr
	case "or", "OR":
		return "|", bindsOr
	case "&", "&&":
		return t.text, bindsAnd
	case "and", "AND":
		return "&", bindsAnd
	case "==", "!=", "<", "<=", ">", ">=":
		return t.text, bindsComparison
	case "+", "-":
		return t.text, bindsSum
	case "*", "/":
		return t.text, bindsProduct
	case "%%", "%/%":
		return t.text, bindsPercent
	case "%in%", "in", "IN":
		return "%in%", bindsPercent
	case ":":
		return t.text, bindsColon
	case "^", "**":
		return "^", bindsPower
	}
	return "", 0
}

// prefix returns the unary operator that a token spells and its strength, or zero.
func prefix(t token) (string, int) {
	if t.kind != Operator && !t.bare {
		return "", 0
	}
	switch t.text {
	case "~":
		return t.text, bindsTilde
	case "!", "not", "NOT":
		return "!", bindsNot
	case "+", "-":
		return t.text, bindsSign
	}
	return "", 0
}

// logical returns the literal that a word spells, if any.
func logical(word string) *Node {
	switch word {
	case "TRUE", "True", "true":
		return &Node{Kind: Number, Text: "TRUE", Value: 1}
	case "FALSE", "False", "false":
		return &Node{Kind: Number, Text: "FALSE"}
	}
	return nil
}

// expression reads operands joined by operators of at least the given strength.
func (p *parser) expression(weakest int) (*Node, error) {
	if p.depth++; p.depth > mostNesting {
		return nil, p.problem(p.next.from, "the expression is nested too deeply", fmt.Sprintf("keep it under %d levels", mostNesting))
	}
	defer func() { p.depth-- }()
	left, err := p.operand()
	for previous := 0; err == nil; {
		operator, strength := infix(p.next)
		if strength < weakest {
			return left, nil
		}
		if strength == bindsComparison && previous == bindsComparison {
			return nil, p.problem(p.next.from, "comparisons cannot be chained", "write a < x & x < b")
		}
		previous = strength
		if strength != bindsPower { // only ^ groups to the right
			strength++
		}
		left, err = p.apply(operator, strength, left)
	}
	return nil, err
}

// apply steps over an operator and reads its last argument.
func (p *parser) apply(operator string, weakest int, args ...*Node) (*Node, error) {
	if err := p.advance(); err != nil {
		return nil, err
	}
	last, err := p.expression(weakest)
	return &Node{Kind: Operator, Text: operator, Args: append(args, last)}, err
}

func (p *parser) operand() (*Node, error) {
	first := p.next
	if operator, strength := prefix(first); strength > 0 {
		return p.apply(operator, strength+1)
	}
	switch {
	case first.kind == end:
		return nil, p.problem(first.from, "the expression ends too soon", "finish it, or remove the last operator")
	case first.is("("):
		return p.group()
	case first.kind == Operator:
		return nil, p.problem(first.from, fmt.Sprintf("a value is missing before %q", first.text), "put a name or a number there")
	}
	if err := p.advance(); err != nil {
		return nil, err
	}
	if first.kind == Name && p.next.is("(") {
		return p.call(first.text)
	}
	if literal := logical(first.text); literal != nil && first.bare {
		return literal, nil
	}
	return &Node{Kind: first.kind, Text: first.text, Value: first.value}, nil
}

func (p *parser) group() (*Node, error) {
	opening := p.next
	if err := p.advance(); err != nil {
		return nil, err
	}
	inner, err := p.expression(bindsTilde)
	if err != nil {
		return nil, err
	}
	return &Node{Kind: Group, Args: []*Node{inner}}, p.close(opening)
}

func (p *parser) call(function string) (*Node, error) {
	opening, node := p.next, &Node{Kind: Call, Text: function}
	for more := true; more; more = p.next.is(",") {
		if err := p.advance(); err != nil {
			return nil, err
		}
		if len(node.Args) == 0 && p.next.is(")") {
			break
		}
		argument, err := p.argument()
		if err != nil {
			return nil, err
		}
		node.Args = append(node.Args, argument)
	}
	return node, p.close(opening)
}

func (p *parser) argument() (*Node, error) {
	argument, err := p.expression(bindsTilde)
	if err != nil || argument.Kind != Name || !p.next.is("=") {
		return argument, err
	}
	if err := p.advance(); err != nil {
		return nil, err
	}
	value, err := p.expression(bindsTilde)
	if err != nil {
		return nil, err
	}
	value.Keyword = argument.Text
	return value, nil
}

func (p *parser) close(opening token) error {
	switch {
	case p.next.is(")"):
		return p.advance()
	case p.next.kind == end:
		return p.problem(opening.from, "the parenthesis is never closed", "add the closing )")
	}
	return p.unexpected()
}

// unexpected explains a token that follows a complete expression.
func (p *parser) unexpected() error {
	remedy := "put an operator before it, or backticks around a name with spaces or a leading digit"
	switch {
	case p.next.is("="):
		remedy = "write == to compare, or ~ in a formula"
	case p.next.is(")"):
		remedy = "remove it, or add the opening ("
	case p.next.is(","):
		remedy = "write decimals with a point and sets as c(1, 2), and join conditions with &"
	}
	return p.problem(p.next.from, fmt.Sprintf("unexpected %q", p.source[p.next.from:p.next.to]), remedy)
}
