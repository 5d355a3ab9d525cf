# Seedlings in quadrats, within plots, within sites. Nested varying intercepts.
# The data are simulated.
data: data/seedlings.csv
model:
  family: poisson
  formula: seedlings ~ light + (1 | site / plot)    # plot 1 of one site is not plot 1 of another
output:
  draws: [b_*, sd_*]            # leaves out the draws of each site and plot
