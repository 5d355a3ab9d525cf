import pandas as pd

draws = pd.read_parquet("results/toads/draws.parquet")
draws = draws.set_index([".chain", ".iteration", ".draw"])
table = pd.DataFrame({"median": draws.median(), "p_positive": (draws > 0).mean()})
print(table.to_csv(index_label="variable"))
