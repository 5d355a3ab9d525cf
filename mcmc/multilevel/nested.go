package multilevel

import (
	"math"
	"slices"

	"metrofit/internal/dense"
	"metrofit/internal/vec"
)

// nesting is a term that two factors share, where each level of the child lies within one of the
// parent. The data see only the sum of the two effects, so trading one for the other needs no pass.
type nesting struct {
	parent, child         int
	parentTerm, childTerm int
	// parentOf is -1 for a child without rows; children counts them for each parent.
	parentOf []int32
	children []float64
}

func findNestings(factors []Factor) (found []nesting) {
	for p := range factors {
		for ch := range factors {
			if p == ch {
				continue
			}
			parentOf, children := parents(&factors[p], &factors[ch])
			for t, term := range factors[p].Terms {
				if k := slices.IndexFunc(factors[ch].Terms, func(other Term) bool { return other.Key == term.Key }); k >= 0 && parentOf != nil {
					found = append(found, nesting{p, ch, t, k, parentOf, children})
				}
			}
		}
	}
	return found
}

func parents(parent, child *Factor) (parentOf []int32, children []float64) {
	parentOf, children = slices.Repeat([]int32{-1}, child.Levels), make([]float64, parent.Levels)
	for i, level := range child.Level {
		if parentOf[level] < 0 {
			parentOf[level] = parent.Level[i]
			children[parent.Level[i]]++
		} else if parentOf[level] != parent.Level[i] {
			return nil, nil
		}
	}
	return parentOf, children
}

// moveNested draws each parent's effect exactly, given the sums, and then rescales all of them with their sd.
func (c *chain) moveNested(n *nesting) {
	parent, child := c.groups[n.parent], c.groups[n.child]
	own, theirs := parent.covariance.precision.Row(n.parentTerm), child.covariance.precision.Row(n.childTerm)
	effects, pull, change := parent.effects[n.parentTerm], parent.logOdds, parent.a[0]
	vec.Combine(child.room, 0, child.effects, 0, child.Levels, theirs, 0, 1)
	clear(pull)
	for j, k := range n.parentOf {
		if k >= 0 {
			pull[k] += child.room[j]
		}
	}
	vec.Combine(parent.room, 0, parent.effects, 0, parent.Levels, own, 0, 1)
	slope, curvature := 0.0, 0.0
	for k := range effects {
		stiffness := n.children[k] * theirs[n.childTerm]
		precision := own[n.parentTerm] + stiffness
		change[k] = (pull[k]-parent.room[k])/precision + c.rng.NormFloat64()/math.Sqrt(precision)
		effects[k] += change[k]
		slope += effects[k] * (pull[k] - stiffness*change[k])
		curvature += stiffness * effects[k] * effects[k]
	}
	growth := c.rescale(parent, n.parentTerm, slope, curvature)
	vec.AddScaled(change, effects, growth)
	vec.Affine(effects, effects, 1+growth, 0)
	for j, k := range n.parentOf {
		if k >= 0 {
			child.effects[n.childTerm][j] -= change[k]
		}
	}
}

// rescale takes Metropolis steps on one sd, given the slope and curvature of the children's log
// prior in its relative growth, and returns that growth.
func (c *chain) rescale(g *group, term int, slope, curvature float64) (growth float64) {
	sd := func(v *covariance) float64 { return math.Sqrt(dense.Dot(v.root.Row(term), v.root.Row(term))) }
	before, logDensity := sd(g.covariance), g.covariance.logPrior
	for _, size := range [...]float64{2, 0.6, 0.15, 1} {
		copy(g.other.coordinates, g.covariance.coordinates)
		g.other.coordinates[term] += size * c.rng.NormFloat64()
		g.other.update(g.Population)
		proposed := sd(g.other)/before - 1
		if height := g.other.logPrior + proposed*(slope-proposed*curvature/2); c.accept(height - logDensity) {
			g.covariance, g.other, growth, logDensity = g.other, g.covariance, proposed, height
		}
	}
	return growth
}
