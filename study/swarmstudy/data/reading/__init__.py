"""From a user's file to a dataset: the formats, and all the guessing.

file -> `formats` -> `layout` -> `table` -> `assemble` -> dataset
"""
