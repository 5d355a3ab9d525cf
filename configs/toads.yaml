# Does ultraviolet light reduce the number of toads in a pond? A Poisson regression of counts.
# The data are simulated.
data: data/toads.csv
preprocess:
  standardize: [uvb, depth]     # for the fit only: results come back in the data's own units
model:
  family: poisson
  # The offset turns counts into counts per hour of searching.
  formula: count ~ uvb + depth + habitat + offset(log(hours))
backtransform:
  derived:
    reduction_per_uvb: exp(-b_uvb)    # how many times fewer toads, per unit of uvb
