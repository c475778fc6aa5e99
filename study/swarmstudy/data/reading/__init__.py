"""From a user's files to a dataset: the formats, and all the guessing.

files -> `formats` (with `layout`) -> `sources` -> one `table` -> `assemble` -> dataset
"""
