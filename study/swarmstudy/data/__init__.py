"""From a user's file to the rows that the engine learns from.

file -> `formats` -> `layout` -> `table` -> `assemble` -> `dataset` -> `splits` and `encoder`
"""
