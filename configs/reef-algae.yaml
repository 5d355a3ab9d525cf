# Algal cover, with some quadrats bare and some full. Proportions that include 0 and 1.
# The data are simulated.
data: data/reef.csv
model:
  family: zero_one_inflated_beta      # zoi is the share at 0 or 1, and coi the share of those at 1
  formula: algae ~ depth
