"""Datasets, their splits, and their encoding into the rows that the engine learns from."""
