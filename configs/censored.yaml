# The survival of collared fawns, some of which outlived the study. A censored response.
# The data are simulated.
data: data/collars.csv
model:
  family: lognormal
  formula: days ~ condition
  censored:
    right: fate == "alive"      # these lived longer than the days recorded
