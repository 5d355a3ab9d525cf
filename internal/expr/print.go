package expr

import (
	"strconv"
	"strings"
)

// String gives the name that R would give the expression, without the spaces and
// backticks that R adds: I(depth^2), lag(y,2). The node's own Keyword is left out.
func (n *Node) String() string {
	var p printer
	p.node(n)
	return p.String()
}

// Source gives text that parses back to the same tree.
func (n *Node) Source() string {
	p := printer{exact: true}
	p.node(n)
	return p.String()
}

// Names lists the names used, each once, in order of appearance. Functions are not names.
func (n *Node) Names() []string {
	var names []string
	seen := map[string]bool{}
	n.Walk(func(node *Node) {
		if node.Kind == Name && !seen[node.Text] {
			seen[node.Text] = true
			names = append(names, node.Text)
		}
	})
	return names
}

// Walk visits the node and then everything under it, from left to right.
func (n *Node) Walk(visit func(*Node)) {
	visit(n)
	for _, arg := range n.Args {
		arg.Walk(visit)
	}
}

type printer struct {
	strings.Builder
	exact bool
}

func (p *printer) node(n *Node) {
	switch n.Kind {
	case Number:
		p.number(n)
	case String:
		p.quote(n.Text, '"')
	case Name:
		p.name(n.Text)
	case Call:
		p.name(n.Text)
		p.arguments(n.Args)
	case Group:
		p.arguments(n.Args)
	case Operator:
		p.operator(n)
	}
}

// number follows R: 15 digits, in fixed notation unless scientific is shorter.
func (p *printer) number(n *Node) {
	if n.Text != "" {
		p.WriteString(n.Text)
		return
	}
	value := n.Value
	if !p.exact {
		value, _ = strconv.ParseFloat(strconv.FormatFloat(value, 'e', 14, 64), 64)
	}
	text := strconv.FormatFloat(value, 'f', -1, 64)
	if scientific := strconv.FormatFloat(value, 'e', -1, 64); len(scientific) < len(text) {
		text = scientific
	}
	p.WriteString(text)
}

func (p *printer) name(name string) {
	if p.exact && !plain(name) {
		p.quote(name, '`')
	} else {
		p.WriteString(name)
	}
}

// plain reports whether a name reads as itself without backticks.
func plain(name string) bool {
	t, err := source(name).scan(0)
	_, strength := prefix(t)
	return err == nil && t.bare && t.text == name && strength == 0 && logical(name) == nil
}

func (p *printer) quote(text string, quote byte) {
	p.WriteByte(quote)
	for _, c := range []byte(text) {
		if c == quote || c == '\\' {
			p.WriteByte('\\')
		}
		p.WriteByte(c)
	}
	p.WriteByte(quote)
}

func (p *printer) space() {
	if p.exact {
		p.WriteByte(' ')
	}
}

func (p *printer) arguments(args []*Node) {
	p.WriteByte('(')
	for i, arg := range args {
		if i > 0 {
			p.WriteByte(',')
			p.space()
		}
		if arg.Keyword != "" {
			p.name(arg.Keyword)
			p.WriteByte('=')
		}
		p.node(arg)
	}
	p.WriteByte(')')
}

func (p *printer) operator(n *Node) {
	spaced := len(n.Args) == 2 && n.Text != "^" && n.Text != ":"
	if len(n.Args) == 2 {
		p.node(n.Args[0])
	}
	if spaced {
		p.space()
	}
	p.WriteString(n.Text)
	if spaced {
		p.space()
	}
	p.node(n.Args[len(n.Args)-1])
}
