package explain

import (
	"fmt"
	"slices"
	"strings"

	"metrofit/internal/expr"
	"metrofit/mcmc/model"
	"metrofit/pipeline/explain/syntax"
	"metrofit/pipeline/prepare"
)

// How each kind of node is drawn.
const (
	knownNode    = `shape=box`
	observedNode = `style=filled, fillcolor=gray85`
	unknownNode  = `shape=ellipse`
	computedNode = `style=dashed`
)

type graph struct {
	// names are in order of appearance, and ids gives their positions.
	names []string
	ids   map[string]int
	looks map[string]string
	// edges has the attributes of each edge, and order its ends.
	edges map[[2]int]string
	order [][2]int
}

func (g *graph) id(name string) int {
	if _, seen := g.ids[name]; !seen {
		g.ids[name], g.names, g.looks[name] = len(g.names), append(g.names, name), knownNode
	}
	return g.ids[name]
}

func (g *graph) join(from, to, attributes string) {
	ends := [2]int{g.id(from), g.id(to)}
	if _, seen := g.edges[ends]; !seen && from != to {
		g.edges[ends], g.order = attributes, append(g.order, ends)
	}
}

// dag is the model's directed graph in Graphviz's DOT language.
func dag(p *prepare.Prepared) string {
	o := newOutline(p)
	g := &graph{ids: map[string]int{}, looks: map[string]string{}, edges: map[[2]int]string{}}
	for _, s := range o.sections {
		for _, l := range s.lines {
			if l.defines != "" {
				o.draw(g, l)
			}
		}
	}
	g.looks[p.Plan.Response.Name] = observedNode
	o.drawLags(g)
	return g.dot(o.plates)
}

func (o *outline) draw(g *graph, l line) {
	children, parents, look, edge := []string{l.defines}, l.right.Names(), unknownNode, ""
	switch {
	case l.left.Kind == expr.Call && l.left.Text == "":
		children = slices.DeleteFunc(l.left.Names(), func(name string) bool { return name == "j" })
	case l.relation == equals && len(parents) == 0:
		look = knownNode
	case l.relation == equals:
		look, edge = computedNode, " [style=dashed]"
	}
	for _, child := range children {
		g.id(child)
		g.looks[child] = look
		for _, parent := range parents {
			if index := slices.Contains([]string{"i", "j", "k"}, parent); !index || o.plates[parent] != "" || o.Model.Find(parent) >= 0 {
				g.join(parent, child, edge)
			}
		}
	}
}

// drawLags joins the response, and its first steps, to the terms that look back at it.
func (o *outline) drawLags(g *graph) {
	response := o.Plan.Response.Name
	for _, name := range g.names {
		if o.plates[name] != rowPlate || !strings.Contains(name, "lag("+response+")") && !strings.Contains(name, "lag("+response+",") {
			continue
		}
		g.join(response, name, ` [style=dotted, constraint=false, label="earlier rows"]`)
		for k, parameter := range o.Model.Parameters {
			if _, drawn := g.ids[o.names[k]]; drawn && parameter.Role == model.Gap {
				g.join(o.names[k], name, " [style=dashed]")
			}
		}
	}
}

// Graphviz reads backslashes and HTML entities in a quoted label.
var dotEscapes = strings.NewReplacer(`\`, `\\`, `"`, `\"`, "&", "&amp;")

func label(text string) string { return `label="` + dotEscapes.Replace(syntax.Printable(text)) + `"` }

func (g *graph) dot(plateOf map[string]string) string {
	plates, members := []string{""}, map[string][]string{}
	for id, name := range g.names {
		plate := plateOf[name]
		if !slices.Contains(plates, plate) {
			plates = append(plates, plate)
		}
		members[plate] = append(members[plate], fmt.Sprintf("n%d [%s, %s];", id, label(name), g.looks[name]))
	}
	var b strings.Builder
	b.WriteString("// Boxes are known, ellipses are random (shaded if observed), and what is dashed is computed.\ndigraph model {\n")
	b.WriteString("  " + strings.Join(members[""], "\n  ") + "\n")
	for i, plate := range plates[1:] {
		fmt.Fprintf(&b, "  subgraph cluster_%d {\n    %s; labelloc=b; labeljust=r;\n    %s\n  }\n", i, label(plate), strings.Join(members[plate], "\n    "))
	}
	for _, ends := range g.order {
		fmt.Fprintf(&b, "  n%d -> n%d%s;\n", ends[0], ends[1], g.edges[ends])
	}
	return b.String() + "}\n"
}
