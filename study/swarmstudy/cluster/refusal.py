"""Why a cluster cannot be joined, in the user's terms."""

import os
import re
import socket
from urllib.parse import urlsplit

from swarmstudy.cluster.address import node_only_hint
from swarmstudy.cluster.environment import has_token
from swarmstudy.errors import UserError, last_line


class OpenClusterError(UserError):
    """Whoever holds a token may expect a closed cluster, so we do not go on without asking."""


def open_cluster(address: str) -> OpenClusterError:
    return OpenClusterError(
        f"{address} has no authentication, so anyone who reaches it can read what you send."
        " It does not work with your token; to use it all the same, set RAY_AUTH_MODE=disabled."
    )


def sends_token() -> bool:
    return os.environ.get("RAY_AUTH_MODE", "").lower() == "token"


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
        return _token_refusal(address, text)
    return UserError(f"Cannot connect to {address}: {last_line(error)}{node_only_hint(address)}")


def _token_refusal(address: str, answer: str) -> UserError:
    """Ray has one answer for a missing token and a needless one, so what we sent decides."""
    advice = "Set RAY_AUTH_TOKEN to the cluster's own."
    if not has_token():
        return UserError(f"{address} needs a token, and this machine has none. {advice}")
    if not sends_token():
        return UserError(f"{address} needs a token. Unset RAY_AUTH_MODE, so that yours is sent.")
    if "has token authentication disabled" in answer:
        return open_cluster(address)
    return UserError(f"{address} did not accept the token. {advice}")
