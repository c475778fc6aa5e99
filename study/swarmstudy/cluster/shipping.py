"""The product's own code, as it is sent to a cluster."""

import hashlib
import os
import shutil
from functools import cache
from pathlib import Path

import swarmbp

PACKAGES = [Path(swarmbp.__file__).parent, Path(__file__).parent.parent]


@cache
def code_digest() -> str:
    digest = hashlib.sha256()
    for package in PACKAGES:
        for name in sorted(path.relative_to(package).as_posix() for path in package.rglob("*.py")):
            digest.update(name.encode() + (package / name).read_bytes())
    return digest.hexdigest()


def copy_code(folder: Path) -> None:
    """Ray skips whatever a .gitignore names, so it is given a clean copy."""
    ignore = shutil.ignore_patterns("__pycache__")
    for package in PACKAGES:
        shutil.copytree(package, folder / package.name, ignore=ignore)


def python_path(inherited: str) -> str:
    """A process of ours must import this very code, also where it was reached through sys.path."""
    installed = ("site-packages", "dist-packages")
    ours = [str(package.parent) for package in PACKAGES if package.parent.name not in installed]
    theirs = [str(Path(entry).resolve()) for entry in inherited.split(os.pathsep) if entry]
    return os.pathsep.join(dict.fromkeys(ours + theirs))
