"""The code that only the paper and its notebooks need."""
