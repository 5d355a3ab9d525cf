# Ticks on mice: a few hosts carry most of them. Counts that vary more than Poisson ones.
# The data are simulated.
data: data/ticks.csv
model:
  family: negbinomial           # the variance is mu + mu^2 / shape
  formula: ticks ~ body_mass + sex
