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


def node_only_hint(cluster: str) -> str:
    """Ray reaches HOST:6379 only through a node that runs on the same machine."""
    if not re.fullmatch(_HOST_PORT, cluster):
        return ""
    client = f"ray://{cluster.rpartition(':')[0]}:10001"
    return f"\nThis form of address works on a node of the cluster; from elsewhere, give {client}."


def check_jobs(cluster: str) -> None:
    if not re.fullmatch(r"https?://[^\s/]+(/\S*)?", cluster):
        raise UserError(
            f"--cluster must be the head's Jobs address, http://HOST:8265; it is '{cluster}'."
        )
