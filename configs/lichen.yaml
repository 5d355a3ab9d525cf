# Lichen cover in forest stands, with and without reindeer. A beta regression of proportions.
# The data are simulated.
data:
  path: data/lichen.csv
  factors: {grazing: [fenced, open]}  # the first level is the baseline
model:
  family: beta                  # strictly between 0 and 1; with exact 0s or 1s, see reef-algae.yaml
  formula: cover ~ stand_age + grazing
