# The Ricker model as a nonlinear mean, for a herd that was not counted in four years.
# The data are simulated.
data:
  path: data/elk-gaps.csv
  time: year
  missing: estimate             # each gap becomes a parameter, such as count[13]
model:
  family: lognormal
  response: count
  mean: lag(count) * exp(b0 + b1 * lag(count))
  priors:
    b0: normal(0, 1)
    b1: normal(0, 0.01)
    # The first count is missing too. A far wider range would add a second mode: a huge herd that crashed.
    count[1]: uniform(1, 1000)
backtransform:
  derived:
    capacity: -b0 / b1
