# Does nitrogen help grassland more where it rains? A gamma regression with an interaction.
# The data are simulated.
data: data/biomass.csv
preprocess:
  standardize: all              # the interaction is mapped back to the original units too
model:
  family: gamma                 # the sd grows in proportion to the mean
  formula: biomass ~ rainfall * nitrogen
backtransform:
  derived:
    gain_at_600mm: exp(b_nitrogen + 600 * `b_rainfall:nitrogen`)
