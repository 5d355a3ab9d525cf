package mcmc

import (
	"context"
	"math"
	"math/rand/v2"

	"metrofit/internal/work"
)

// Sampler runs chains on a target with few enough dimensions for a dense metric.
type Sampler struct {
	// Only, if set before warm-up, leaves one kind of move on its own.
	Only Move
	// Ridges, if set, traces the target's far reaches. It is called if the target proves
	// skewed, and in any case if Curved, which says that a Gaussian middle does not vouch for the tails.
	Ridges func() []Ridge
	Curved bool
	// Tangled says that the ridges lead to many more modes than those given, so that no mixture can cover the target.
	// Flipped is then how many slides a typical draw is away from the first mode.
	Tangled bool
	Flipped float64

	target Target
	modes  []Mode
	chains []*chain
	// cost and bracketCost are those of a point in a batch; the latter is zero without brackets.
	cost, bracketCost float64

	kernel kernel
	pilot  *pilot
	// In few dimensions the ridges give landmarks for the independence proposal, and in many they guide slides.
	landmarks []landmark
	ridges    []Ridge
	// logMeanWeight estimates the target's total mass, in the units of a mixture's density.
	logMeanWeight float64
	// stretch multiplies the length of the next exploration; it grows with each attempt.
	stretch int
}

const anyMove = moveKinds

// Stream returns the random numbers of one chain.
func Stream(seed uint64, chain int) *rand.Rand {
	// Neighbouring seeds are hashed apart, since PCG's streams for them start alike.
	var key [32]byte
	for i := range 8 {
		key[i], key[8+i] = byte(seed>>(8*i)), byte(chain>>(8*i))
	}
	hash := rand.NewChaCha8(key)
	return rand.New(rand.NewPCG(hash.Uint64(), hash.Uint64()))
}

// NewSampler takes the target's modes, the heaviest first.
func NewSampler(target Target, modes []Mode, chains int, seed uint64) *Sampler {
	s := &Sampler{Only: anyMove, target: target, modes: modes, cost: target.Cost()}
	s.logMeanWeight = modes[0].LogMass() + float64(target.Dim())/2*math.Ln2
	for i := range chains {
		s.chains = append(s.chains, newChain(target, Stream(seed, i)))
	}
	if bracketed, ok := target.(Bracketed); ok && len(modes) == 1 {
		if newBracketer, cost := bracketed.Brackets(modes[0]); newBracketer != nil {
			s.bracketCost = cost
			for _, c := range s.chains {
				c.bracketer = newBracketer()
			}
		}
	}
	return s
}

// eachChain uses other cores only for work that outlasts their waking.
func (s *Sampler) eachChain(cost float64, job func(i int, c *chain)) {
	work.EachIf(cost > 1e5, len(s.chains), func(i int) { job(i, s.chains[i]) })
}

// pointCost allows for the brackets that fail to settle a decision.
func (s *Sampler) pointCost() float64 {
	if s.bracketCost > 0 {
		return s.bracketCost + s.cost/30
	}
	return s.cost
}

func (s *Sampler) jumpCost(proposal mixture) float64 { return s.pointCost() + proposal.cost() }

func (s *Sampler) gradientCost() float64 {
	dim := float64(s.target.Dim())
	return 200 + 4*s.cost + dim*(4+dim/4)
}

func (s *Sampler) moveCosts() [moveKinds]float64 {
	onePoint := 200 + 2*s.pointCost() + s.kernel.proposal.cost()
	return [moveKinds]float64{
		Independence: s.jumpCost(s.kernel.proposal),
		RandomWalk:   onePoint,
		Hamiltonian:  (s.kernel.metrics[0].leaps() + 0.5) * s.gradientCost(),
		Slide:        onePoint,
	}
}

// Size implements Engine.
func (s *Sampler) Size() int { return s.target.Dim() }

// Advance implements Engine.
func (s *Sampler) Advance(ctx context.Context, chain, draws, thin int, keep func(draw int, values []float64)) {
	c, dim := s.chains[chain], s.target.Dim()
	points, values := make([]float64, 0, scoreBatch*dim), make([]float64, scoreBatch*dim)
	c.run(ctx, &s.kernel, draws, thin, func(draw int) {
		if points = append(points, c.point...); len(points) < len(values) && draw < draws-1 {
			return
		}
		c.e.Constrain(points, values)
		count := len(points) / dim
		for i := range count {
			keep(draw+1-count+i, values[i*dim:][:dim])
		}
		points = points[:0]
	})
}

// Describe implements Engine.
func (s *Sampler) Describe(r *Report) {
	for move := range moveKinds {
		tally := Tally{Kind: move.String()}
		for _, c := range s.chains {
			tally.Tried, tally.Accepted = tally.Tried+c.tried[move], tally.Accepted+c.accepted[move]
		}
		if tally.Tried > 0 {
			r.Moves = append(r.Moves, tally)
		}
	}
	r.Bracketed = s.bracketCost > 0
	if s.kernel.rates[Independence] > 0 {
		r.ParetoK = s.pilot.paretoK
	}
}
