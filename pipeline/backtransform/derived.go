package backtransform

import (
	"slices"
	"strings"

	"metrofit/internal/expr"
	"metrofit/internal/problem"
	sym "metrofit/internal/symbolic"
)

// Derive adds a value computed from the variables so far. Its error is a problem without a place.
func (m *Map) Derive(name, text string) error {
	node, err := expr.Parse(text)
	if err != nil {
		return err
	}
	expression, err := expr.Lower(node, func(n *expr.Node) (sym.Node, bool, error) {
		// A call such as b_I(x^2) or b_log(area) can only be meant as a name.
		isCall := n.Kind == expr.Call && strings.HasPrefix(n.Text, "b_")
		if n.Kind != expr.Name && !isCall {
			return sym.Node{}, false, nil
		}
		if v := m.Find(n.String()); v != nil {
			return v.Expression(), true, nil
		}
		if n.Text == "pi" {
			return sym.Node{}, false, nil
		}
		return sym.Node{}, false, problem.New("derived value %s uses %s, which is not a parameter", name, n.String()).
			Fix("%s (names with signs such as : go in backticks)", problem.Suggest(n.String(), m.Names()))
	})
	if err != nil {
		return err
	}
	m.Variables = slices.Insert(m.Variables, len(m.Variables)-m.Effects, Variable{Name: name, Derived: true, expression: expression})
	return nil
}
