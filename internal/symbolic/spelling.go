package symbolic

import (
	"maps"
	"slices"
	"sync"
)

// spellings names each function that users' expressions can reach, by trying the vocabulary out.
var spellings = sync.OnceValue(func() map[*Function]string {
	names := map[*Function]string{Square: "square", LogPhi: "log_pnorm"}
	for _, name := range slices.Sorted(maps.Keys(vocabulary())) {
		f := vocabulary()[name]
		for arity := f.fewest; arity <= min(f.most, 3); arity++ {
			args := []Node{Data(0), Data(1), Data(2)}[:arity]
			if n := f.build(args...); slices.Equal(n.args(), args) && names[n.op()] == "" {
				names[n.op()] = name
			}
		}
	}
	return names
})

// Operation returns the arguments of a call and its name, which is one that Apply knows, square or log_pnorm.
// The name is empty for a leaf, and for a function that no user's expression gives.
func (n Node) Operation() (name string, args []Node) { return spellings()[n.op()], n.args() }
