# Skylarks on the same routes every year. Crossed varying intercepts.
# The data are simulated.
data: data/skylarks.csv
model:
  family: poisson
  formula: count ~ cereal + (1 | route) + (1 | year)
