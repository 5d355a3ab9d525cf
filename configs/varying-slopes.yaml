# Chicks of each nest start at their own mass and grow at their own rate.
# Varying intercepts and slopes, with their correlation.
# The data are simulated.
data: data/chicks.csv
preprocess:
  center: [age]                 # the sds and the correlation are mapped back to age 0
model:
  formula: mass ~ age + (1 + age | nest)
  priors:
    cor: lkj(2)
