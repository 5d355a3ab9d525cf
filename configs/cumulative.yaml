# The state of tree crowns after drought. An ordered response.
# The data are simulated.
data:
  path: data/dieback.csv
  factors: {crown: [healthy, thinning, dying, dead]}    # from lowest to highest
model:
  family: cumulative
  formula: crown ~ drought
