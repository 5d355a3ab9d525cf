# Perch grow toward an asymptotic length. A nonlinear mean: von Bertalanffy's curve.
# The data are simulated.
data: data/perch.csv
model:
  family: lognormal             # the curve is then the median length
  response: length
  mean: asymptote * (1 - exp(-rate * (age - age0)))
  priors:
    asymptote: lognormal(3.5, 1)
    rate: lognormal(-1, 1)
    age0: normal(0, 1)
backtransform:
  derived:
    age_at_half_size: age0 + log(2) / rate
