# Bayes' rule one bird at a time: the mean wing length of a flock, on a grid.
# The data are simulated.
data: data/wings.csv
model:
  formula: wing ~ 1
  priors:
    b_Intercept: flat
    sigma: constant(3)          # a constant needs no points
fit:
  method: grid
  sequential: true              # keeps the probabilities after every row
  grid:
    b_Intercept: {from: 55, to: 80, by: 0.25}
