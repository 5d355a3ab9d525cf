# Mayfly larvae in kick samples. Are they clumped, and does silt matter? Rank the four models with
#   metrofit compare configs/results/comparison
# The data are simulated.
data: data/mayflies.csv
model:
  formula: larvae ~ flow
output:
  loo: true                     # scores each row as if it had been left out
matrix:
  model.family: [poisson, negbinomial]
  model.formula: [larvae ~ flow, larvae ~ flow + silt]
