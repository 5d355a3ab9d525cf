# The length-mass allometry of trout. A lognormal regression, which models the median.
# The data are simulated.
data: data/trout.csv
preprocess:
  center: [log(length)]
model:
  family: lognormal
  formula: mass ~ log(length) + lake
backtransform:
  derived:
    allometry: b_log(length) - 3      # 0 if fish keep their shape as they grow
