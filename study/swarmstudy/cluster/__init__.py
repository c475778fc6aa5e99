"""The only code that imports Ray.

Ray is imported in a child process, the driver, never in the user's own. The driver has its own
environment, can be timed out, and cannot disturb a Ray that the user's program already has.
`link`, `address`, `guard`, `shipping` and `node` run in the user's process, and `warden` beside
it; the rest in the driver or on the cluster.
"""
