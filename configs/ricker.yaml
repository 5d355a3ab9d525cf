# Density dependence in an elk herd. The Ricker model as a formula:
# the median of this year's count is last year's times exp(b0 + b1 * last year's).
# The data are simulated.
data:
  path: data/elk.csv
  time: year                    # lag() counts years, not rows
model:
  family: lognormal
  formula: count ~ lag(count) + offset(log(lag(count)))
backtransform:
  derived:
    capacity: -b_Intercept / `b_lag(count)`
