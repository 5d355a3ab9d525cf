package model

import "metrofit/mcmc"

// Multilevel returns the chains of a model with varying effects.
func (p *Posterior) Multilevel(start []float64, chains int, seed uint64) mcmc.Engine { return nil }
