"""The kind of machine that a trial runs on. Kernels round differently, and that moves scores."""

import platform
import re
import subprocess
import sys
from contextlib import suppress
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import numpy as np
from numpy.lib.introspect import opt_func_info
from threadpoolctl import threadpool_info

# CPUs of different names round alike if these fields are the same.
ROUNDING = ["system", "blas", "simd"]


@dataclass(frozen=True)
class Machine:
    cpu: str
    system: str
    blas: str
    simd: str

    def rounds_like(self, other: "Machine") -> bool:
        return all(getattr(self, name) == getattr(other, name) for name in ROUNDING)


@cache
def this_machine() -> Machine:
    cpu = " ".join(_cpu_name().split())
    return Machine(cpu, f"{platform.system()} {platform.machine()}", _blas(cpu), _simd())


def _cpu_name() -> str:
    if sys.platform == "win32":
        return platform.processor()
    with suppress(OSError, subprocess.SubprocessError):
        if sys.platform == "darwin":
            query = ["/usr/sbin/sysctl", "-n", "machdep.cpu.brand_string"]
            return subprocess.check_output(query, text=True)
        described = Path("/proc/cpuinfo").read_text(errors="replace")
        # Linux gives an ARM core no name, only a part number.
        if found := re.search(r"^model name\s*:(.+)|^(CPU part.+)", described, re.M):
            return found[1] or found[2].replace(":", "")
    return platform.processor() or platform.machine()


def _blas(cpu: str) -> str:
    """Accelerate and MKL do not name their kernel, so there the CPU stands for it."""
    for library in sorted(threadpool_info(), key=lambda library: library["filepath"]):
        if library["user_api"] == "blas" and _serves_numpy(Path(library["filepath"]).parent):
            kernel = library.get("architecture") or cpu
            return f"{library['internal_api']} {library['version']} {kernel}"
    built_with = np.show_config("dicts").get("Build Dependencies", {}).get("blas", {})
    return f"{built_with.get('name', 'unknown')} {cpu}"


def _serves_numpy(folder: Path) -> bool:
    """Other wheels, such as SciPy's, bundle a BLAS too, which only some workers have loaded."""
    bundled = folder.suffix == ".libs" or folder.name == ".dylibs"
    return not bundled or "numpy" in (folder.stem, folder.parent.name)


def _simd() -> str:
    """The instructions of NumPy's own tanh, which exp and log follow."""
    loops = opt_func_info("^tanh$").get("tanh", {})
    return str(loops.get("ff", {}).get("current", "none"))
