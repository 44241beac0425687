"""`nlib.study`, `nlib.train` and `nlib.labels`."""
