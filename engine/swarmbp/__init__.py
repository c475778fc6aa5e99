"""Searches, trainers and small networks, in NumPy alone."""

__version__ = "0.1.0"
# Part of every trial's identity: raise it whenever a change alters any trial's results.
REVISION = 1
