# Nitrate uptake by roots saturates. A nonlinear mean: the Michaelis-Menten curve.
# The data are simulated.
data: data/uptake.csv
model:
  response: uptake
  mean: vmax * nitrate / (k + nitrate)
  priors:                       # each name in the mean that is not a column needs one
    vmax: uniform(0, 100)
    k: lognormal(1, 2)
backtransform:
  derived:
    affinity: vmax / k
