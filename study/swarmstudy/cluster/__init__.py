"""The only code that imports Ray.

Ray is imported in a child process, the driver, never in the user's own. The driver has its own
environment, can be timed out, and cannot disturb a Ray that the user's program already has.
"""
