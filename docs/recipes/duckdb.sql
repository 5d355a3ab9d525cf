SELECT lake,
       quantile_cont(allometry, 0.025) AS lower,
       quantile_cont(allometry, 0.975) AS upper
FROM 'results/trout/draws.parquet/*.parquet'
GROUP BY lake;
