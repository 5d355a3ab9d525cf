# Writes reference.csv, which the tests compare with: Rscript reference.R
# Made with posterior 1.6.1 and loo 2.9.0. The draws come from integer arithmetic
# that `simulate` in diagnose_test.go repeats exactly.
simulate <- function(chains, length, memory, stay, power, apart) {
  state <- 12345
  uniform <- function() {
    state <<- (state * 48271) %% 2147483647
    state %% 1048576
  }
  x <- 0
  draws <- matrix(0, length, chains)
  for (chain in seq_len(chains)) for (i in seq_len(length)) {
    if (uniform() %% 100 >= stay) {
      x <- trunc(x * memory / 1000) + uniform() + uniform() - uniform() - uniform()
    }
    z <- x / 1048576 + apart * (chain - 1)
    draws[i, chain] <- Reduce(`*`, rep(z, power))
  }
  draws
}

cases <- read.csv(text = "chains,length,memory,stay,power,apart
4,1000,0,0,1,0
4,1000,500,70,1,0
4,1001,300,40,2,0
3,333,-700,0,1,0
4,1000,-990,0,1,0
4,2000,998,20,1,0
4,1000,0,10,1,1
1,501,800,0,3,0
4,1000,0,30,14,0
4,1000,0,97,2,0
2,13,0,20,1,0
4,7,0,0,1,0
2,5,0,0,1,0")

describe <- function(...) {
  x <- simulate(...)
  ll <- array(-abs(x), c(dim(x), 1))
  efficiency <- loo::relative_eff(exp(ll))
  fit <- loo::loo(ll, r_eff = if (is.na(efficiency)) 1 else efficiency)
  c(
    mean = mean(x), sd = sd(x), median = median(x),
    lower = quantile(x, 0.025, names = FALSE), upper = quantile(x, 0.975, names = FALSE),
    p_positive = mean(x > 0), mcse_mean = posterior::mcse_mean(x), rhat = posterior::rhat(x),
    ess_bulk = posterior::ess_bulk(x), ess_tail = posterior::ess_tail(x), ess_mean = posterior::ess_mean(x),
    elpd = fit$pointwise[[1, "elpd_loo"]], lpd = sum(fit$pointwise[1, c("elpd_loo", "p_loo")]),
    loo_k = fit$diagnostics$pareto_k, pareto_k = loo::psis(c(x), r_eff = 1)$diagnostics$pareto_k
  )
}

results <- suppressWarnings(t(do.call(mapply, c(describe, cases))))
write.csv(cbind(cases, results), "reference.csv", row.names = FALSE, quote = FALSE, na = "NaN")
