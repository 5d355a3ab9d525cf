# Which islands hold lizards? A bernoulli (logistic) regression of presence and absence.
# The data are simulated.
data: data/lizards.csv
preprocess:
  standardize: [log(area), distance]
model:
  family: bernoulli
  formula: present ~ log(area) + distance + rats
  priors:
    b_Intercept: normal(0, var=2.7)   # nearly flat on the probability
    b: normal(0, 2.5)                 # every slope
backtransform:
  derived:
    odds_ratio_rats: exp(b_ratspresent)
