# Stream against air temperature, from loggers that sometimes run dry. A regression that resists outliers.
# The data are simulated.
data: data/streams.csv
model:
  family: student               # a small nu means heavy tails
  formula: water_temp ~ air_temp
