# The toad counts by maximum likelihood: the estimates and standard errors of R's glm.
# The data are simulated.
data: data/toads.csv
model:
  family: poisson
  formula: count ~ uvb + depth + habitat + offset(log(hours))
fit:
  method: mle                   # or map, which takes the priors into account
backtransform:
  derived:
    reduction_per_uvb: exp(-b_uvb)    # its standard error is by the delta method
