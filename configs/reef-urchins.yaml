# Urchins on reef transects, some of which are unsuitable altogether. Counts with extra zeros.
# The data are simulated.
data: data/reef.csv
model:
  family: zero_inflated_poisson       # zi is the share of unsuitable transects
  formula: urchins ~ depth
