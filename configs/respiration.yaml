# Soil respiration against temperature. A gamma regression with a constant sd.
# The data are simulated.
data: data/respiration.csv
model:
  family: gamma_sd              # positive, with the same sigma at every mean
  formula: flux ~ soil_temp
backtransform:
  derived:
    q10: exp(10 * b_soil_temp)        # the factor for ten degrees of warming
