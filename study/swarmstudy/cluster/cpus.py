"""The CPUs that this process was given. Ray's own count is the whole machine's."""

import os

# SLURM need not enforce its allocation, but always states it.
_SLURM_VARIABLES = ("SLURM_CPUS_PER_TASK", "SLURM_CPUS_ON_NODE")


def usable_cpus() -> int:
    """Within affinity, cpuset, a container's quota and a SLURM allocation; one at least."""
    import joblib  # slow to import, and most commands do without it

    stated = (os.environ.get(name, "") for name in _SLURM_VARIABLES)
    allocated = [int(count) for count in stated if count.isdecimal()]
    return max(1, min([int(joblib.cpu_count()), *allocated]))
