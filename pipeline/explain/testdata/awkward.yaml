# Simulated noise, under names that mean something in JAGS, Stan, LaTeX or Graphviz.
data: awkward.csv
model:
  formula: target ~ . + (1 | for)
backtransform:
  derived:
    thin: b_i * 2
    =sum: b_N + b_mu
