import polars as pl

draws = pl.scan_parquet("results/trout/draws.parquet/*.parquet")
allometry = pl.col("allometry")
table = draws.group_by("lake").agg(mean=allometry.mean(), sd=allometry.std())
print(table.collect().write_csv())
