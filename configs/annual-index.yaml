# Curlews on moors that were not all visited every year. Predicting a four-hour visit to every moor,
# two that were never visited among them, and summing within each draw gives an annual index with its interval.
# The data are simulated.
data: data/curlews.csv
model:
  family: poisson
  formula: pairs ~ heather + factor(year) + offset(log(hours)) + (1 | moor)
predict:
  data: data/curlews-all-moors.csv
  intervals: [0.5, 0.95]
  aggregate: {by: [year], fn: sum}   # without this, a line for each row; `keep: [moor, year]` then names them
