import arviz as az
import pandas as pd

draws = pd.read_parquet("results/toads/draws.parquet").drop(columns=".draw")
draws = draws.rename(columns={".chain": "chain", ".iteration": "draw"})
posterior = draws.set_index(["chain", "draw"]).to_xarray()
table = az.summary(posterior, round_to="none").rename(columns={"r_hat": "rhat"})
print(table[["mean", "rhat", "ess_bulk"]].to_csv(index_label="variable"))
