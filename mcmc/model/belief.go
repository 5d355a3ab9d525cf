package model

import (
	"math"

	"metrofit/mcmc/model/family"
	"metrofit/mcmc/model/prior"
)

// Belief is the prior that goes with one parameter.
type Belief struct {
	Prior prior.Prior
	// On, unless empty, is the combination of parameters that has the prior in the parameter's place.
	On Combination
	// Power is 2 for a prior on the parameter's square and -2 for one on its inverse square. Zero is the parameter itself.
	Power float64
	// Written says that the user chose it.
	Written bool
}

// Combination is a weighted sum of parameters.
type Combination struct {
	Index  []int
	Weight []float64
}

func only(parameter int) Combination { return Combination{[]int{parameter}, []float64{1}} }

// Plus returns the combination with one more parameter.
func (c Combination) Plus(parameter int, weight float64) Combination {
	if weight == 0 {
		return c
	}
	return Combination{append(c.Index, parameter), append(c.Weight, weight)}
}

// At returns the combination's value.
func (c Combination) At(values []float64) (total float64) {
	for k, i := range c.Index {
		total += c.Weight[k] * values[i]
	}
	return total
}

func (c Combination) addTo(values []float64, scale float64) {
	for k, i := range c.Index {
		values[i] += scale * c.Weight[k]
	}
}

func combinationOf(weights []float64) (c Combination) {
	for i, weight := range weights {
		c = c.Plus(i, weight)
	}
	return c
}

// subject returns what the belief about a parameter is on.
func (b Belief) subject(parameter int) Combination {
	if b.On.Index == nil {
		return only(parameter)
	}
	return b.On
}

// Constant reports whether the prior fixes a value.
func (b Belief) Constant() bool { return b.Prior.Name == prior.Constant(0).Name }

// Bounds returns the values, within a parameter's range, that the prior allows. Low exceeds High if there are none.
func (b Belief) Bounds(within family.Range) family.Range {
	low, high := b.Prior.Support()
	if b.Power != 0 {
		if high <= 0 {
			return family.Range{Low: 1}
		}
		low, high = math.Pow(max(low, 0), 1/b.Power), math.Pow(high, 1/b.Power)
		low, high = min(low, high), max(low, high)
	}
	return family.Range{Low: max(low, within.Low), High: min(high, within.High)}
}

// Quantile returns the quantile function of the prior within a parameter's range. It gives NaN for an improper prior.
func (b Belief) Quantile(within family.Range) func(probability float64) float64 {
	if b.Constant() {
		return func(float64) float64 { return b.Bounds(within).Low }
	}
	quantile := b.Prior.Within(within.Low, within.High)
	switch {
	case b.Power > 0:
		return func(p float64) float64 { return math.Sqrt(quantile(p)) }
	case b.Power < 0:
		return func(p float64) float64 { return 1 / math.Sqrt(quantile(1-p)) }
	}
	return quantile
}

// middle returns the median and something like a standard deviation, which is finite for every proper prior.
// Those of a prior such as gamma(0.001, 0.001) are absurdly small or large, so it counts as a wide one about 1.
func (b Belief) middle(within family.Range) (centre, spread float64) {
	quantile := b.Quantile(within)
	low, high := quantile(0.16), quantile(0.84)
	if bounds := b.Bounds(within); bounds.Low == 0 && bounds.High > 1 && (high > 1e12*low || high == 0 || low > math.MaxFloat64) {
		return 1, 100
	}
	return quantile(0.5), (high - low) / 2
}

func (b Belief) spread(within family.Range) float64 {
	_, spread := b.middle(within)
	return spread
}

type density func(x float64) (logDensity, slope float64)

func flat(float64) (logDensity, slope float64) { return 0, 0 }

func (b Belief) density() density {
	base := b.Prior.Density()
	if b.Power == 0 {
		return base
	}
	return func(x float64) (float64, float64) {
		power := math.Pow(x, b.Power)
		logDensity, slope := base(power)
		return logDensity + math.Log(2*power/x), (slope*b.Power*power + b.Power - 1) / x
	}
}
