# Chlorophyll follows the seasons, peaks at a middling temperature and varies with depth. Curved terms.
# The data are simulated.
data: data/plankton.csv
model:
  family: lognormal
  # Two harmonics of the year, an orthogonal quadratic and a natural spline.
  formula: chlorophyll ~ fourier(day, 365, 2) + poly(temperature, 2) + ns(depth, 4)
