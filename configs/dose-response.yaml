# Water fleas from ten lakes differ in their tolerance of copper. A curve with an ED50 for each site.
# The data are simulated.
data: data/daphnia.csv
model:
  family: binomial
  response: dead
  trials: exposed
  mean: inv_logit(steepness * (log(dose) - log_ed50))
  submodels:
    log_ed50: ~ 1 + (1 | site)
  priors:
    log_ed50: normal(1, 2)
    steepness: lognormal(0.5, 1)
backtransform:
  derived:
    typical_ed50: exp(b_log_ed50_Intercept)
    ed50_L01: exp(b_log_ed50_Intercept + `r_site__log_ed50[L01,Intercept]`)
