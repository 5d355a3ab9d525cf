// Package expr is the one grammar of formulas, priors, filters, means and derived values.
package expr

// Kind is the sort of a syntax node.
type Kind int

// The kinds of node.
const (
	// Number is a literal in Value; TRUE and FALSE are 1 and 0.
	Number Kind = iota
	// String is a quoted literal in Text.
	String
	// Name is an identifier in Text, without backticks. The formula's dot is the name ".".
	Name
	// Call applies the function named by Text to Args.
	Call
	// Operator applies the operator in Text to one or two Args.
	Operator
	// Group is one argument in parentheses.
	Group
)

// Node is a piece of parsed syntax.
type Node struct {
	Kind  Kind
	Text  string
	Value float64
	Args  []*Node
	// Keyword is the name under which a call received this argument, as in var=1000.
	Keyword string
}
