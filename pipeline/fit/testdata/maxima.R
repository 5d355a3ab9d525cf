# Writes maxima.csv, simulated data, and maxima.tsv, R's estimates and standard errors for them.
set.seed(1)
n <- 80
d <- data.frame(x = round(runif(n, 1, 3), 2), g = sample(c("a", "b"), n, TRUE), year = sample(1990:2020, n, TRUE),
                w = sample(1:3, n, TRUE), trials = sample(5:20, n, TRUE))
d$amount <- round(rgamma(n, 20, 20 / (2 + 2 * d$x + (d$g == "b"))), 3)
d$count <- rpois(n, 2 + 3 * d$x)
d$clumped <- rnbinom(n, 2, mu = exp(1 + 0.5 * d$x))
d$yes <- rbinom(n, 1, 0.1 + 0.15 * d$x)
d$hits <- rbinom(n, d$trials, 0.1 + 0.15 * d$x)
write.csv(d, "maxima.csv", row.names = FALSE, quote = FALSE)

rows <- list()
keep <- function(model, table) {
  rows[[length(rows) + 1]] <<- data.frame(model, variable = gsub("(Intercept)", "Intercept", rownames(table), fixed = TRUE), mean = table[, 1], sd = table[, 2])
}
tight <- glm.control(1e-15, 500)
keep_glm <- function(model, fit) {
  table <- coef(summary(fit))[, 1:2]
  rownames(table) <- paste0("b_", rownames(table))
  if (family(fit)$family == "gaussian") table <- rbind(table, sigma = sigma(fit) * c(1, 1 / sqrt(2 * df.residual(fit))))
  keep(paste0("model: {", model, "}"), table)
}
families <- list(gaussian = list(gaussian, "amount"), gamma = list(Gamma, "amount"), poisson = list(poisson, "count"),
                 bernoulli = list(binomial, "yes"), binomial = list(binomial, "hits"))
for (name in names(families)) {
  unit <- name %in% c("bernoulli", "binomial")
  for (link in if (unit) c("logit", "probit", "cloglog", "log", "identity") else c("identity", "log", if (name != "poisson") "inverse", "sqrt")) {
    response <- families[[name]][[2]]
    left <- if (name == "binomial") "cbind(hits, trials - hits)" else response
    start <- c(make.link(link)$linkfun(if (unit) 0.4 else 7), 0, 0)
    fit <- glm(paste(left, "~ x + g"), families[[name]][[1]](make.link(link)), d, start = start, control = tight)
    keep_glm(sprintf("family: %s, link: %s, formula: %s ~ x + g%s", name, link, response, if (name == "binomial") ", trials: trials" else ""), fit)
  }
}
keep_glm("family: poisson, formula: count ~ x * g + year + I(year^2) + offset(log(w))",
         glm(count ~ x * g + year + I(year^2) + offset(log(w)), poisson, d, control = glm.control(1e-12, 500)))
keep_glm("formula: amount ~ x, weights: w", glm(amount ~ x, gaussian, d[rep(1:n, d$w), ]))
keep_glm("formula: amount ~ x + offset(2 * w)", glm(amount ~ x + offset(2 * w), gaussian, d))
keep("model: {response: amount, mean: a * x^k, priors: {a: flat, k: flat}}",
     coef(summary(nls(amount ~ a * x^k, d, list(a = 4, k = 0.5), nls.control(500, 1e-7)))))
minus <- function(p) -sum(dnbinom(d$clumped, p[3], mu = exp(p[1] + p[2] * d$x), log = TRUE))
fit <- MASS::glm.nb(clumped ~ x, d, control = glm.control(1e-12, 100))
at <- c(b_Intercept = coef(fit)[[1]], b_x = coef(fit)[[2]], shape = fit$theta)
keep("model: {family: negbinomial, formula: clumped ~ x}", cbind(at, sqrt(diag(solve(optimHess(at, minus, control = list(ndeps = rep(1e-4, 3))))))))
write.table(do.call(rbind, rows), "maxima.tsv", sep = "\t", row.names = FALSE, quote = FALSE)
