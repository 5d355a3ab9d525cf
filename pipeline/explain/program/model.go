package program

import (
	"slices"
	"strings"

	sym "metrofit/internal/symbolic"
	"metrofit/mcmc/model"
	"metrofit/mcmc/model/family"
	"metrofit/pipeline/explain/syntax"
	"metrofit/pipeline/prepare"
	"metrofit/preprocess"
	"metrofit/preprocess/design"
)

// Rescaled says of each parameter whether the results hold another value under its name.
func Rescaled(p *prepare.Prepared) []bool {
	changed := slices.Repeat([]bool{!p.Back.Identity}, len(p.Model.Parameters))
	for _, v := range p.Back.Variables {
		if k, same := v.Same(); same && k < len(changed) && v.Name == p.Model.Parameters[k].Name {
			changed[k] = false
		}
	}
	return changed
}

// LaterGaps lists the missing responses that the likelihood describes, as parameters. First steps have a prior instead.
func LaterGaps(m *model.Model) (parameters []int) {
	for g, gap := range m.Design.Gaps {
		if gap.Row >= 0 {
			parameters = append(parameters, m.Gaps[g])
		}
	}
	return parameters
}

// SubmodelLink is the link of the submodel for a parameter.
func SubmodelLink(m *model.Model, name string) *family.Link {
	for _, extra := range m.Family.Extras {
		if extra.Name == name {
			return extra.Link()
		}
	}
	link, _ := family.LookupLink("identity")
	return link
}

// Levels names the term of a large factor, and lists the columns of the predictor that its rows touch.
func Levels(p *prepare.Prepared, predictor int, sparse design.Sparse) (term string, columns []int) {
	maps := p.Plan.Predictors[predictor]
	touched := make([]bool, len(maps.Fitted))
	for _, c := range sparse.Coefficient {
		if c >= 0 && !touched[c] {
			touched[c], columns = true, append(columns, int(c))
		}
	}
	slices.Sort(columns)
	i := slices.IndexFunc(maps.Original, func(c preprocess.Coefficient) bool { return len(columns) > 0 && c.Name == maps.Fitted[columns[0]] })
	if i < 0 {
		return "level", columns
	}
	var variables []string
	for _, part := range maps.Original[i].Parts {
		variables = append(variables, part.Variable)
	}
	return strings.Join(variables, ":"), columns
}

// Leaves tells syntax.FromGraph the leaves of a graph that has only one kind of them.
func Leaves(leaf func(index int) syntax.Node) func(sym.Node) syntax.Node {
	return func(n sym.Node) syntax.Node {
		if kind, index := n.Leaf(); kind != 0 {
			return leaf(index)
		}
		return nil
	}
}
