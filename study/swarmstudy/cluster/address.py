"""What `--cluster` may say."""

import re

from swarmstudy.errors import UserError

_HOST_PORT = r"(?:[\w.-]+|\[[0-9a-fA-F:]+\]):\d{1,5}"


def check_attached(cluster: str, cpus: int | None) -> None:
    if cluster.startswith(("http://", "https://")):
        raise UserError(
            "An http:// address is for `swarmstudy submit`. To run, give ray://HOST:10001."
        )
    if not re.fullmatch(rf"local|serial|auto|(?:ray://)?{_HOST_PORT}", cluster):
        raise UserError(
            f"--cluster must be local, serial, auto or [ray://]HOST:PORT; it is '{cluster}'."
        )
    if cpus is not None and not 1 <= cpus <= 100_000:
        raise UserError(f"--cpus must be from 1 to 100,000; it is {cpus}.")
    if cluster == "serial" and cpus not in (None, 1):
        raise UserError("--cluster serial uses one CPU; leave out --cpus.")


def check_jobs(cluster: str) -> None:
    if not re.fullmatch(r"https?://[^\s/]+(/\S*)?", cluster):
        raise UserError(
            f"--cluster must be the head's Jobs address, http://HOST:8265; it is '{cluster}'."
        )
