# Kilograms caught in a trap: nothing, or a positive amount. A hurdle model with a formula for each part.
# The data are simulated.
data: data/reef.csv
model:
  family: hurdle_gamma          # or hurdle_lognormal
  formula: catch ~ coral        # how much, if anything
  submodels:
    hu: ~ depth                 # the log odds of an empty trap
