library(dplyr, warn.conflicts = FALSE)

arrow::open_dataset("results/trout/draws.parquet") |>
  group_by(lake) |>
  summarise(mean = mean(allometry), p_positive = mean(as.numeric(allometry > 0))) |>
  collect() |>
  write.csv(row.names = FALSE)
