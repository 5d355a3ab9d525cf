# Seeds that germinate after weeks of chilling. Successes out of trials, with a probit link.
# The data are simulated.
data: data/germination.csv
model:
  family: binomial
  link: probit                  # the default is logit
  trials: sown
  formula: germinated ~ chilling
backtransform:
  derived:
    weeks_for_half: -b_Intercept / b_chilling
