"""Run training jobs in this process, in worker processes or on Dask."""
