package model

// The names follow brms. A predictor's name is empty for the formula.

func prefixed(predictor, name string) string {
	if predictor == "" {
		return name
	}
	return predictor + "_" + name
}

// CoefficientName is as in b_x and b_sigma_x.
func CoefficientName(predictor, column string) string { return "b_" + prefixed(predictor, column) }

// SDName is as in sd_site__x.
func SDName(factor, predictor, term string) string {
	return "sd_" + factor + "__" + prefixed(predictor, term)
}

// CorrelationName is as in cor_site__Intercept__x.
func CorrelationName(factor, predictor, first, second string) string {
	return "cor_" + factor + "__" + prefixed(predictor, first) + "__" + prefixed(predictor, second)
}

// EffectName is as in r_site[a,x] and r_site__sigma[a,x].
func EffectName(factor, predictor, level, term string) string {
	if predictor != "" {
		factor += "__" + predictor
	}
	return "r_" + factor + "[" + level + "," + term + "]"
}

// Names returns the name of each entry of a full draw.
func (m *Model) Names() []string {
	names := make([]string, 0, m.Size)
	for _, p := range m.Parameters {
		names = append(names, p.Name)
	}
	for i := range m.Factors {
		for term := range m.Factors[i].Terms {
			for level := range m.Factors[i].Levels {
				names = append(names, m.effectName(&m.Factors[i], term, level))
			}
		}
	}
	return names
}

func (m *Model) effectName(f *Factor, term, level int) string {
	return EffectName(f.Name, m.Design.Predictors[f.Terms[term].Predictor].Name, f.Levels[level], f.Terms[term].Name)
}
