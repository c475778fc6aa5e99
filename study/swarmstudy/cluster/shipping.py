"""The product's own code, as it is sent to a cluster."""

import hashlib
import shutil
from functools import cache
from pathlib import Path

import swarmbp
import swarmstudy

PACKAGES = [Path(package.__path__[0]) for package in (swarmbp, swarmstudy)]


@cache
def code_digest() -> str:
    digest = hashlib.sha256()
    for package in PACKAGES:
        for name in sorted(path.relative_to(package).as_posix() for path in package.rglob("*.py")):
            digest.update(name.encode() + (package / name).read_bytes())
    return digest.hexdigest()


def copy_code(folder: Path) -> list[str]:
    """Ray skips whatever a .gitignore names, so it is given a clean copy."""
    ignore = shutil.ignore_patterns("__pycache__")
    return [
        str(shutil.copytree(package, folder / package.name, ignore=ignore)) for package in PACKAGES
    ]
