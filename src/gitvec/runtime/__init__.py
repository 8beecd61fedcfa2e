"""Worker processes, Dask, compiled kernels and the limits on input."""
