# What do the priors alone say about the probability that an island holds lizards?
# Try --set 'model.priors.b_Intercept=normal(0, var=1000)', which puts nearly all of it at 0 and 1.
# The data are simulated.
data: data/lizards.csv
preprocess:
  standardize: all
model:
  family: bernoulli
  formula: present ~ log(area)
  priors:
    b_Intercept: normal(0, var=2.7)
    b: normal(0, 0.5)
fit:
  method: prior                 # the responses are not used
