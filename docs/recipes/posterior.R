draws <- posterior::as_draws_df(arrow::read_parquet("results/toads/draws.parquet"))
table <- posterior::summarise_draws(draws, "mean", "sd", "rhat", "ess_bulk")
write.csv(table, row.names = FALSE)
