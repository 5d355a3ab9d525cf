# How much earlier do buds open in a warm spring? A gaussian (ordinary linear) regression.
# The data are simulated.
data: data/budburst.csv
preprocess:
  center: all                   # the fitted intercept is then the day at an average site
model:
  family: gaussian
  formula: day ~ spring_temp + elevation
  priors:                       # on the parameters as fitted; the others keep their defaults
    b_Intercept: normal(120, 30)
    b_spring_temp: normal(0, 10)
backtransform:
  derived:
    days_per_100m: 100 * b_elevation
