# Tree rings are wider in wet years, and more variable too. A formula for sigma.
# The data are simulated.
data: data/ring-widths.csv
model:
  formula: width ~ rainfall
  submodels:
    sigma: ~ rainfall           # on the log scale
