# Clutch sizes from a tally, in which a row stands for many nests. Frequency weights.
# The data are simulated.
data: data/clutches.csv
model:
  family: poisson
  formula: eggs ~ habitat
  weights: nests                # the same posterior as from one row for each nest
