package prior

import (
	"fmt"
	"strings"

	"metrofit/internal/expr"
)

// translate advises on a spelling from JAGS, R, Stan or a textbook. It is empty for any
// other name. call is nil where the text did not parse.
func translate(name string, call *expr.Node) string {
	first, second := "m", "s"
	if call != nil && call.Kind == expr.Call && len(call.Args) == 2 {
		first, second = call.Args[0].Source(), call.Args[1].Source()
	}
	switch name {
	case "dnorm", "dlnorm":
		ours := strings.NewReplacer("dnorm", "normal", "dlnorm", "lognormal").Replace(name)
		return fmt.Sprintf("in R its second argument is an sd, and in JAGS a precision: write %[1]s(%[2]s, sd=%[3]s) for R's meaning or %[1]s(%[2]s, precision=%[3]s) for that of JAGS",
			ours, first, second)
	case "n", "norm", "gaussian":
		return fmt.Sprintf("write normal(%[1]s, sd=%[2]s) or normal(%[1]s, var=%[2]s), whichever you mean", first, second)
	case "dt", "t", "student":
		return "write student_t(nu, location, scale); JAGS's dt(mu, tau, k) is student_t(k, mu, 1/sqrt(tau))"
	case "ddexp", "double_exponential":
		return "write laplace(location, scale); JAGS's ddexp(mu, tau) is laplace(mu, 1/tau)"
	case "std_normal":
		return "write normal(0, 1)"
	case "prior", "set_prior":
		return "write the distribution alone under the parameter's name, as in b: normal(0, 1)"
	}
	if whole, cut := strings.CutPrefix(name, "half"); cut {
		if d := lookup(strings.TrimLeft(whole, "_- ")); d != nil {
			return d.usage() + ", centered on 0: a prior on a positive parameter is cut at zero"
		}
	}
	if d := lookup(synonym(name)); d != nil {
		return d.usage()
	}
	return ""
}

// synonym gives our name for a distribution that takes the same arguments under another.
func synonym(name string) string {
	switch name {
	case "dunif", "unif", "u":
		return "uniform"
	case "dexp", "exp":
		return "exponential"
	case "dgamma", "dbeta", "dcauchy":
		return name[1:]
	case "dinvgamma", "invgamma", "inverse_gamma":
		return "inv_gamma"
	case "lkj_corr", "lkj_corr_cholesky":
		return "lkj"
	case "dflat":
		return "flat"
	case "fixed":
		return "constant"
	}
	return ""
}
