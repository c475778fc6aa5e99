"""Why a cluster cannot be joined, in the user's terms."""

import platform
import re
import socket
from importlib import metadata
from urllib.parse import urlsplit

from swarmstudy.cluster.address import node_only_hint
from swarmstudy.errors import UserError, last_line


def check_reachable(address: str) -> None:
    """Ray would retry for minutes at an address where nothing listens."""
    url = urlsplit(address if "//" in address else f"//{address}")
    try:
        port = url.port or {"http": 80, "https": 443}[url.scheme]
        socket.create_connection((url.hostname, port), timeout=10).close()
    except (OSError, ValueError) as error:
        question = "Is the cluster's head running?"
        raise UserError(f"Nothing answers at {address} ({error}). {question}") from None


def refusal(address: str, error: Exception) -> UserError:
    text = f"{type(error).__name__} {error}"
    if re.search("authenticat|unauthorized|forbidden|InvalidAuthToken", text, re.I):
        advice = "Set RAY_AUTH_TOKEN to the cluster's own."
        return UserError(f"{address} did not accept the token. {advice}")
    if re.search("version mismatch|versions? differ", text, re.I):
        theirs = "another version of Ray or Python"
        if found := re.search(r"Ray: (\S+)\s+Python: (\S+)", text):
            theirs = f"Ray {found[1]} on Python {found[2]}"
        ours = f"Ray {metadata.version('ray')} on Python {platform.python_version()}"
        return UserError(
            f"{address} runs {theirs}; this machine has {ours}. The versions must match."
        )
    return UserError(f"Cannot connect to {address}: {last_line(error)}{node_only_hint(address)}")
