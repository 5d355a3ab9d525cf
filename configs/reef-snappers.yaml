# Snappers gather in schools, and are absent from some transects. Overdispersed counts with extra zeros.
# The data are simulated.
data: data/reef.csv
model:
  family: zero_inflated_negbinomial
  formula: snappers ~ coral
