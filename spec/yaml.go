package spec

import (
	"errors"
	"io"
	"strconv"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
	"gopkg.in/yaml.v3"

	"metrofit/internal/problem"
)

const (
	mostBytes   = 1 << 20
	mostNesting = 32
	// mostExpanded bounds the text that aliases unfold into, where each value counts nodeBytes more.
	mostExpanded = 8 << 20
	nodeBytes    = 8
)

// mangled is the kind given to a value that YAML did not read as the user meant. Its problem has been recorded.
const mangled yaml.Kind = 0

// document turns YAML text into a tree with no aliases, merges, comments or repeated keys.
type document struct {
	*findings
	source
	// marks holds the line and column of each "!". The library drops a lone one without trace.
	marks    map[[2]int]bool
	expanded int
	tooLarge bool
}

// source is where some YAML came from.
type source struct {
	// Place has a line if all of the text is to be reported there.
	problem.Place
	// dir is the folder that its paths start from.
	dir string
}

func (s source) line(number int) problem.Place {
	if s.Line > 0 || s.File == fromCommandLine {
		return s.Place
	}
	return problem.Place{File: s.File, Line: number}
}

// readYAML returns the one document in a text, or a mangled node.
func readYAML(raw []byte, from source, found *findings) *yaml.Node {
	d := document{findings: found, source: from, marks: map[[2]int]bool{}}
	if len(raw) > mostBytes {
		return d.fail(0, problem.New("the spec is larger than %d bytes", mostBytes).Fix("check that this is a spec and not a data file"))
	}
	decoded, _, err := transform.Bytes(unicode.BOMOverride(transform.Nop), raw)
	// These are the line breaks that the library counts.
	text := strings.NewReplacer("\r\n", "\n", "\r", "\n", "\u0085", "\n", "\u2028", "\n", "\u2029", "\n").Replace(string(decoded))
	lines := strings.Split(text, "\n")
	for i, line := range lines {
		if err != nil || !utf8.ValidString(line) || strings.Contains(line, "\x00") {
			return d.fail(i+1, problem.New("the spec is not UTF-8 text").Fix("save it as UTF-8"))
		}
		for j, r := range []rune(line) {
			if r == '!' {
				d.marks[[2]int{i + 1, j + 1}] = true
			}
		}
	}
	root := d.parse(text, lines)
	if d.tidy(root, 0); d.tooLarge {
		return d.fail(0, problem.New("the spec nests deeper than %d levels, or its aliases unfold into more than %d bytes", mostNesting, mostExpanded).
			Fix("write the values out plainly"))
	}
	return root
}

func (d *document) fail(line int, found problem.Problem) *yaml.Node {
	found.Place = d.line(line)
	d.add(found)
	return &yaml.Node{Kind: mangled}
}

func (d *document) parse(text string, lines []string) *yaml.Node {
	root := &yaml.Node{Kind: yaml.ScalarNode}
	for decoder := yaml.NewDecoder(strings.NewReader(text)); ; {
		var next yaml.Node
		switch err := decoder.Decode(&next); {
		case errors.Is(err, io.EOF):
			return root
		case err != nil:
			return d.fail(explainSyntax(err, lines))
		case isNull(root):
			root = next.Content[0]
		case !isNull(next.Content[0]):
			return d.fail(next.Line, problem.New("a second YAML document starts here").Fix("keep one spec in a file"))
		}
	}
}

const useQuotes = `put the whole value in quotes, as in where: '!flooded'`

// explainSyntax rewords an error from the library, which gives the line only in its text.
func explainSyntax(err error, lines []string) (int, problem.Problem) {
	cause, number := strings.TrimPrefix(err.Error(), "yaml: "), 0
	if place, rest, found := strings.Cut(cause, ": "); found && strings.HasPrefix(place, "line ") {
		number, _ = strconv.Atoi(strings.TrimPrefix(place, "line "))
		cause = rest
	}
	remedy := "check the indentation from here on, and put quotes around a value that starts with a symbol such as ! ` * \" or holds \": \""
	for i, line := range lines {
		if indent := line[:len(line)-len(strings.TrimLeft(line, " \t"))]; strings.Contains(indent, "\t") && (i+1 == number || i == number) {
			number, remedy = i+1, "indent with spaces, not tabs"
		}
		if key, _, _ := strings.Cut(line, "#"); strings.Contains(key, "\u00a0") && i < number && i+2 >= number {
			return i + 1, problem.New("the line has a no-break space, which YAML does not take for a space").Fix("type an ordinary one")
		}
		if strings.HasPrefix(line, "```") {
			return i + 1, problem.New("the line is a Markdown fence").Fix("remove it")
		}
	}
	if strings.Contains(cause, "escape") || strings.Contains(cause, "hexdecimal") { //nolint:misspell // the library's spelling
		remedy = "put a value with backslashes in single quotes, or write paths with /"
	}
	return number, problem.New("not valid YAML: %s", cause).Fix("%s", remedy)
}

// isNull goes by the text, which is all that an override has.
func isNull(n *yaml.Node) bool {
	return n.Kind == yaml.ScalarNode && n.Style == 0 && (n.Value == "" || n.Value == "~" || strings.EqualFold(n.Value, "null"))
}

func (d *document) mangle(n *yaml.Node, found problem.Problem) {
	*n = *d.fail(n.Line, found)
}

// tidy works in place. Aliases come to share their anchor's node, so nothing is copied.
func (d *document) tidy(n *yaml.Node, depth int) {
	d.expanded += len(n.Value) + nodeBytes
	if d.tooLarge = d.tooLarge || depth > mostNesting || d.expanded > mostExpanded; d.tooLarge {
		return
	}
	n.Anchor, n.HeadComment, n.LineComment, n.FootComment = "", "", "", ""
	tagged := n.Style&yaml.TaggedStyle != 0 || n.Kind == yaml.ScalarNode && d.marks[[2]int{n.Line, n.Column}]
	switch {
	case tagged && (n.Tag != "!!str" || n.Style&yaml.TaggedStyle == 0):
		d.mangle(n, problem.New("YAML takes a leading ! for a tag and drops it").Fix(useQuotes))
	case n.Style&(yaml.LiteralStyle|yaml.FoldedStyle) != 0:
		if n.Value = strings.TrimSpace(n.Value); n.Value == "" {
			d.mangle(n, problem.New("YAML takes a lone | or > for the start of a block of text").Fix("put it in quotes"))
		}
	case n.Style == 0 && (strings.HasPrefix(n.Value, "“") || strings.HasPrefix(n.Value, "„") || strings.HasPrefix(n.Value, "‘")):
		d.mangle(n, problem.New("YAML keeps the curly quotes in %.40s as part of the text", n.Value).Fix("use straight quotes"))
	case n.Style&yaml.FlowStyle != 0:
		d.refuseSplitCall(n)
	}
	for i, child := range n.Content {
		if child.Kind == yaml.AliasNode {
			n.Content[i] = child.Alias
		}
		d.tidy(n.Content[i], depth+1)
	}
	if n.Kind == yaml.MappingNode && !d.tooLarge {
		d.settleKeys(n)
	}
}

// refuseSplitCall catches {b: normal(0, 1)}, which YAML reads as "normal(0" and "1)".
func (d *document) refuseSplitCall(n *yaml.Node) {
	var opened *yaml.Node
	for _, child := range n.Content {
		if child.Kind != yaml.ScalarNode || child.Style != 0 {
			continue
		}
		balance := strings.Count(child.Value, "(") - strings.Count(child.Value, ")")
		if balance < 0 && opened != nil {
			*n = *d.fail(opened.Line, problem.New("inside [ ] or { }, YAML splits %q at its comma", opened.Value+", ...)").Fix("put the whole value in quotes"))
			return
		}
		if balance > 0 && opened == nil {
			opened = child
		}
	}
}

// settleKeys leaves a mapping with the keys that << merges in, and with none twice.
func (d *document) settleKeys(n *yaml.Node) {
	var own, merged []*yaml.Node
	lines := map[string]int{}
	for name, value := range entries(n.Content) {
		first, repeated := lines[name.Value]
		switch {
		case name.Kind == mangled:
		case name.Kind != yaml.ScalarNode:
			*n = *d.fail(name.Line, problem.New("YAML read brackets or braces here as a key").Fix("put them in quotes, or fill in the template's {{ }} first"))
			return
		case name.Tag == "!!merge":
			merged = append(merged, d.merge(value)...)
		case repeated:
			d.fail(name.Line, problem.New("the key %q is repeated", name.Value).Fix("merge it with the one on line %d", first))
		default:
			own, lines[name.Value] = append(own, name, value), name.Line
		}
	}
	for name, value := range entries(merged) {
		if _, overridden := lines[name.Value]; !overridden {
			own, lines[name.Value] = append(own, name, value), name.Line
		}
	}
	n.Content = own
}

func (d *document) merge(value *yaml.Node) (pairs []*yaml.Node) {
	for _, item := range items(value) {
		if item.Kind != yaml.MappingNode {
			d.fail(item.Line, problem.New("<< merges keys, and this value has none").Fix("give it the alias of a section"))
			return nil
		}
		pairs = append(pairs, item.Content...)
	}
	return pairs
}

// entries walks the alternating keys and values of a mapping.
func entries(content []*yaml.Node) func(yield func(name, value *yaml.Node) bool) {
	return func(yield func(name, value *yaml.Node) bool) {
		for i := 0; i < len(content) && yield(content[i], content[i+1]); i += 2 {
		}
	}
}

// items lets one value stand for a list of one, which is how R writes it.
func items(n *yaml.Node) []*yaml.Node {
	if n.Kind == yaml.SequenceNode {
		return n.Content
	}
	return []*yaml.Node{n}
}
