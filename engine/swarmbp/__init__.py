"""Searches, trainers and small networks, in NumPy alone."""

__version__ = "0.1.0"
# Part of every network's trial's identity: raise it whenever a change alters any one's results.
REVISION = 2
