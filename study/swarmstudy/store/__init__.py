"""A folder of results: `parts/` is the record, and the tables beside it are derived from it."""
