# Which of three subspecies is this flock? Bayes' rule over discrete hypotheses.
# The data are simulated.
data: data/wings.csv
model:
  formula: wing ~ 1
  priors:
    sigma: constant(3)
fit:
  method: grid
  sequential: true
  grid:
    b_Intercept:
      values: [64, 66, 69]            # each subspecies' known mean
      weights: [0.7, 0.2, 0.1]        # how often each passes through: the prior
      labels: [lowland, coastal, northern]
