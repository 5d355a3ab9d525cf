# Plant growth in 24 warming experiments, each with its own standard error. A meta-regression.
# The data are simulated.
data: data/warming.csv
model:
  formula: log_ratio ~ degrees  # add (1 | study) to let the true effects differ
  se: se                        # known, in place of sigma
